package dev.treadle.benchmarks.concurrency;

import dev.treadle.concurrent.TaskScope;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Stands for a database: it serves a few calls at a time, and counts how many it is sent at once. */
final class Downstream {
    static final int CAPACITY = 10;

    private static final Duration SERVICE_TIME = Duration.ofMillis(20);

    private final Semaphore workers = new Semaphore(CAPACITY, true);
    private final AtomicInteger present = new AtomicInteger();
    final AtomicInteger peak = new AtomicInteger();
    final AtomicLong served = new AtomicLong();

    void call() throws InterruptedException {
        peak.accumulateAndGet(present.incrementAndGet(), Math::max);
        workers.acquire();
        try {
            Thread.sleep(SERVICE_TIME);
            served.incrementAndGet();
        } finally {
            workers.release();
            present.decrementAndGet();
        }
    }

    /** Calls a second, with just as many direct callers as it has room for. */
    static double bestRate() throws InterruptedException {
        Downstream alone = new Downstream();
        long start = System.nanoTime();
        TaskScope.map(Collections.nCopies(CAPACITY, 150), calls -> {
            for (int i = 0; i < calls; i++) {
                alone.call();
            }
            return calls;
        });
        return alone.served.get() * 1e9 / (double) (System.nanoTime() - start);
    }
}
