package dev.treadle.concurrent;

import dev.treadle.internal.base.Alarm;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import java.lang.ScopedValue.CallableOp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The signal that a piece of work is no longer wanted. It fires at most once.
 *
 * <p>It is cooperative. Treadle's own waits end with a {@link CancelledException} and hooks run, but no thread is
 * interrupted unless it has {@linkplain #interruptOnCancel asked}, because an interrupt closes the socket that a JDBC
 * driver is reading.
 */
public final class Cancellation {
    private static final Log LOG = new Log("dev.treadle.concurrent");

    /** A wait this long is a timeout that seldom comes. An alarm for it wakes no thread, as the JDK's timer would. */
    private static final long LONG_WAIT_NANOS = 100_000_000;

    /** Why work was cancelled. */
    public enum Reason {
        /** The peer closed or reset the connection. */
        DISCONNECT,
        /** The request's deadline or a scope's timeout has passed. */
        DEADLINE,
        /** The server is stopping: its grace period is over, or the reply is long-lived and gets none. */
        SHUTDOWN,
        /** The application asked for it, or a scope no longer needs its children. */
        REQUESTED
    }

    /**
     * One firing, on its way down through linked signals.
     *
     * @param forceful whether it comes from a scope that interrupts its children, whose own scopes then do the same
     * @param interrupted collects the threads that asked for an interrupt, whose scopes pass it on
     * @param hooks collects the application's code, which runs after everything is awake
     */
    record Firing(Reason reason, boolean forceful, Set<Thread> interrupted, List<Runnable> hooks) {
        Firing(Reason reason, boolean forceful) {
            this(Objects.requireNonNull(reason), forceful, new HashSet<>(), new ArrayList<>());
        }

        void runHooks(Executor executor) {
            if (!hooks.isEmpty()) {
                executor.execute(() -> hooks.forEach(Cancellation::runHook));
            }
        }
    }

    /** The signal whose deadline binds this one too. */
    private final @Nullable Cancellation outer;

    private volatile @Nullable Reason reason;
    private volatile @Nullable Long deadline;

    // Guarded by this: the latest of a linked list. Most signals never have a watcher.
    private @Nullable Watcher last;

    /** Creates a signal that has not fired. */
    public Cancellation() {
        this(null);
    }

    Cancellation(@Nullable Cancellation outer) {
        this.outer = outer;
    }

    /**
     * The signal of the work that this thread is doing: its request's, or in a {@link TaskScope} child the scope's,
     * which also fires with the request's. Anywhere else, one that never fires.
     */
    public static Cancellation current() {
        Task task = Task.current();
        return task == null ? new Cancellation() : task.cancellation();
    }

    /**
     * Runs clean-up that must finish even if the work around it is cancelled. Inside, {@link #current} never fires and
     * has no deadline, and an interrupt that is pending, or that Treadle would send, waits for the end.
     */
    public static <T extends @Nullable Object, X extends Throwable> T shield(CallableOp<? extends T, X> cleanUp)
            throws X {
        try (Registration _ = Task.holdInterrupts()) {
            return new Cancellation().call(cleanUp);
        }
    }

    /** Runs code with this signal as the {@link #current} one, as a job that is not a request might. */
    public <T extends @Nullable Object, X extends Throwable> T call(CallableOp<? extends T, X> work) throws X {
        return new Task.Branch(Task.current(), this).runAsChild(work);
    }

    public boolean isCancelled() {
        return reason != null;
    }

    /** Empty until the signal fires. */
    public Optional<Reason> reason() {
        return Optional.ofNullable(reason);
    }

    /** The time until the nearest deadline, never negative: what to give a query or a call as its timeout. */
    public Optional<Duration> timeLeft() {
        long nearest = Clock.NEVER;
        for (Cancellation signal = this; signal != null; signal = signal.outer) {
            Long time = signal.deadline;
            nearest = time == null ? nearest : Math.min(nearest, time);
        }
        return nearest == Clock.NEVER
                ? Optional.empty()
                : Optional.of(Duration.ofNanos(Math.max(0, nearest - Clock.exact())));
    }

    /** Only tells {@link #timeLeft}. Whoever sets the deadline fires the signal. */
    void showDeadline(@Nullable Long time) {
        deadline = time;
    }

    /** A checkpoint for long computations. */
    public void throwIfCancelled() {
        Reason cause = reason;
        if (cause != null) {
            throw new CancelledException(cause);
        }
    }

    /**
     * Runs a hook when the signal fires; or at once, on this thread, if it has fired. A hook that throws is logged and
     * the others still run. One that the signal has already taken runs even if its registration is closed.
     */
    public Registration onCancel(Runnable hook) {
        Objects.requireNonNull(hook);
        Watcher watcher = new Watcher(firing -> firing.hooks.add(hook), null);
        if (!add(watcher)) {
            runHook(hook);
        }
        return watcher;
    }

    /**
     * Interrupts this thread when the signal fires, or now if it has. The children of its scopes are interrupted too.
     * No interrupt is sent once the registration is closed, but one that was sent stays for the thread to clear.
     */
    public Registration interruptOnCancel() {
        Interrupter interrupter = new Interrupter(Task.interruptTarget());
        Watcher watcher = new Watcher(interrupter, Thread.currentThread());
        if (!add(watcher)) {
            interrupter.interrupt();
        }
        return () -> {
            watcher.close();
            interrupter.disarm();
        };
    }

    /** Passes a firing on, at once if it has happened. The reaction must not wait, or run the application's code. */
    Registration link(Consumer<Firing> reaction) {
        Watcher watcher = new Watcher(reaction, null);
        if (!add(watcher)) {
            reaction.accept(new Firing(Objects.requireNonNull(reason), false));
        }
        return watcher;
    }

    /** Like {@link Thread#sleep(Duration)}, but ends with a {@link CancelledException} as soon as the signal fires. */
    public void sleep(Duration duration) throws InterruptedException {
        long end = Clock.plus(Clock.exact(), Math.max(0, TimeUnit.NANOSECONDS.convert(duration)));
        for (long left; ; park("sleep", left)) {
            throwIfCancelled();
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            left = end - Clock.exact();
            if (left <= 0) {
                return;
            }
        }
    }

    /**
     * Like {@link LockSupport#parkNanos(Object, long)}, but also returns when the signal fires: the part from which a
     * cancellable wait is built. {@link Long#MAX_VALUE} sets no timer.
     *
     * @param waitingFor what a {@link Snapshot} says that this thread waits for
     */
    public void park(String waitingFor, long nanos) {
        Thread thread = Thread.currentThread();
        try (Watcher watcher = new Watcher(_ -> LockSupport.unpark(thread), null)) {
            if (!add(watcher)) {
                return;
            }
            if (nanos == Long.MAX_VALUE) {
                LockSupport.park(waitingFor);
            } else if (nanos < LONG_WAIT_NANOS) {
                LockSupport.parkNanos(waitingFor, nanos);
            } else {
                Alarm alarm = Alarm.at(Clock.plus(Clock.exact(), nanos), () -> LockSupport.unpark(thread));
                LockSupport.park(waitingFor);
                alarm.cancel();
            }
        }
    }

    /**
     * Fires the signal: wakes every waiter, then runs the hooks on this thread in the order they were added.
     *
     * @return false if it had fired already
     */
    public boolean cancel(Reason cause) {
        return cancel(cause, Runnable::run);
    }

    /** {@link #cancel(Reason)} for a thread that must not run other people's code: the hooks go to an executor. */
    public boolean cancel(Reason cause, Executor hooks) {
        Firing firing = new Firing(cause, false);
        boolean fired = fire(firing);
        firing.runHooks(hooks);
        return fired;
    }

    boolean fire(Firing firing) {
        List<Watcher> taken = new ArrayList<>();
        synchronized (this) {
            if (reason != null) {
                return false;
            }
            reason = firing.reason;
            for (Watcher watcher = last; watcher != null; watcher = watcher.earlier) {
                taken.add(watcher);
                if (watcher.interrupts != null) {
                    firing.interrupted.add(watcher.interrupts);
                }
            }
            last = null;
        }
        taken.reversed().forEach(watcher -> watcher.reaction.accept(firing));
        return true;
    }

    private static void runHook(Runnable hook) {
        try {
            hook.run();
        } catch (Throwable e) {
            LOG.fault("an onCancel hook failed", e);
        }
    }

    private synchronized boolean add(Watcher watcher) {
        if (reason != null) {
            return false;
        }
        watcher.earlier = last;
        if (last != null) {
            last.later = watcher;
        }
        last = watcher;
        return true;
    }

    private synchronized void remove(Watcher watcher) {
        if (reason != null) {
            return;
        }
        if (watcher.later != null) {
            watcher.later.earlier = watcher.earlier;
        } else if (watcher.equals(last)) {
            last = watcher.earlier;
        }
        if (watcher.earlier != null) {
            watcher.earlier.later = watcher.later;
        }
        watcher.earlier = null;
        watcher.later = null;
    }

    private final class Watcher implements Registration {
        final Consumer<Firing> reaction;
        final @Nullable Thread interrupts;

        @Nullable
        Watcher earlier;

        @Nullable
        Watcher later;

        Watcher(Consumer<Firing> reaction, @Nullable Thread interrupts) {
            this.reaction = reaction;
            this.interrupts = interrupts;
        }

        @Override
        public void close() {
            remove(this);
        }
    }

    private static final class Interrupter implements Consumer<Firing> {
        private @Nullable Task task;

        Interrupter(Task task) {
            this.task = task;
        }

        @Override
        public void accept(Firing firing) {
            interrupt();
        }

        synchronized void interrupt() {
            if (task != null) {
                task.interrupt();
            }
        }

        synchronized void disarm() {
            task = null;
        }
    }
}
