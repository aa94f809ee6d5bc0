package dev.treadle.internal.net;

import dev.treadle.internal.base.Threads;
import java.util.concurrent.locks.LockSupport;

/**
 * Serves a loop's outbound connections from a platform thread, while the loop cannot get a carrier. A static initialiser
 * that calls another server keeps its carrier while it waits, and would otherwise wait for a loop that waits for it.
 */
final class StandIn {
    private static final long REST_NANOS = 500_000;

    private final Loop loop;

    // Owned by the clock's thread.
    private boolean prodded;
    private long pulse;

    private volatile boolean acting;

    StandIn(Loop loop) {
        this.loop = loop;
    }

    /** Called at each tick. A loop that was woken at the last one, and has not run since, is stuck. */
    void check() {
        long seen = loop.pulse();
        if (acting || !loop.hasWorkers()) {
            prodded = false;
        } else if (prodded && seen == pulse) {
            Threads.daemon("treadle-stand-in", () -> actUntilChange(seen)).start();
            acting = true;
        } else {
            pulse = seen;
            prodded = true;
            loop.wake();
        }
    }

    private void actUntilChange(long stuckAt) {
        try {
            do {
                long start = System.nanoTime();
                loop.turnInstead();
                LockSupport.parkNanos(REST_NANOS + System.nanoTime() - start);
            } while (!acting || (loop.pulse() == stuckAt && loop.hasWorkers()));
        } catch (Throwable e) {
            Engine.LOG.survive("standing in for a selector loop failed", e);
        } finally {
            acting = false;
        }
    }
}
