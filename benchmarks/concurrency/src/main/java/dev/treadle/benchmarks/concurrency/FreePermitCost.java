package dev.treadle.benchmarks.concurrency;

import dev.treadle.concurrent.Limit;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OutputTimeUnit;

/** Takes a permit that nobody else wants, and returns it. */
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class FreePermitCost extends Timed {
    private final Semaphore semaphore = new Semaphore(1, true);
    private final Limit limit = Limit.builder("cost").concurrency(1).build();

    @Benchmark
    public void limit() throws InterruptedException {
        limit.acquire().close();
    }

    @Benchmark
    public void semaphore() throws InterruptedException {
        semaphore.acquire();
        semaphore.release();
    }
}
