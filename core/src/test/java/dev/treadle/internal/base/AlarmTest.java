package dev.treadle.internal.base;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AlarmTest {
    private static final long MILLI = 1_000_000;

    @RegisterExtension
    final CapturedLog log = new CapturedLog("dev.treadle.concurrent");

    private static void awaitAlarmAt(long time) throws Exception {
        CompletableFuture<Long> rang = new CompletableFuture<>();
        Alarm.at(time, () -> rang.complete(Clock.exact()));
        assertThat(rang.get(20, TimeUnit.SECONDS)).isGreaterThanOrEqualTo(time);
    }

    @Test
    void ringsInOrderOfTimeExceptThoseCancelled() throws Exception {
        List<String> rang = new CopyOnWriteArrayList<>();
        CompletableFuture<Long> set = new CompletableFuture<>();
        // Set from an alarm, so that none can ring before all are in place.
        Alarm.at(0, () -> {
            long now = Clock.exact();
            Alarm.at(now + 3 * MILLI, () -> rang.add("second"));
            Alarm.at(now + 3 * MILLI, () -> rang.add("third"));
            Alarm.at(now + 2 * MILLI, () -> rang.add("cancelled")).cancel();
            Alarm.at(now + MILLI, () -> rang.add("first"));
            set.complete(now);
        });

        awaitAlarmAt(set.get() + 4 * MILLI);

        assertThat(rang).containsExactly("first", "second", "third");
    }

    @Test
    void ringsOnAPlatformThreadThatIsAsleepForALaterAlarm() throws Exception {
        Alarm later = Alarm.at(Clock.exact() + TimeUnit.MINUTES.toNanos(1), () -> {});
        awaitAlarmAt(Clock.exact());
        CompletableFuture<Thread> ringer = new CompletableFuture<>();
        Alarm.at(Clock.exact() + MILLI, () -> ringer.complete(Thread.currentThread()));

        assertThat(ringer.get(20, TimeUnit.SECONDS)).matches(thread -> thread.isDaemon() && !thread.isVirtual());
        later.cancel();
    }

    @Test
    void outlivesAnActionThatThrowsOrInterrupts() throws Exception {
        Error failure = new StackOverflowError();
        Alarm.at(0, () -> {
            Thread.currentThread().interrupt();
            throw failure;
        });
        awaitAlarmAt(Clock.exact() + MILLI);
        assertThat(log.thrown()).containsExactly(failure);
    }

    @Test
    void losesNoAlarmThatIsSetWhileOthersRing() throws Exception {
        for (int seed = 0; seed < 1000; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            CountDownLatch rang = new CountDownLatch(5);
            for (int i = 0; i < 5; i++) {
                Alarm.at(Clock.exact() + random.nextInt(30_000), rang::countDown);
                Alarm.at(Clock.exact() + random.nextInt(30_000), () -> {}).cancel();
            }
            assertThat(rang.await(20, TimeUnit.SECONDS))
                    .as("with seed %d", seed)
                    .isTrue();
        }
    }
}
