package dev.treadle.concurrent;

import static dev.treadle.concurrent.Call.LONG;
import static dev.treadle.concurrent.Call.interruptedBefore;
import static dev.treadle.concurrent.Call.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.TaskScope.FailedException;
import dev.treadle.concurrent.TaskScope.Joiner;
import dev.treadle.concurrent.TaskScope.Subtask.State;
import dev.treadle.concurrent.TaskScope.TimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

/** How a scope ends early, and who is interrupted when it does. */
class ScopeCancellationTest {
    private final CountDownLatch started = new CountDownLatch(1);
    private final CountDownLatch release = new CountDownLatch(1);
    private final CompletableFuture<Boolean> childInterrupted = new CompletableFuture<>();

    /** A child in a wait that knows nothing of cancellation, as one for JDBC is. */
    private boolean block() {
        started.countDown();
        return childInterrupted.complete(interruptedBefore(release));
    }

    private Object blockInAScope() throws InterruptedException {
        return TaskScope.map(List.of(1), _ -> block());
    }

    private static TaskScope<Object, Void> openFor(Duration timeout) {
        return TaskScope.open(
                Joiner.awaitAll(), config -> config.withName("prices").withTimeout(timeout));
    }

    @Test
    void aTimeoutInterruptsTheChildrenAndFailsTheJoin() {
        try (var scope = openFor(Duration.ofMillis(10))) {
            scope.fork(this::block);
            assertThatThrownBy(scope::join)
                    .isInstanceOf(TimeoutException.class)
                    .hasMessage("scope 'prices' timed out after 10 ms, with 1 of 1 subtasks unfinished");
        }
    }

    @Test
    void aTimeoutThatHasPassedStartsNothing() {
        try (var scope = openFor(Duration.ofSeconds(-1))) {
            scope.fork(this::block);
            assertThatThrownBy(scope::join).isInstanceOf(TimeoutException.class);
        }
        assertThat(started.getCount()).isOne();
    }

    @Test
    void aJoinThatSucceedsEndsTheTimeout() throws Exception {
        try (var scope = openFor(LONG)) {
            var signal = scope.fork(Cancellation::current);
            scope.join();
            assertThat(signal.get().timeLeft()).isEmpty();
        }
    }

    @Test
    void childrenSeeTheNearestDeadlineAndAShieldHasNone() throws Exception {
        assertThat(Cancellation.current().timeLeft()).isEmpty();
        try (var outer = openFor(Duration.ofHours(1))) {
            var shielded = outer.fork(() ->
                    Cancellation.shield(() -> Cancellation.current().timeLeft().isPresent()));
            var longer = outer.fork(() -> timeLeftUnder(LONG));
            var shorter = outer.fork(() -> timeLeftUnder(Duration.ofMinutes(10)));
            outer.join();
            assertThat(shielded.get()).isEqualTo(false);
            assertThat(longer.get()).isBetween(Duration.ofMinutes(58), Duration.ofHours(1));
            assertThat(shorter.get()).isBetween(Duration.ofMinutes(8), Duration.ofMinutes(10));
        }
    }

    private static Duration timeLeftUnder(Duration timeout) throws InterruptedException {
        try (var scope = openFor(timeout)) {
            var left = scope.fork(() -> Cancellation.current().timeLeft().orElseThrow());
            scope.join();
            return left.get();
        }
    }

    @Test
    void aFailureInterruptsGrandchildrenAndTheCloseOutwaitsThem() throws Exception {
        try (var scope = TaskScope.open()) {
            scope.fork(this::blockInAScope);
            started.await();
            scope.fork(() -> Integer.parseInt("x"));
            assertThatThrownBy(scope::join).isInstanceOf(FailedException.class);
        }
        assertThat(childInterrupted).isCompletedWithValue(true);
    }

    @Test
    void cancellingTheWorkAroundAScopeSignalsItsChildrenWithoutAnInterrupt() throws Exception {
        CompletableFuture<Reason> heard = new CompletableFuture<>();
        CountDownLatch joined = new CountDownLatch(1);
        Call<Throwable> call = Call.start(() -> {
            try (var scope = TaskScope.open()) {
                scope.fork(() -> {
                    Cancellation signal = Cancellation.current();
                    signal.onCancel(() -> heard.complete(signal.reason().orElseThrow()));
                    return blockInAScope();
                });
                Throwable thrown = catchThrowable(scope::join);
                joined.countDown();
                return thrown;
            }
        });
        started.await();

        call.cancel();

        joined.await();
        call.waitingFor("subtasks");
        assertThat(heard).isCompletedWithValue(Reason.DISCONNECT);
        release.countDown();
        assertThat(call.result()).isInstanceOf(CancelledException.class).hasMessageContaining("DISCONNECT");
        assertThat(childInterrupted).isCompletedWithValue(false);
    }

    @Test
    void anOwnerThatAskedForAnInterruptPassesItDownEvenWhileItIsBusy() throws Exception {
        Call<Object> call = Call.start(() -> {
            try (var _ = Cancellation.current().interruptOnCancel();
                    var scope = TaskScope.open()) {
                scope.fork(this::blockInAScope);
                childInterrupted.join();
                return scope.join();
            }
        });
        started.await();
        call.cancel();
        assertThat(call.failure()).isInstanceOf(InterruptedException.class);
        assertThat(childInterrupted).isCompletedWithValue(true);
    }

    @Test
    void aChildThatAskedForAnInterruptBringsNoneOnItsSiblingsChildren() throws Exception {
        CountDownLatch asked = new CountDownLatch(1);
        CompletableFuture<Boolean> askerInterrupted = new CompletableFuture<>();
        Call<Object> call = Call.start(() -> {
            try (var scope = TaskScope.open()) {
                scope.fork(this::blockInAScope);
                scope.fork(() -> {
                    try (var _ = Cancellation.current().interruptOnCancel()) {
                        asked.countDown();
                        return askerInterrupted.complete(interruptedBefore(release));
                    }
                });
                return scope.join();
            }
        });
        started.await();
        asked.await();

        call.cancel();

        assertThat(askerInterrupted.get()).isTrue();
        release.countDown();
        assertThat(call.failure()).isInstanceOf(CancelledException.class);
        assertThat(childInterrupted).isCompletedWithValue(false);
    }

    @Test
    void anInterruptEndsAJoinOrAWaitToFork() throws Exception {
        for (List<Integer> items : List.of(List.of(1), List.of(1, 2))) {
            Call<Object> call = Call.start(() -> TaskScope.map(items, 1, _ -> block()));
            call.waitingFor("subtasks").thread().interrupt();
            assertThat(call.failure()).isInstanceOf(InterruptedException.class);
        }
        assertThat(childInterrupted).isCompletedWithValue(true);
    }

    @Test
    void anOwnerThatStopsForkingNeverTakesSomeResultsForAll() {
        Cancellation signal = new Cancellation();
        assertThatThrownBy(() -> signal.call(() -> {
                    try (var scope = TaskScope.open()) {
                        var first = scope.fork(() -> 1);
                        until(() -> first.state() == State.SUCCESS);
                        signal.cancel(Reason.SHUTDOWN);
                        assertThat(scope.isCancelled())
                                .as("the cue to stop forking")
                                .isTrue();
                        return scope.join();
                    }
                }))
                .isInstanceOf(CancelledException.class);
    }

    @Test
    void shieldedCleanUpFinishesAndThenGetsItsInterrupt() throws Exception {
        CompletableFuture<Boolean> afterwards = new CompletableFuture<>();
        try (var scope = TaskScope.open()) {
            scope.fork(() -> {
                Cancellation.shield(() -> Cancellation.shield(this::block));
                return afterwards.complete(Thread.interrupted());
            });
            started.await();
            CompletableFuture<Thread> failing = new CompletableFuture<>();
            scope.fork(() -> failing.complete(Thread.currentThread()) ? Integer.parseInt("x") : 0);
            failing.get().join();
            release.countDown();
            assertThatThrownBy(scope::join).isInstanceOf(FailedException.class);
        }
        assertThat(childInterrupted).isCompletedWithValue(false);
        assertThat(afterwards).isCompletedWithValue(true);
    }
}
