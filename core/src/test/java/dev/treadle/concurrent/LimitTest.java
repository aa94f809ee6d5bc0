package dev.treadle.concurrent;

import static dev.treadle.concurrent.Call.LONG;
import static dev.treadle.concurrent.Call.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.Limit.Permit;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LimitTest {
    private static Limit limit(int concurrency, int queue) {
        return Limit.builder("db")
                .concurrency(concurrency)
                .queue(queue)
                .maxWait(LONG)
                .build();
    }

    private static Call<Permit> queueFor(Limit limit) {
        return Call.start(limit::acquire).waitingFor("limit 'db'");
    }

    @Test
    void admitsWaitersInTheOrderTheyCame() throws Exception {
        Limit limit = limit(1, 20);
        Permit held = limit.acquire();
        List<Call<Permit>> waiters =
                Stream.generate(() -> queueFor(limit)).limit(20).toList();

        for (Call<Permit> next : waiters) {
            held.close();
            assertThat(limit.tryAcquire()).as("a newcomer's permit").isEmpty();
            held = next.result();
            assertThat(limit.running()).isOne();
        }
    }

    @Test
    void queuesExactlyItsSizeAndNamesTheSettingsInARefusal() throws Exception {
        Limit limit = limit(1, 2);
        Permit held = limit.acquire();
        Call<Permit> first = queueFor(limit);
        Call<Permit> second = queueFor(limit);

        assertThatThrownBy(limit::acquire)
                .hasMessage("limit 'db' is full: 1 of 1 running (concurrency), 2 of 2 waiting (queue)")
                .isInstanceOfSatisfying(LimitExceededException.class, e -> {
                    assertThat(e.limit()).isEqualTo("db");
                    assertThat(e.retryAfter()).isEqualTo(Duration.ofSeconds(30));
                });
        assertThat(limit.refused()).isOne();

        held.close();
        first.result().close();
        second.result().close();
        assertThat(limit.running()).isZero();
    }

    @Test
    void refusesAtOnceWithNoQueueOrNoTimeToWait() throws Exception {
        Limit noQueue = limit(1, 0);
        Limit noTime = Limit.builder("db").concurrency(1).maxWait(Duration.ZERO).build();
        noQueue.acquire();
        noTime.acquire();
        assertThatThrownBy(noQueue::acquire).hasMessage("limit 'db' is full: 1 of 1 running (concurrency)");
        assertThatThrownBy(noTime::acquire).isInstanceOf(LimitExceededException.class);
    }

    @Test
    void givesEachWaiterItsWholeLongestWaitAndNoMore() throws Exception {
        Duration maxWait = Duration.ofMillis(20);
        Limit limit = Limit.builder("db").concurrency(1).maxWait(maxWait).build();
        limit.acquire();
        Callable<Duration> waitInVain = () -> {
            long start = System.nanoTime();
            assertThatThrownBy(limit::acquire).hasMessageContaining("had no room after 20 ms (maxWait)");
            return Duration.ofNanos(System.nanoTime() - start);
        };

        for (int wave = 0; wave < 2; wave++) {
            for (Call<Duration> waiter : List.of(Call.start(waitInVain), Call.start(waitInVain))) {
                assertThat(waiter.result()).isGreaterThanOrEqualTo(maxWait);
            }
        }
        assertThat(limit.waiting()).isZero();
        assertThat(limit.refused()).isEqualTo(4);
    }

    @Test
    void aCancelledOrInterruptedWaiterLeavesAndTheOthersMoveUp() throws Exception {
        Limit limit = limit(1, 3);
        Permit held = limit.acquire();
        Call<Permit> cancelled = queueFor(limit);
        Call<Permit> interrupted = queueFor(limit);
        Call<Permit> patient = queueFor(limit);

        cancelled.cancel();
        interrupted.thread().interrupt();

        assertThat(cancelled.failure()).isInstanceOf(CancelledException.class);
        assertThat(interrupted.failure()).isInstanceOf(InterruptedException.class);
        assertThat(limit.waiting()).isOne();
        assertThat(limit.refused()).isZero();
        held.close();
        patient.result().close();
        assertThat(limit.running()).isZero();
    }

    @Test
    void cancelledWorkGetsAFreePermitButWaitsOnlyInsideAShield() throws Exception {
        Limit limit = limit(1, 1);
        Cancellation fired = new Cancellation();
        fired.cancel(Reason.DEADLINE);

        Permit held = fired.call(limit::acquire);
        assertThatThrownBy(() -> fired.call(limit::acquire)).isInstanceOf(CancelledException.class);

        Call<Permit> cleanUp = Call.<Permit>start(() -> fired.call(() -> Cancellation.shield(limit::acquire)))
                .waitingFor("db");
        held.close();
        cleanUp.result().close();
    }

    @Test
    void growingAdmitsWaitersAtOnce() throws Exception {
        Limit limit = limit(1, 5);
        limit.acquire();
        Call<Permit> first = queueFor(limit);
        Call<Permit> second = queueFor(limit);

        limit.resize(2);

        first.result();
        assertThat(limit.waiting()).isOne();
        limit.resize(3);
        second.result();
    }

    @Test
    void shrinkingTakesNothingAwayAndHoldsOncePermitsReturn() throws Exception {
        Limit limit = limit(2, 5);
        Permit first = limit.acquire();
        Permit second = limit.acquire();
        Call<Permit> waiter = queueFor(limit);

        limit.resize(1, 0);

        assertThatThrownBy(limit::acquire).isInstanceOf(LimitExceededException.class);
        first.close();
        assertThat(limit.waiting()).isOne();
        second.close();
        waiter.result();
        assertThat(limit.running()).isOne();
    }

    @Test
    void onlyTheFirstCloseCounts() throws Exception {
        Limit limit = limit(2, 0);
        Permit permit = limit.acquire();
        limit.acquire();
        permit.close();
        permit.close();
        assertThat(limit.running()).isOne();
    }

    @Test
    void callReturnsThePermitHoweverTheWorkEnds() throws Exception {
        Limit limit = limit(1, 0);
        IOException failure = new IOException();
        assertThat(limit.<Integer, RuntimeException>call(limit::running)).isOne();
        assertThatThrownBy(() -> limit.call(() -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(limit.running()).isZero();
    }

    @Test
    void anAdaptiveLimitComesDownOnFailuresAndStaysUnderItsCap() {
        Limit limit = Limit.builder("db").adaptive(2, 50).concurrency(20).build();
        limit.resize(8);
        assertThat(limit.concurrency()).isEqualTo(8);

        until(() -> {
            List<Permit> all = Stream.generate(limit::tryAcquire)
                    .takeWhile(Optional::isPresent)
                    .map(Optional::orElseThrow)
                    .toList();
            all.forEach(Permit::fail);
            all.forEach(Permit::close);
            return limit.concurrency() == 2;
        });
        assertThat(limit.running()).isZero();
    }

    @Test
    void namesASettingThatIsWrongOrMissing() {
        assertThatThrownBy(() -> Limit.builder("db").build()).hasMessageContaining("call concurrency or adaptive");
        assertThatThrownBy(() -> limit(0, 0)).hasMessage("concurrency is 0, but must be at least 1");
        assertThatThrownBy(() -> limit(1, 1).resize(1, -1)).hasMessage("queue is -1, but must be at least 0");
        assertThatThrownBy(() -> Limit.builder("db").adaptive(5, 4)).hasMessageStartingWith("maxConcurrency is 4");
        assertThatThrownBy(
                        () -> Limit.builder("db").adaptive(1, 4).concurrency(5).build())
                .hasMessage("concurrency is 5, but must be at most 4");
    }

    @Test
    void everyLimitIsListedUntilItIsCollected() {
        Limit kept = Limit.builder("listed").concurrency(1).build();
        assertThat(Limit.builder("forgotten").concurrency(1).build()).isIn(Limit.all());
        Call.until(() -> {
            System.gc();
            return Limit.all().stream().noneMatch(limit -> limit.name().equals("forgotten"));
        });
        assertThat(Limit.all()).containsOnlyOnce(kept);
    }
}
