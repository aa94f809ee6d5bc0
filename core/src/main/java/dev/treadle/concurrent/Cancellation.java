package dev.treadle.concurrent;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The signal that a piece of work is no longer wanted. It fires at most once.
 *
 * <p>It is cooperative. Treadle's own waits end with a {@link CancelledException} and hooks run, but no thread is
 * interrupted, because an interrupt closes the socket that a JDBC driver is reading.
 */
public final class Cancellation {
    private static final Log LOG = new Log("dev.treadle.concurrent");

    /** Why work was cancelled. */
    public enum Reason {
        /** The peer closed or reset the connection. */
        DISCONNECT,
        /** The server is stopping, and its grace period is over. */
        SHUTDOWN,
        /** The application asked for it. */
        REQUESTED
    }

    /** A hook's place on a signal. */
    public interface Registration extends AutoCloseable {
        /** Removes the hook. One that the signal has already taken still runs. */
        @Override
        void close();
    }

    private volatile @Nullable Reason reason;

    // Guarded by this. Most signals never have a watcher.
    private @Nullable Set<Watcher> watchers;

    /** Creates a signal that has not fired. */
    public Cancellation() {}

    public boolean isCancelled() {
        return reason != null;
    }

    /** Empty until the signal fires. */
    public Optional<Reason> reason() {
        return Optional.ofNullable(reason);
    }

    /** A checkpoint for long computations. */
    public void throwIfCancelled() {
        Reason cause = reason;
        if (cause != null) {
            throw new CancelledException(cause);
        }
    }

    /**
     * Runs a hook when the signal fires, on the thread that fires it; or at once, on this thread, if it has fired. A
     * hook that throws is logged and the others still run.
     */
    public Registration onCancel(Runnable hook) {
        Watcher watcher = new Watcher(Objects.requireNonNull(hook), null);
        if (!add(watcher)) {
            watcher.runHook();
        }
        return watcher;
    }

    /** Like {@link Thread#sleep(Duration)}, but ends with a {@link CancelledException} as soon as the signal fires. */
    public void sleep(Duration duration) throws InterruptedException {
        long end = Clock.plus(Clock.exact(), Math.max(0, TimeUnit.NANOSECONDS.convert(duration)));
        for (long left; ; park(this, left)) {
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
     */
    public void park(Object blocker, long nanos) {
        try (Watcher watcher = new Watcher(null, Thread.currentThread())) {
            if (!add(watcher)) {
                return;
            }
            if (nanos == Long.MAX_VALUE) {
                LockSupport.park(blocker);
            } else {
                LockSupport.parkNanos(blocker, nanos);
            }
        }
    }

    /**
     * Fires the signal: wakes every waiter, then runs the hooks on this thread in the order they were added.
     *
     * @return false if it had fired already
     */
    public boolean cancel(Reason cause) {
        List<Watcher> taken;
        synchronized (this) {
            if (reason != null) {
                return false;
            }
            reason = Objects.requireNonNull(cause);
            taken = watchers == null ? List.of() : new ArrayList<>(watchers);
            watchers = null;
        }
        for (Watcher watcher : taken) {
            LockSupport.unpark(watcher.waiter);
        }
        for (Watcher watcher : taken) {
            watcher.runHook();
        }
        return true;
    }

    private synchronized boolean add(Watcher watcher) {
        if (reason != null) {
            return false;
        }
        if (watchers == null) {
            watchers = new LinkedHashSet<>(2);
        }
        return watchers.add(watcher);
    }

    private final class Watcher implements Registration {
        private final @Nullable Runnable hook;
        private final @Nullable Thread waiter;

        Watcher(@Nullable Runnable hook, @Nullable Thread waiter) {
            this.hook = hook;
            this.waiter = waiter;
        }

        void runHook() {
            try {
                if (hook != null) {
                    hook.run();
                }
            } catch (Throwable e) {
                LOG.fault("an onCancel hook failed", e);
            }
        }

        @Override
        public void close() {
            synchronized (Cancellation.this) {
                if (watchers != null) {
                    watchers.remove(this);
                }
            }
        }
    }
}
