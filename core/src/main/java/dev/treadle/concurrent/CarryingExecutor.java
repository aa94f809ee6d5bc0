package dev.treadle.concurrent;

import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** See {@link TaskContext#carrying}. */
final class CarryingExecutor extends AbstractExecutorService {
    private final ExecutorService delegate;

    private record Carried(Runnable task, Runnable inContext) implements Runnable {
        @Override
        public void run() {
            inContext.run();
        }
    }

    CarryingExecutor(ExecutorService delegate) {
        this.delegate = delegate;
    }

    @Override
    public void execute(Runnable task) {
        delegate.execute(new Carried(task, TaskContext.capture().wrap(task)));
    }

    @Override
    public void shutdown() {
        delegate.shutdown();
    }

    /** Gives back the tasks as they were submitted, so that the caller can cancel those that are futures. */
    @Override
    public List<Runnable> shutdownNow() {
        return delegate.shutdownNow().stream()
                .map(task -> task instanceof Carried carried ? carried.task : task)
                .toList();
    }

    @Override
    public boolean isShutdown() {
        return delegate.isShutdown();
    }

    @Override
    public boolean isTerminated() {
        return delegate.isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return delegate.awaitTermination(timeout, unit);
    }

    @Override
    public void close() {
        delegate.close();
    }
}
