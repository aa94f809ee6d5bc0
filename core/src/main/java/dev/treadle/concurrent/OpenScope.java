package dev.treadle.concurrent;

import dev.treadle.concurrent.Cancellation.Firing;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.internal.base.Alarm;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Threads;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The one kind of {@link TaskScope}. Its children are children of its owner's {@link Task}. */
final class OpenScope<T extends @Nullable Object, R extends @Nullable Object> implements TaskScope<T, R> {
    /** A stack trace costs more than a thread. Past this many forks, a run of one kind of task shares its first's. */
    private static final int FORKS_TRACED_SINGLY = 4;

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
    private final AtomicInteger unfinished = new AtomicInteger();
    private final AtomicReference<@Nullable Thread> lastToFinish = new AtomicReference<>();

    // Owned by the owner.
    private Phase phase = Phase.NEW;
    private int forks;
    private @Nullable Registration link;
    private @Nullable Alarm alarm;
    private @Nullable ForkSite site;
    private @Nullable Class<?> kindAtSite;

    /** Guards the joiner and the three fields below. */
    private final Object outcomes = new Object();

    private int completions;
    private boolean decided;
    private @Nullable Throwable joinerFailure;

    /** The number of unfinished children at which the owner wants waking. */
    private volatile int wakeAt = -1;

    private volatile boolean interrupting;
    private volatile boolean timedOut;

    private OpenScope(Joiner<? super T, ? extends R> joiner, Configuration config) {
        this.joiner = Objects.requireNonNull(joiner);
        this.config = config;
    }

    static <T extends @Nullable Object, R extends @Nullable Object> TaskScope<T, R> open(
            Joiner<? super T, ? extends R> joiner, Configuration config) {
        OpenScope<T, R> scope = new OpenScope<>(joiner, config);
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
        boolean traced = forks < FORKS_TRACED_SINGLY || kind != kindAtSite;
        if (traced) {
            site = new ForkSite();
            kindAtSite = kind;
        }
        ScopeChild<U> child = new ScopeChild<>(this, task, Objects.requireNonNull(site), traced, forks + 1);
        Thread thread = signal.isCancelled() ? null : newThread(child, forks + 1);
        if (unfinished.get() >= config.maxConcurrency && !await(config.maxConcurrency - 1)) {
            stop(Reason.REQUESTED);
            ownerThread.interrupt();
        }
        boolean enough;
        synchronized (outcomes) {
            enough = joiner.onFork(child);
            decided |= enough;
        }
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

    private Thread newThread(ScopeChild<?> child, int number) {
        if (config.threads == null) {
            String parent = ownerThread.getName().isEmpty() ? "#" + ownerThread.threadId() : ownerThread.getName();
            return Threads.virtual(parent + "/" + (config.name == null ? "" : config.name + "-") + number, child);
        }
        Thread thread = config.threads.newThread(child);
        if (thread == null) {
            throw new RejectedExecutionException("the thread factory of " + this + " made no thread");
        }
        return thread;
    }

    private void start(ScopeChild<?> child, Thread thread) {
        child.assign(thread);
        child.enlist();
        unfinished.incrementAndGet();
        try {
            thread.start();
        } catch (Throwable e) {
            child.delist();
            unfinished.decrementAndGet();
            stop(Reason.REQUESTED);
            throw e;
        }
        if (interrupting) {
            child.interruptOnce(); // It may have been enlisted too late to be found.
        }
    }

    /** Called on a child's thread. */
    <U extends T> void complete(ScopeChild<U> child, @Nullable U result, @Nullable Throwable failure) {
        synchronized (outcomes) {
            // A child can learn of the request's cancellation before this scope does.
            if (decided || signal.isCancelled() || owner.cancellation().isCancelled()) {
                return;
            }
            child.settle(result, failure);
            completions++;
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

    /** Each child waits for the thread of the one before, so when the last one's has ended, they all have. */
    void finish(ScopeChild<?> child) {
        child.delist();
        awaitEnd(lastToFinish.getAndSet(Thread.currentThread()));
        if (unfinished.decrementAndGet() <= wakeAt) {
            LockSupport.unpark(ownerThread);
        }
    }

    private static void awaitEnd(@Nullable Thread thread) {
        boolean interrupted = false;
        while (thread != null && thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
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
            if (!decided && (completions < forks || signal.isCancelled())) {
                if (timedOut) {
                    throw new TimeoutException(this + " timed out after " + Clock.describe(config.timeout) + ", with "
                            + (forks - completions) + " of " + forks + " subtasks unfinished");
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
        wakeAt = left;
        try {
            while (!Thread.interrupted()) {
                if (unfinished.get() <= left || signal.isCancelled()) {
                    return true;
                }
                signal.park(label(), Clock.NEVER);
            }
            return false;
        } finally {
            wakeAt = -1;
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
        if (unfinished.get() > 0
                && !signal.isCancelled()
                && !owner.cancellation().isCancelled()) {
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
        wakeAt = 0;
        while (unfinished.get() > 0) {
            if (Thread.interrupted()) {
                interrupted = true;
                stop(Reason.REQUESTED); // Its hooks may park, and so use up the last child's wake-up.
            } else {
                LockSupport.park(label());
            }
        }
        awaitEnd(lastToFinish.get());
        if (interrupted) {
            ownerThread.interrupt();
        }
    }

    private void timeOut() {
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
            for (Task task : owner.children()) {
                if (task instanceof ScopeChild<?> child
                        && child.belongsTo(this)
                        && !Thread.currentThread().equals(child.thread())) {
                    child.interruptOnce();
                }
            }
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
