package dev.treadle.concurrent;

import static dev.treadle.concurrent.Call.LONG;
import static dev.treadle.concurrent.Call.dawdle;
import static dev.treadle.concurrent.Call.interruptedBefore;
import static dev.treadle.concurrent.Call.race;
import static dev.treadle.concurrent.Call.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Limit.Permit;
import dev.treadle.concurrent.TaskScope.FailedException;
import dev.treadle.concurrent.TaskScope.Joiner;
import dev.treadle.concurrent.TaskScope.Subtask;
import dev.treadle.concurrent.TaskScope.TimeoutException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Many short rounds of everything at once, each from a seed. A lost wake-up shows as a call that never ends. */
class RaceTest {
    private static Duration longOrBrief(SplittableRandom random) {
        return random.nextInt(3) > 0 ? LONG : Duration.ofNanos(random.nextInt(300_000));
    }

    private static Thread.Builder anyThread(SplittableRandom random) {
        return random.nextInt(8) == 0 ? Thread.ofPlatform().daemon() : Thread.ofVirtual();
    }

    @Test
    void aLimitKeepsItsBoundsAndLosesNoPermit() {
        race(1000, random -> {
            int most = random.nextInt(1, 4);
            int queue = random.nextInt(6);
            Limit limit = Limit.builder("db")
                    .concurrency(most)
                    .queue(queue)
                    .maxWait(longOrBrief(random))
                    .build();
            AtomicInteger inside = new AtomicInteger();
            List<Call<Integer>> calls = new ArrayList<>();
            for (int i = 0; i < 6; i++) {
                SplittableRandom own = random.split();
                calls.add(Call.start(anyThread(random), () -> {
                    int refusals = 0;
                    for (int turn = 0; turn < 4; turn++) {
                        try (Permit permit = limit.acquire()) {
                            assertThat(inside.incrementAndGet()).isLessThanOrEqualTo(most);
                            assertThat(limit.waiting()).isLessThanOrEqualTo(queue);
                            dawdle(own);
                            inside.decrementAndGet();
                            if (own.nextBoolean()) {
                                closeEarly(permit);
                            }
                        } catch (LimitExceededException _) {
                            refusals++;
                        } catch (CancelledException | InterruptedException _) {
                            dawdle(own);
                        }
                    }
                    return refusals;
                }));
            }
            for (Call<Integer> call : calls) {
                dawdle(random);
                switch (random.nextInt(5)) {
                    case 0 -> call.cancel();
                    case 1 -> call.thread().interrupt();
                    case 2 -> limit.resize(random.nextInt(1, most + 1));
                    default -> limit.tryAcquire().ifPresent(Permit::close);
                }
            }

            int refusals = 0;
            for (Call<Integer> call : calls) {
                refusals += call.result();
            }
            assertThat(limit.running()).as("running").isZero();
            assertThat(limit.waiting()).as("waiting").isZero();
            assertThat(limit.refused()).isEqualTo(refusals);
        });
    }

    private static void closeEarly(Permit permit) {
        permit.close();
    }

    @Test
    void aScopeGivesEveryResultOrThrowsAndNoChildOutlivesIt() {
        race(1500, random -> {
            Queue<Thread> threads = new ConcurrentLinkedQueue<>();
            AtomicInteger interruptedTwice = new AtomicInteger();
            Duration timeout = longOrBrief(random);
            int width = random.nextInt(1, 7);
            int disturbance = random.nextInt(4);
            boolean asks = random.nextBoolean();
            // One that waits for an interrupt is only safe where one is sure to come.
            boolean mayHang = !timeout.equals(LONG) || disturbance == 0 || (disturbance == 1 && asks);
            SplittableRandom own = random.split();

            Call<Boolean> call = Call.start(anyThread(random), () -> {
                try (Registration _ = asks ? Cancellation.current().interruptOnCancel() : () -> {};
                        var scope = TaskScope.open(
                                Joiner.<Integer>allSuccessfulOrThrow(),
                                config -> config.withTimeout(timeout).withMaxConcurrency(width))) {
                    for (int i = 0; i < 6 && !scope.isCancelled(); i++) {
                        scope.fork(child(i, own.split(), mayHang, threads, interruptedTwice));
                        dawdle(own);
                    }
                    assertThat(scope.join().map(Subtask::get)).containsExactly(0, 1, 2, 3, 4, 5);
                } catch (FailedException e) {
                    assertThat(e).hasCauseInstanceOf(IOException.class);
                } catch (TimeoutException _) {
                    assertThat(timeout).isNotEqualTo(LONG);
                } catch (CancelledException | InterruptedException _) {
                    assertThat(disturbance).isLessThan(2);
                }
                return threads.stream().anyMatch(Thread::isAlive)
                        || !Task.current().children().isEmpty();
            });
            dawdle(random);
            dawdle(random);
            if (disturbance == 0) {
                call.thread().interrupt();
            } else if (disturbance == 1) {
                call.cancel();
            }

            assertThat(call.result()).as("a child is left").isFalse();
            assertThat(interruptedTwice).as("children interrupted twice").hasValue(0);
        });
    }

    private static Callable<Integer> child(
            int number,
            SplittableRandom random,
            boolean mayHang,
            Queue<Thread> threads,
            AtomicInteger interruptedTwice) {
        return () -> {
            threads.add(Thread.currentThread());
            dawdle(random);
            int fate = random.nextInt(12);
            if (fate == 0) {
                throw new IOException();
            } else if (fate == 1) {
                TaskScope.map(List.of(1, 2), _ -> threads.add(Thread.currentThread()));
            } else if (fate == 2 && mayHang) {
                interruptedBefore(new CountDownLatch(1));
                dawdle(random);
                interruptedTwice.addAndGet(Thread.interrupted() ? 1 : 0);
            }
            return number;
        };
    }

    @Test
    void anInterruptOfAStepsCallerIsSeenOnceAndNeverByTheNextStep() {
        Limit limit = Limit.builder("steps").concurrency(1).maxWait(LONG).build();
        Execution pool = Execution.pool(limit);
        race(1000, random -> {
            SplittableRandom own = random.split();
            AtomicBoolean sent = new AtomicBoolean();
            Call<Integer> target = Call.start(() -> {
                int seen = 0;
                try {
                    seen += pool.<Integer, RuntimeException>call(() -> {
                        dawdle(own);
                        return own.nextBoolean() && Thread.interrupted() ? 1 : 0;
                    });
                } catch (InterruptedException _) {
                    seen++;
                }
                until(sent::get);
                return seen + (Thread.interrupted() ? 1 : 0);
            });
            Call<Boolean> bystander = Call.start(() -> pool.call(Thread::interrupted));
            dawdle(random);
            target.thread().interrupt();
            sent.set(true);

            assertThat(target.result()).as("interrupts seen").isOne();
            assertThat(bystander.result()).as("the bystander was interrupted").isFalse();
            assertThat(limit.running()).isZero();
        });
    }
}
