package dev.treadle.benchmarks.concurrency;

import dev.treadle.concurrent.TaskScope;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;

/** Forks tasks that do nothing, waits for them, and adds up their results. */
public class ScopeCost extends Timed {
    @Param({"10", "100000"})
    public int tasks;

    @Benchmark
    public long scope() throws InterruptedException {
        List<TaskScope.Subtask<Integer>> forked = new ArrayList<>();
        try (var scope = TaskScope.open()) {
            for (int i = 0; i < tasks; i++) {
                int number = i;
                forked.add(scope.fork(() -> number));
            }
            scope.join();
        }
        long sum = 0;
        for (TaskScope.Subtask<Integer> subtask : forked) {
            sum += subtask.get();
        }
        return sum;
    }

    @Benchmark
    public long executor() throws InterruptedException, ExecutionException {
        List<Future<Integer>> submitted = new ArrayList<>();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < tasks; i++) {
                int number = i;
                submitted.add(executor.submit(() -> number));
            }
        }
        long sum = 0;
        for (Future<Integer> future : submitted) {
            sum += future.get();
        }
        return sum;
    }
}
