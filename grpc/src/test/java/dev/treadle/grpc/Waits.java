package dev.treadle.grpc;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Bounded waits. The bound is there to end a failing test, not to measure speed. */
final class Waits {
    static final Duration PATIENCE = Duration.ofSeconds(10);

    /** A timeout that a test waits out, but that a step of the test has to beat first, on a cold and busy JVM too. */
    static final Duration ROOMY = Duration.ofSeconds(1);

    /** How long something must not happen for a test to conclude that it does not. */
    private static final Duration QUIET = Duration.ofMillis(150);

    private Waits() {}

    static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2))
                .pollInSameThread()
                .dontCatchUncaughtExceptions();
    }

    static <T> T result(Future<T> future) throws Exception {
        return future.get(PATIENCE.toSeconds(), SECONDS);
    }

    static void pass(CountDownLatch gate) throws InterruptedException {
        assertThat(gate.await(PATIENCE.toSeconds(), SECONDS))
                .as("the gate opened")
                .isTrue();
    }

    /** Waits until a counter has moved and then stopped, and returns where. */
    static long stalled(LongSupplier progress) {
        AtomicLong last = new AtomicLong();
        eventually().during(QUIET).until(() -> {
            long now = progress.getAsLong();
            return last.getAndSet(now) == now && now > 0;
        });
        return last.get();
    }

    static <T> Future<T> inBackground(Callable<T> task) {
        FutureTask<T> future = new FutureTask<>(task);
        Thread.ofPlatform().daemon().start(future);
        return future;
    }
}
