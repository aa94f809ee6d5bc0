package dev.treadle.concurrent;

import static dev.treadle.concurrent.Cancellation.Reason.DISCONNECT;
import static dev.treadle.concurrent.Cancellation.Reason.REQUESTED;
import static dev.treadle.concurrent.Cancellation.Reason.SHUTDOWN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.treadle.internal.base.CapturedLog;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CancellationTest {
    @RegisterExtension
    final CapturedLog log = new CapturedLog("dev.treadle.concurrent");

    private final Cancellation signal = new Cancellation();
    private final List<String> ran = new ArrayList<>();

    @Test
    void firesOnceAndKeepsTheFirstReason() {
        signal.throwIfCancelled();
        assertThat(signal.isCancelled()).isFalse();
        assertThat(signal.reason()).isEmpty();

        assertThat(signal.cancel(DISCONNECT)).isTrue();
        assertThat(signal.cancel(SHUTDOWN)).isFalse();

        assertThat(signal.isCancelled()).isTrue();
        assertThat(signal.reason()).contains(DISCONNECT);
        assertThatThrownBy(signal::throwIfCancelled)
                .isInstanceOfSatisfying(
                        CancelledException.class, e -> assertThat(e.reason()).isEqualTo(DISCONNECT));
    }

    @Test
    void runsHooksOnceInOrderExceptThoseRemoved() {
        Runnable twice = () -> ran.add("twice");
        signal.onCancel(twice);
        signal.onCancel(() -> ran.add("removed")).close();
        signal.onCancel(() -> ran.add("sees " + signal.isCancelled()));
        signal.onCancel(twice);
        assertThat(ran).isEmpty();

        signal.cancel(REQUESTED);
        signal.cancel(REQUESTED);

        assertThat(ran).containsExactly("twice", "sees true", "twice");
    }

    @Test
    void runsALateHookAtOnce() {
        signal.cancel(REQUESTED);
        signal.onCancel(() -> ran.add("late"));
        assertThat(ran).containsExactly("late");
    }

    @Test
    void logsAHookThatThrowsAndRunsTheRest() {
        Error failure = new StackOverflowError();
        signal.onCancel(() -> {
            throw failure;
        });
        signal.onCancel(() -> ran.add("next"));

        signal.cancel(REQUESTED);

        assertThat(ran).containsExactly("next");
        assertThat(log.thrown()).containsExactly(failure);
    }

    @Test
    void runsAHookExactlyOnceWhenItRacesWithTheSignal() throws Exception {
        for (int round = 0; round < 500; round++) {
            Cancellation racing = new Cancellation();
            AtomicInteger runs = new AtomicInteger();
            Thread canceller = Thread.startVirtualThread(() -> racing.cancel(REQUESTED));
            for (int i = 0; i < 200; i++) {
                racing.onCancel(runs::incrementAndGet);
            }
            canceller.join();
            assertThat(runs).hasValue(200);
        }
    }

    @Test
    void sleepsItsWholeTimeDespiteAStrayUnpark() throws Exception {
        LockSupport.unpark(Thread.currentThread());
        long start = System.nanoTime();
        signal.sleep(Duration.ofMillis(20));
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(20));
    }

    @Test
    void wakesASleeperBeforeAnyHookRunsAndWithoutAnInterrupt() throws Exception {
        FutureTask<Boolean> sleeper = new FutureTask<>(() -> {
            assertThatThrownBy(() -> signal.sleep(ChronoUnit.FOREVER.getDuration()))
                    .isInstanceOf(CancelledException.class);
            return Thread.currentThread().isInterrupted();
        });
        signal.onCancel(() -> await().until(sleeper::isDone));
        startAndAwaitParking(sleeper);

        signal.cancel(SHUTDOWN);

        assertThat(sleeper.get()).isFalse();
        assertThat(log.thrown()).as("the hook's wait").isEmpty();
    }

    @Test
    void anInterruptEndsASleep() {
        FutureTask<Void> sleeper = new FutureTask<>(() -> {
            signal.sleep(Duration.ofDays(1));
            return null;
        });
        startAndAwaitParking(sleeper).interrupt();
        assertThatThrownBy(sleeper::get).hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void anUntimedParkEndsWithTheSignalAndNeverStartsAfterIt() throws Exception {
        FutureTask<Boolean> parker = new FutureTask<>(() -> {
            while (!signal.isCancelled()) {
                signal.park("the signal", Long.MAX_VALUE);
            }
            signal.park("the signal", Long.MAX_VALUE);
            return true;
        });
        startAndAwaitParking(parker);
        signal.cancel(REQUESTED);
        assertThat(parker.get()).isTrue();
    }

    private static Thread startAndAwaitParking(Runnable task) {
        Thread thread = Thread.startVirtualThread(task);
        await().pollInterval(Duration.ofMillis(1))
                .until(() ->
                        thread.getState() == Thread.State.WAITING || thread.getState() == Thread.State.TIMED_WAITING);
        return thread;
    }
}
