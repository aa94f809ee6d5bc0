package dev.treadle.benchmarks.concurrency;

import dev.treadle.concurrent.Limit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;

/** Virtual threads that share four permits. Each yields while it holds one, so that the rest have to queue. */
@SuppressWarnings("ThreadPriorityCheck")
public class LimitCost extends Timed {
    private static final int PERMITS = 4;

    private final Semaphore semaphore = new Semaphore(PERMITS, true);
    private final Limit limit = Limit.builder("cost")
            .concurrency(PERMITS)
            .queue(100_000)
            .maxWait(Duration.ofMinutes(1))
            .build();

    @Param({"10", "100000"})
    public int tasks;

    @Benchmark
    public void limit() throws InterruptedException, ExecutionException {
        runAll(() -> {
            try (var _ = limit.acquire()) {
                Thread.yield();
                return true;
            }
        });
    }

    @Benchmark
    public void semaphore() throws InterruptedException, ExecutionException {
        runAll(() -> {
            semaphore.acquire();
            try {
                Thread.yield();
                return true;
            } finally {
                semaphore.release();
            }
        });
    }

    private void runAll(Callable<Boolean> task) throws InterruptedException, ExecutionException {
        List<Future<Boolean>> submitted = new ArrayList<>();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < tasks; i++) {
                submitted.add(executor.submit(task));
            }
        }
        for (Future<Boolean> future : submitted) {
            future.get();
        }
    }
}
