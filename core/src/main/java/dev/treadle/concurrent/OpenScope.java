package dev.treadle.concurrent;

import dev.treadle.concurrent.Cancellation.Firing;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.internal.base.Alarm;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Threads;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The one kind of {@link TaskScope}.  */
final class OpenScope<T extends @Nullable Object, R extends @Nullable Object> implements TaskScope<T, R> {
    private enum Phase {
        NEW,
        FORKED,
        JOINING,
        JOINED,
        CLOSED
    }

    private final Joiner<? super T, ? extends R> joiner;
    private final Configuration config;
    private final Thread ownerThread = Thread.currentThread();
    final Task owner = Task.ofThisThread();
    final Cancellation signal = new Cancellation(owner.cancellation());
    private final Brood brood = new Brood(owner, signal);
    private final AtomicLong finished = new AtomicLong();

    /** Whether the joiner is one of ours that has nothing to do for a success, which then takes no lock. */
    private final boolean ignoresSuccess;

    // Owned by the owner.
    private Phase phase = Phase.NEW;
    private long forks;
    private long started;
    private @Nullable String namePrefix;
    private @Nullable Registration link;
    private @Nullable Alarm alarm;
    private @Nullable ForkSite site;
    private @Nullable Class<?> kindAtSite;

    /** Guards the joiner and its failure. */
    private final Object outcomes = new Object();

    private volatile boolean decided;
    private @Nullable Throwable joinerFailure;

    /** The number of finished children at which the owner wants waking. */
    private volatile long wakeAt = Long.MAX_VALUE;

    /** Whether a child ended too late for its outcome to count. */
    private volatile boolean droppedOutcome;

    private volatile boolean interrupting;
    private volatile boolean timedOut;
    private long finishedInTime; // Published by timedOut.

    private OpenScope(Joiner<? super T, ? extends R> joiner, Configuration config) {
        this.joiner = Objects.requireNonNull(joiner);
        this.config = config;
        this.ignoresSuccess = joiner instanceof Joiners.FailFast<?, ?>;
    }

    static <T extends @Nullable Object, R extends @Nullable Object> TaskScope<T, R> open(
            Joiner<? super T, ? extends R> joiner, Configuration config) {
        OpenScope<T, R> scope = new OpenScope<>(joiner, config);
        scope.brood.enlist();
        scope.link = scope.owner.cancellation().link(scope::stop);
        if (config.timeout == 0) {
            scope.timeOut();
        } else if (config.timeout != Clock.NEVER) {
            long deadline = Clock.plus(Clock.exact(), config.timeout);
            scope.signal.showDeadline(deadline);
            scope.alarm = Alarm.at(deadline, scope::timeOut);
        }
        return scope;
    }

    @Override
    public <U extends T> Subtask<U> fork(Callable<? extends U> task) {
        return fork(task, task.getClass());
    }

    @Override
    @SuppressWarnings("NullAway")
    public <U extends T> Subtask<U> fork(Runnable task) {
        Callable<U> callable = () -> {
            task.run();
            return null;
        };
        return fork(callable, task.getClass());
    }

    private <U extends T> Subtask<U> fork(Callable<? extends U> task, Class<?> kind) {
        checkNotJoined();
        if (site == null || kind != kindAtSite) {
            site = ForkSite.of(kind);
            kindAtSite = kind;
        }
        ScopeChild<U> child = new ScopeChild<>(this, task, site, forks + 1);
        Thread thread = signal.isCancelled() ? null : newThread(child);
        if (started >= config.maxConcurrency
                && unfinished() >= config.maxConcurrency
                && !await(config.maxConcurrency - 1)) {
            stop(Reason.REQUESTED);
            ownerThread.interrupt();
        }
        boolean enough = ignoresSuccess ? joiner.onFork(child) : announce(child);
        forks++;
        phase = Phase.FORKED;
        if (enough) {
            stop(Reason.REQUESTED);
        }
        if (thread != null && !signal.isCancelled()) {
            start(child, thread);
        }
        return child;
    }

    private boolean announce(ScopeChild<? extends T> child) {
        synchronized (outcomes) {
            boolean enough = joiner.onFork(child);
            if (enough) {
                decided = true;
            }
            return enough;
        }
    }

    private long unfinished() {
        return started - finished.get();
    }

    private Thread newThread(ScopeChild<?> child) {
        if (config.threads == null) {
            if (namePrefix == null) {
                String parent = ownerThread.getName().isEmpty() ? "#" + ownerThread.threadId() : ownerThread.getName();
                namePrefix = parent + "/" + (config.name == null ? "" : config.name + "-");
            }
            return Threads.virtual(child);
        }
        Thread thread = config.threads.newThread(child);
        if (thread == null) {
            throw new RejectedExecutionException("the thread factory of " + this + " made no thread");
        }
        return thread;
    }

    private void start(ScopeChild<?> child, Thread thread) {
        child.willRunOn(thread);
        brood.add(child);
        try {
            thread.start();
            started++;
        } catch (Throwable e) {
            stop(Reason.REQUESTED);
            throw e;
        }
        if (interrupting) {
            child.interruptOnce(); // It may have been added too late to be found.
        }
    }

    /** Called on a child's thread, since the owner's is what a large scope waits for. */
    void name(long number) {
        if (namePrefix != null) {
            Thread.currentThread().setName(namePrefix + number);
        }
    }

    /** Called on a child's thread. */
    <U extends T> void complete(ScopeChild<U> child, @Nullable U result, @Nullable Throwable failure) {
        if (failure == null && ignoresSuccess) {
            settle(child, result, null);
            return;
        }
        synchronized (outcomes) {
            if (!settle(child, result, failure)) {
                return;
            }
            try {
                decided = joiner.onComplete(child);
            } catch (Throwable e) {
                joinerFailure = e;
                decided = true;
            }
            if (!decided) {
                return;
            }
        }
        stop(Reason.REQUESTED);
    }

    /** Returns false if it is too late. A child can learn of the request's cancellation before this scope does. */
    private <U extends T> boolean settle(ScopeChild<U> child, @Nullable U result, @Nullable Throwable failure) {
        if (decided || signal.isCancelled() || owner.cancellation().isCancelled()) {
            droppedOutcome = true;
            return false;
        }
        child.settle(result, failure);
        return true;
    }

    void finish() {
        if (finished.incrementAndGet() >= wakeAt) {
            LockSupport.unpark(ownerThread);
        }
    }

    @Override
    public R join() throws InterruptedException {
        checkNotJoined();
        phase = Phase.JOINING;
        if (!await(0)) {
            stop(Reason.REQUESTED);
            throw new InterruptedException();
        }
        synchronized (outcomes) {
            phase = Phase.JOINED;
            // Even with every subtask done: the owner may have stopped forking because the scope was cancelled.
            if (!decided && (droppedOutcome || signal.isCancelled())) {
                if (timedOut) {
                    throw new TimeoutException(this + " timed out after " + Clock.describe(config.timeout) + ", with "
                            + (forks - finishedInTime) + " of " + forks + " subtasks unfinished");
                }
                throw new CancelledException(owner.cancellation().reason().orElse(Reason.REQUESTED));
            }
            cancelTimeout();
            if (joinerFailure != null) {
                throw new FailedException(joinerFailure);
            }
            try {
                return joiner.result();
            } catch (Throwable e) {
                throw new FailedException(e);
            }
        }
    }

    /** Waits until few enough children are left or the scope is cancelled. Returns false if interrupted. */
    private boolean await(int left) {
        wakeAt = started - left;
        try {
            while (!Thread.interrupted()) {
                if (unfinished() <= left || signal.isCancelled()) {
                    return true;
                }
                signal.park(label(), Clock.NEVER);
            }
            return false;
        } finally {
            wakeAt = Long.MAX_VALUE;
        }
    }

    @Override
    public boolean isCancelled() {
        return signal.isCancelled();
    }

    @Override
    public void close() {
        checkOwner();
        Phase reached = phase;
        if (reached == Phase.CLOSED) {
            return;
        }
        phase = Phase.CLOSED;
        if (unfinished() > 0 && !signal.isCancelled() && !owner.cancellation().isCancelled()) {
            stop(Reason.REQUESTED);
        }
        awaitChildren();
        Objects.requireNonNull(link).close();
        cancelTimeout();
        if (reached == Phase.FORKED) {
            throw new IllegalStateException(this + " was closed after a fork with no join");
        }
    }

    private void cancelTimeout() {
        if (alarm != null) {
            alarm.cancel();
            alarm = null;
            signal.showDeadline(null);
        }
    }

    private void awaitChildren() {
        boolean interrupted = false;
        wakeAt = started;
        while (unfinished() > 0) {
            if (Thread.interrupted()) {
                interrupted = true;
                stop(Reason.REQUESTED); // Its hooks may park, and so use up the last child's wake-up.
            } else {
                LockSupport.park(label());
            }
        }
        interrupted |= brood.bury();
        brood.delist();
        if (interrupted) {
            ownerThread.interrupt();
        }
    }

    private void timeOut() {
        finishedInTime = finished.get();
        timedOut = !signal.isCancelled() && !owner.cancellation().isCancelled();
        Firing firing = new Firing(Reason.DEADLINE, true);
        stop(firing);
        firing.runHooks(owner::startHooks);
    }

    private void stop(Reason reason) {
        Firing firing = new Firing(reason, true);
        stop(firing);
        firing.runHooks(Runnable::run);
    }

    private void stop(Firing firing) {
        signal.fire(firing);
        if (!interrupting && (firing.forceful() || owner.worksForAny(firing.interrupted()))) {
            interrupting = true;
            brood.interruptAll();
        }
    }

    boolean isOwnerBeforeJoin() {
        return Thread.currentThread().equals(ownerThread) && phase == Phase.FORKED;
    }

    private void checkOwner() {
        if (!Thread.currentThread().equals(ownerThread)) {
            throw new WrongThreadException("only the thread that opened " + this + " can fork, join and close");
        }
    }

    private void checkNotJoined() {
        checkOwner();
        if (phase != Phase.NEW && phase != Phase.FORKED) {
            throw new IllegalStateException(this + (phase == Phase.CLOSED ? " is closed" : " was joined already"));
        }
    }

    private String label() {
        return config.name == null ? "its subtasks" : "the subtasks of " + this;
    }

    @Override
    public String toString() {
        return config.name == null ? "a scope" : "scope '" + config.name + "'";
    }
}
