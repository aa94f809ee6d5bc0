package dev.treadle.microprofile;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Registration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The wait of a request's thread for a reply that another thread writes. It also times an {@code AsyncResponse}. */
final class Suspension {
    private final Thread waiter = Thread.currentThread();

    private volatile boolean begun;
    private volatile boolean ended;

    // Guarded by this.
    private @Nullable Runnable onTimeout;
    private boolean timed;
    private long dueAt;

    synchronized boolean begin(long timeoutNanos, @Nullable Runnable handler) {
        if (begun) {
            return false;
        }
        begun = true;
        onTimeout = handler;
        setTimeout(timeoutNanos);
        return true;
    }

    /** Zero is never. */
    synchronized void setTimeout(long nanos) {
        if (!begun) {
            throw new IllegalStateException("the reply is not suspended");
        }
        timed = nanos > 0;
        dueAt = System.nanoTime() + nanos;
        wake();
    }

    void end() {
        ended = true;
        wake();
    }

    private void wake() {
        if (!waiter.equals(Thread.currentThread())) {
            LockSupport.unpark(waiter);
        }
    }

    void await(Cancellation cancellation) throws InterruptedException {
        if (!begun || ended) {
            return;
        }
        try (Registration _ = cancellation.onCancel(this::wake)) {
            while (!ended) {
                cancellation.throwIfCancelled();
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                long left;
                Runnable due = null;
                synchronized (this) {
                    left = timed ? dueAt - System.nanoTime() : Long.MAX_VALUE;
                    if (left <= 0) {
                        timed = false;
                        due = onTimeout;
                    }
                }
                if (due != null) {
                    due.run();
                } else if (left == Long.MAX_VALUE) {
                    LockSupport.park("a suspended reply");
                } else {
                    LockSupport.parkNanos("a suspended reply", left);
                }
            }
        }
    }
}
