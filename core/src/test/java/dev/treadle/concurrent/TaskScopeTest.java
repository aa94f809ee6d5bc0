package dev.treadle.concurrent;

import static dev.treadle.concurrent.Call.interruptedBefore;
import static dev.treadle.concurrent.Call.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.concurrent.TaskScope.FailedException;
import dev.treadle.concurrent.TaskScope.Joiner;
import dev.treadle.concurrent.TaskScope.Subtask;
import dev.treadle.concurrent.TaskScope.Subtask.State;
import java.io.IOException;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Policies, results and misuse. */
class TaskScopeTest {
    private final IOException failure = new IOException("down");

    private String fail() throws IOException {
        throw failure;
    }

    private static String hang() throws InterruptedException {
        new CountDownLatch(1).await();
        throw new AssertionError();
    }

    @Test
    void givesEachResultAfterTheJoin() throws Exception {
        try (var scope = TaskScope.open()) {
            var text = scope.fork(() -> "a");
            var nothing = scope.fork(() -> {});
            scope.join();
            assertThat(text.get()).isEqualTo("a");
            assertThat(nothing.get()).isNull();
            assertThat(scope.isCancelled()).isFalse();
            assertThatThrownBy(text::exception).isInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void theFirstFailureEndsTheOthersAndLaterForksNeverStart() {
        try (var scope = TaskScope.open()) {
            var stuck = scope.fork(() -> hang());
            var failed = scope.fork(() -> fail());
            until(scope::isCancelled);
            var late = scope.fork(() -> hang());

            assertThatThrownBy(scope::join)
                    .isInstanceOf(FailedException.class)
                    .cause()
                    .isSameAs(failure);
            assertThat(failed.exception()).isSameAs(failure);
            assertThat(List.of(stuck.state(), late.state())).containsOnly(State.UNAVAILABLE);
            assertThatThrownBy(failed::get)
                    .isInstanceOf(IllegalStateException.class)
                    .hasCause(failure);
        }
    }

    @Test
    void theFirstSuccessWinsOverFailuresAndEndsTheRest() throws Exception {
        try (var scope = TaskScope.open(Joiner.<String>anySuccessfulResultOrThrow())) {
            scope.fork(() -> hang());
            var failed = scope.fork(() -> fail());
            until(() -> failed.state() == State.FAILED);
            scope.fork(() -> "won");
            assertThat(scope.join()).isEqualTo("won");
        }
    }

    @Test
    void withNoSuccessTheFirstFailureIsTheCause() {
        try (var scope = TaskScope.open(Joiner.anySuccessfulResultOrThrow())) {
            var first = scope.fork(() -> fail());
            until(() -> first.state() == State.FAILED);
            scope.fork(() -> Integer.parseInt("later"));
            assertThatThrownBy(scope::join).cause().isSameAs(failure);
        }
        try (var scope = TaskScope.open(Joiner.anySuccessfulResultOrThrow())) {
            assertThatThrownBy(scope::join).hasCauseInstanceOf(NoSuchElementException.class);
        }
    }

    @Test
    void collectsEveryOutcomeInTheOrderOfTheForks() throws Exception {
        try (var scope = TaskScope.open(Joiner.allOutcomes())) {
            CountDownLatch go = new CountDownLatch(1);
            scope.fork(() -> interruptedBefore(go));
            var failed = scope.fork(() -> fail());
            until(() -> failed.state() == State.FAILED);
            go.countDown();
            assertThat(scope.join().map(Subtask::state)).containsExactly(State.SUCCESS, State.FAILED);
        }
    }

    @Test
    void collectsUntilAnOutcomePassesATest() throws Exception {
        try (var scope = TaskScope.open(Joiner.allUntil(done -> done.get().equals("enough")))) {
            scope.fork(() -> hang());
            scope.fork(() -> "enough");
            assertThat(scope.join().map(Subtask::state)).containsExactly(State.UNAVAILABLE, State.SUCCESS);
        }
    }

    @Test
    void aPolicyOfTheUsersOwnNeedsNoLocksAndHearsNothingOnceItHasDecided() throws Exception {
        class Quorum implements Joiner<Integer, Integer> {
            int votes;

            @Override
            public boolean onComplete(Subtask<? extends Integer> subtask) {
                votes += subtask.get();
                return votes == 300;
            }

            @Override
            public Integer result() {
                return votes;
            }
        }
        Quorum quorum = new Quorum();
        try (var scope = TaskScope.open(quorum)) {
            IntStream.range(0, 1000).forEach(_ -> scope.fork(() -> 1));
            assertThat(scope.join()).isEqualTo(300);
        }
        assertThat(quorum.votes).isEqualTo(300);
    }

    @Test
    void aPolicyThatThrowsFailsTheJoin() {
        try (var scope = TaskScope.open(Joiner.allUntil(done -> done.get() != null))) {
            scope.fork(() -> hang());
            scope.fork(() -> fail());
            assertThatThrownBy(scope::join)
                    .isInstanceOf(FailedException.class)
                    .hasCauseInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void mapKeepsTheOrderAndNullsWhenCallsEndInReverse() throws Exception {
        AtomicInteger turn = new AtomicInteger(3);
        List<String> results = TaskScope.map(List.of(0, 1, 2, 3), item -> {
            until(() -> turn.get() == item);
            turn.decrementAndGet();
            return item == 2 ? null : "#" + item;
        });
        assertThat(results).containsExactly("#0", "#1", null, "#3");
    }

    @Test
    void mapStopsReadingItemsAtAFailure() {
        Iterable<Integer> endless = () -> Stream.iterate(0, i -> i + 1).iterator();
        assertThatThrownBy(() -> TaskScope.map(endless, 4, item -> item == 10 ? fail() : "fine"))
                .cause()
                .isSameAs(failure);
    }

    @Test
    void aForkWaitsWhileTheScopeIsAsWideAsItMayBe() throws Exception {
        Semaphore go = new Semaphore(0);
        AtomicInteger started = new AtomicInteger();
        Call<List<Integer>> call = Call.start(() -> TaskScope.map(List.of(1, 2, 3, 4, 5), 2, item -> {
            started.incrementAndGet();
            go.acquire();
            return item;
        }));

        for (int expected = 2; expected <= 5; expected++) {
            int now = expected;
            until(() -> started.get() >= now);
            call.waitingFor("subtasks");
            assertThat(started).hasValue(now);
            go.release();
        }
        go.release();
        assertThat(call.result()).containsExactly(1, 2, 3, 4, 5);
    }

    @Test
    void childrenAreNamedAfterTheirParent() throws Exception {
        Call<List<String>> call = Call.start(
                Thread.ofVirtual().name("request"),
                () -> TaskScope.map(List.of(1, 2), _ -> {
                    try (var scope = TaskScope.open(
                            Joiner.<String>anySuccessfulResultOrThrow(), config -> config.withName("prices"))) {
                        scope.fork(() -> Thread.currentThread().getName());
                        return scope.join();
                    }
                }));
        assertThat(call.result()).containsExactly("request/1/prices-1", "request/2/prices-1");
    }

    @Test
    void aThreadFactoryMakesTheThreadsOrRefusesAFork() throws Exception {
        try (var scope = TaskScope.open(
                Joiner.awaitAll(),
                config ->
                        config.withThreadFactory(Thread.ofPlatform().name("own").factory()))) {
            var name = scope.fork(() -> Thread.currentThread().getName());
            scope.join();
            assertThat(name.get()).isEqualTo("own");
        }
        try (var scope = TaskScope.open(Joiner.awaitAll(), config -> config.withThreadFactory(_ -> null))) {
            assertThatThrownBy(() -> scope.fork(() -> 1)).isInstanceOf(RejectedExecutionException.class);
        }
    }

    @Test
    void aFailureCarriesTheChildsStackAndTheSiteOfTheFork() {
        try (var scope = TaskScope.open()) {
            IntStream.range(0, 10).forEach(_ -> scope.fork(() -> 1));
            forkAFailure(scope);
            Throwable cause = catchThrowable(scope::join).getCause();

            assertThat(cause.getStackTrace())
                    .anyMatch(frame -> frame.getMethodName().equals("parseInt"));
            assertThat(cause.getSuppressed()).hasSize(1);
            assertThat(cause.getSuppressed()[0].getStackTrace())
                    .anyMatch(frame -> frame.getMethodName().equals("forkAFailure"));
        }
    }

    private static void forkAFailure(TaskScope<Object, Void> scope) {
        scope.fork(() -> Integer.parseInt("x"));
    }

    @Test
    void anExceptionThatManyThrowGainsOneSite() throws Exception {
        try (var scope = TaskScope.open(Joiner.awaitAll())) {
            IntStream.range(0, 50).forEach(_ -> scope.fork(() -> fail()));
            scope.join();
        }
        assertThat(failure.getSuppressed()).hasSize(1);
    }

    @Test
    void onlyTheOwnerMayForkJoinAndClose() throws Exception {
        try (var scope = TaskScope.open()) {
            assertThat(Call.start(() -> scope.fork(() -> 1)).failure()).isInstanceOf(WrongThreadException.class);
            assertThat(Call.start(scope::join).failure()).isInstanceOf(WrongThreadException.class);
            assertThat(Call.start(Executors.callable(scope::close)).failure()).isInstanceOf(WrongThreadException.class);
            scope.join();
        }
    }

    @Test
    void saysWhatWasDoneOutOfOrder() throws Exception {
        var scope = TaskScope.open(Joiner.awaitAll(), config -> config.withName("prices"));
        var subtask = scope.fork(() -> 1);
        assertThatThrownBy(subtask::get).hasMessage("call join before asking a subtask for a result");
        scope.join();
        assertThatThrownBy(scope::join).hasMessage("scope 'prices' was joined already");
        assertThatThrownBy(() -> scope.fork(() -> 2)).hasMessage("scope 'prices' was joined already");
        scope.close();
        scope.close();
        assertThatThrownBy(() -> scope.fork(() -> 2)).hasMessage("scope 'prices' is closed");

        var unjoined = TaskScope.open();
        unjoined.fork(() -> hang());
        assertThatThrownBy(unjoined::close).hasMessage("a scope was closed after a fork with no join");
    }
}
