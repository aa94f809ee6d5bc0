package dev.treadle.concurrent;

import static dev.treadle.concurrent.Call.LONG;
import static dev.treadle.concurrent.Call.interruptedBefore;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ExecutionTest {
    private final Limit limit =
            Limit.builder("images").concurrency(1).queue(1).maxWait(LONG).build();
    private final Execution pool = Execution.pool(limit);
    private final Semaphore started = new Semaphore(0);
    private final CountDownLatch release = new CountDownLatch(1);

    @AfterEach
    void releaseSteps() {
        release.countDown();
    }

    private Call<Boolean> block(Execution execution) {
        return Call.start(() -> execution.call(() -> {
            started.release();
            return interruptedBefore(release);
        }));
    }

    private static Thread threadOf(Execution execution) throws InterruptedException {
        return execution.call(Thread::currentThread);
    }

    @Test
    void aStepRunsOnANamedDaemonAndItsExceptionIsTheCallers() throws Exception {
        Thread worker = threadOf(pool);
        assertThat(worker.getName()).isEqualTo("images-1");
        assertThat(worker.isDaemon() && !worker.isVirtual()).isTrue();

        IOException failure = new IOException();
        assertThatThrownBy(() -> pool.call(() -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(limit.running()).isZero();
    }

    @Test
    void aPoolRunsItsSizeQueuesItsQueueAndRefusesTheRest() throws Exception {
        Call<Boolean> running = block(pool);
        started.acquire();
        Call<Boolean> queued = block(pool).waitingFor("limit 'images'");

        assertThatThrownBy(() -> threadOf(pool)).hasMessageStartingWith("limit 'images' is full");

        release.countDown();
        assertThat(List.of(running.result(), queued.result())).containsOnly(false);
    }

    @Test
    void aPoolFollowsItsLimitWhenThatIsResized() throws Exception {
        limit.resize(3);
        List<Call<Boolean>> calls = List.of(block(pool), block(pool), block(pool));
        started.acquire(3);
        limit.resize(1);
        release.countDown();
        for (Call<Boolean> call : calls) {
            assertThat(call.result()).as("interrupted").isFalse();
        }
        assertThat(threadOf(pool).getName()).startsWith("images-");
    }

    @Test
    void aCallerThatIsThereAlreadyRunsTheStepItself() throws Exception {
        assertThat(pool.<Boolean, InterruptedException>call(
                        () -> Cancellation.shield(() -> threadOf(pool)).equals(Thread.currentThread())))
                .isTrue();

        Call<Thread> virtual = Call.start(() -> threadOf(Execution.virtual()));
        assertThat(virtual.result()).isSameAs(virtual.thread());
        assertThat(threadOf(Execution.virtual()).isVirtual()).isTrue();
    }

    @Test
    void anExecutorMayRunAStepInPlace() throws Exception {
        Thread.currentThread().interrupt();
        assertThat(threadOf(Execution.on(Runnable::run))).isSameAs(Thread.currentThread());
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void anExecutorsRejectionIsARefusal() {
        ExecutorService closed = Executors.newSingleThreadExecutor();
        closed.close();
        assertThatThrownBy(() -> threadOf(Execution.on(closed)))
                .isInstanceOf(LimitExceededException.class)
                .hasCauseInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void aStepThatItsCallerHasGivenUpNeverRuns() {
        Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
        Execution stalled = Execution.on(queue::add);
        Call<Boolean> cancelled = block(stalled).waitingFor("an executor");
        Call<Boolean> interrupted = block(stalled).waitingFor("an executor");
        Call<Boolean> failed = block(Execution.on(step -> {
            queue.add(step);
            throw new IllegalStateException("no thread");
        }));

        cancelled.cancel();
        interrupted.thread().interrupt();

        assertThat(cancelled.failure()).isInstanceOf(CancelledException.class);
        assertThat(interrupted.failure()).isInstanceOf(InterruptedException.class);
        assertThat(failed.failure()).hasMessage("no thread");
        release.countDown();
        queue.forEach(Runnable::run);
        assertThat(started.availablePermits()).isZero();
    }

    @Test
    void aStepThatHasStartedIsAwaitedThroughACancellation() throws Exception {
        Call<Boolean> call = block(pool);
        started.acquire();
        call.cancel();
        call.waitingFor("pool 'images'");
        assertThat(limit.running()).isOne();
        release.countDown();
        assertThat(call.result()).as("interrupted").isFalse();
    }

    @Test
    void anInterruptPassesOnToTheStep() throws Exception {
        Call<Boolean> call = block(pool);
        started.acquire();
        call.thread().interrupt();
        assertThat(call.result()).isTrue();
    }

    @Test
    void anInterruptThatAStepLeavesGoesToItsCallerAndNotToTheNextTask() throws Exception {
        CompletableFuture<Boolean> nextTaskInterrupted = new CompletableFuture<>();
        Execution careless = Execution.on(step -> Thread.ofPlatform().start(() -> {
            step.run();
            nextTaskInterrupted.complete(Thread.interrupted());
        }));

        careless.call(() -> {
            Thread.currentThread().interrupt();
            return null;
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(nextTaskInterrupted.get()).isFalse();
    }
}
