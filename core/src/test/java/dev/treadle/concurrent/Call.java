package dev.treadle.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Work on a thread of its own, under a signal of its own, as a request is. */
record Call<T>(Thread thread, Cancellation signal, FutureTask<T> outcome) {
    static final Duration LONG = Duration.ofDays(1);
    private static final long PATIENCE_SECONDS = 20;

    /** One round of a race. */
    interface Round {
        void run(SplittableRandom random) throws Exception;
    }

    static <T> Call<T> start(Callable<T> work) {
        return start(Thread.ofVirtual(), work);
    }

    static <T> Call<T> start(Thread.Builder threads, Callable<T> work) {
        Cancellation signal = new Cancellation();
        FutureTask<T> outcome = new FutureTask<>(() -> signal.call(work::call));
        return new Call<>(threads.start(outcome), signal, outcome);
    }

    T result() throws Exception {
        return outcome.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }

    Throwable failure() {
        Throwable thrown = catchThrowable(this::result);
        assertThat(thrown).isInstanceOf(ExecutionException.class);
        return thrown.getCause();
    }

    void cancel() {
        signal.cancel(Cancellation.Reason.DISCONNECT);
    }

    /** Waits until the thread is parked in a wait that has this in its label. */
    Call<T> waitingFor(String label) {
        until(() -> LockSupport.getBlocker(thread) instanceof String blocker && blocker.contains(label));
        return this;
    }

    static void until(BooleanSupplier condition) {
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!condition.getAsBoolean()) {
            assertThat(end - System.nanoTime())
                    .as("time left for the condition")
                    .isPositive();
            LockSupport.parkNanos(100_000);
        }
    }

    /** Waits for a latch, and says whether an interrupt came instead or as well. */
    static boolean interruptedBefore(CountDownLatch latch) {
        try {
            latch.await();
            return Thread.interrupted();
        } catch (InterruptedException _) {
            return true;
        }
    }

    /** A seed fixes who does what and how long each dawdles. The scheduler adds the rest. */
    static void race(int rounds, Round round) {
        for (int seed = 0; seed < rounds; seed++) {
            try {
                round.run(new SplittableRandom(seed));
            } catch (Exception | AssertionError e) {
                throw new AssertionError("with seed " + seed, e);
            }
        }
    }

    /** Shifts this thread a little against the others. */
    @SuppressWarnings("ThreadPriorityCheck")
    static void dawdle(SplittableRandom random) {
        switch (random.nextInt(8)) {
            case 0 -> LockSupport.parkNanos(random.nextInt(50_000));
            case 1, 2 -> {
                if (Thread.currentThread().isVirtual()) {
                    Thread.yield();
                }
            }
            default -> {
                for (int spins = random.nextInt(300); spins > 0; spins--) {
                    Thread.onSpinWait();
                }
            }
        }
    }
}
