package dev.treadle.concurrent;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs subtasks on virtual threads of their own, none of which outlives the block that opened the scope. It has the
 * shape of JDK 25's {@code StructuredTaskScope}, needs no preview flag, and gives its children the {@link TaskContext}.
 *
 * {@snippet :
 * try (var scope = TaskScope.open()) {
 *     var user = scope.fork(() -> users.find(id));
 *     var cart = scope.fork(() -> carts.find(id));
 *     scope.join();
 *     return page(user.get(), cart.get());
 * }
 * }
 *
 * <p>Only the thread that opened a scope may fork, join and close. The children are interrupted when the joiner has
 * seen enough, at the timeout, or when the scope is left early. When the work around the scope is cancelled, their
 * {@link Cancellation#current} fires, but they are interrupted only if the owner is.
 *
 * @param <T> the result of a subtask
 * @param <R> the result of {@link #join}
 */
public sealed interface TaskScope<T extends @Nullable Object, R extends @Nullable Object> extends AutoCloseable
        permits OpenScope {

    /** A scope in which every subtask must succeed, and the first failure ends the others. */
    static <T extends @Nullable Object> TaskScope<T, @Nullable Void> open() {
        return TaskScope.<T, @Nullable Void>open(Joiner.awaitAllSuccessfulOrThrow());
    }

    static <T extends @Nullable Object, R extends @Nullable Object> TaskScope<T, R> open(
            Joiner<? super T, ? extends R> joiner) {
        return OpenScope.open(joiner, Configuration.DEFAULT);
    }

    /** Opens a scope with settings, as in {@code open(joiner, config -> config.withTimeout(timeout))}. */
    static <T extends @Nullable Object, R extends @Nullable Object> TaskScope<T, R> open(
            Joiner<? super T, ? extends R> joiner, Function<Configuration, Configuration> settings) {
        return OpenScope.open(joiner, settings.apply(Configuration.DEFAULT));
    }

    /** Applies a function to every item at once, and returns the results in order. The first failure ends the rest. */
    static <I extends @Nullable Object, O extends @Nullable Object> List<O> map(
            Iterable<? extends I> items, Mapper<? super I, ? extends O> function) throws InterruptedException {
        return map(items, Integer.MAX_VALUE, function);
    }

    /** {@link #map(Iterable, Mapper)}, with at most {@code maxConcurrency} calls under way at a time. */
    static <I extends @Nullable Object, O extends @Nullable Object> List<O> map(
            Iterable<? extends I> items, int maxConcurrency, Mapper<? super I, ? extends O> function)
            throws InterruptedException {
        try (TaskScope<O, Stream<Subtask<O>>> scope =
                open(Joiner.<O>allSuccessfulOrThrow(), config -> config.withMaxConcurrency(maxConcurrency))) {
            for (I item : items) {
                scope.<O>fork(() -> function.apply(item));
                if (scope.isCancelled()) {
                    break;
                }
            }
            List<O> results = new ArrayList<>();
            scope.join().forEachOrdered(subtask -> results.add(subtask.get()));
            return results;
        }
    }

    /**
     * Starts a subtask, unless the scope is cancelled. In a scope that is as wide as it may be, this first waits for
     * one to end; an interrupt then cancels the scope, and {@link #join} throws.
     */
    <U extends T> Subtask<U> fork(Callable<? extends U> task);

    /** Starts a subtask whose result is null. */
    <U extends T> Subtask<U> fork(Runnable task);

    /**
     * Waits until every subtask has ended or the joiner has seen enough, and returns the joiner's result.
     *
     * @throws FailedException if the joiner's result is an exception, which is then the cause
     * @throws TimeoutException if the scope's timeout passed before this call could return
     * @throws CancelledException if the work around the scope was cancelled before this call could return
     */
    R join() throws InterruptedException;

    /** Whether the scope has stopped taking subtasks and outcomes. */
    boolean isCancelled();

    /**
     * Cancels the subtasks that are still running, and waits for them to end.
     *
     * @throws IllegalStateException if there was a fork but no join
     */
    @Override
    void close();

    /** A function that may block and throw. */
    @FunctionalInterface
    interface Mapper<I extends @Nullable Object, O extends @Nullable Object> {
        O apply(I item) throws Exception;
    }

    /** The outcome of a fork. The scope's owner can ask for it only after the join. */
    sealed interface Subtask<T extends @Nullable Object> extends Supplier<T> permits ScopeChild {
        /** How far a subtask has come. */
        enum State {
            /** It has not ended, or ended after its scope was cancelled. */
            UNAVAILABLE,
            SUCCESS,
            FAILED
        }

        State state();

        /** The result of one that succeeded. */
        @Override
        T get();

        /** What one that failed threw. Among its suppressed exceptions is one with the place of the fork. */
        Throwable exception();
    }

    /**
     * Decides when a scope is done, and with what. Each scope needs a new one. Unlike the JDK's, its methods are called
     * one at a time, so it needs no locks; they should be quick.
     */
    @FunctionalInterface
    interface Joiner<T extends @Nullable Object, R extends @Nullable Object> {
        /** Called by the owner before a subtask starts. Returns true to cancel the scope. */
        default boolean onFork(Subtask<? extends T> subtask) {
            return false;
        }

        /** Called on a subtask's thread when it ends, unless the scope is cancelled. Returns true to cancel it. */
        default boolean onComplete(Subtask<? extends T> subtask) {
            return false;
        }

        /** What {@link TaskScope#join} returns, or the cause of its {@link FailedException}. */
        R result() throws Throwable;

        /** All must succeed, and the first failure ends the others. The results are read from the subtasks. */
        static <T extends @Nullable Object> Joiner<T, @Nullable Void> awaitAllSuccessfulOrThrow() {
            return new Joiners.FailFast<T, @Nullable Void>(awaitAll());
        }

        /** {@link #awaitAllSuccessfulOrThrow}, giving the subtasks in the order of their forks. */
        static <T extends @Nullable Object> Joiner<T, Stream<Subtask<T>>> allSuccessfulOrThrow() {
            return new Joiners.FailFast<T, Stream<Subtask<T>>>(allOutcomes());
        }

        /** The first success is the result, and ends the others. If all fail, the first failure is the cause. */
        static <T extends @Nullable Object> Joiner<T, T> anySuccessfulResultOrThrow() {
            return new Joiners.FirstSuccess<>();
        }

        /** Waits for all, however they end. */
        static <T extends @Nullable Object> Joiner<T, @Nullable Void> awaitAll() {
            return () -> null;
        }

        /** {@link #awaitAll}, giving the subtasks in the order of their forks. */
        static <T extends @Nullable Object> Joiner<T, Stream<Subtask<T>>> allOutcomes() {
            return allUntil(_ -> false);
        }

        /** {@link #allOutcomes}, but cancels the scope once an outcome passes a test. */
        static <T extends @Nullable Object> Joiner<T, Stream<Subtask<T>>> allUntil(
                Predicate<Subtask<? extends T>> isDone) {
            return new Joiners.Collecting<>(Objects.requireNonNull(isDone));
        }
    }

    /** The settings of a scope. Immutable. */
    final class Configuration {
        static final Configuration DEFAULT = new Configuration(null, null, Clock.NEVER, Integer.MAX_VALUE);

        final @Nullable String name;
        final @Nullable ThreadFactory threads;
        final long timeout;
        final int maxConcurrency;

        private Configuration(
                @Nullable String name, @Nullable ThreadFactory threads, long timeout, int maxConcurrency) {
            this.name = name;
            this.threads = threads;
            this.timeout = timeout;
            this.maxConcurrency = maxConcurrency;
        }

        /** A name for messages and snapshots. Children are named {@code parent/name-1}, or without it {@code parent/1}. */
        public Configuration withName(String scopeName) {
            return new Configuration(Objects.requireNonNull(scopeName), threads, timeout, maxConcurrency);
        }

        /** The time from opening after which the scope is cancelled. It never extends the request's deadline. */
        public Configuration withTimeout(Duration time) {
            return new Configuration(name, threads, Math.max(0, TimeUnit.NANOSECONDS.convert(time)), maxConcurrency);
        }

        /** How many subtasks run at once. By default there is no bound. */
        public Configuration withMaxConcurrency(int width) {
            return new Configuration(name, threads, timeout, Settings.atLeast("maxConcurrency", width, 1));
        }

        /** Makes, and names, the children's threads. */
        public Configuration withThreadFactory(ThreadFactory factory) {
            return new Configuration(name, Objects.requireNonNull(factory), timeout, maxConcurrency);
        }
    }

    /** A subtask failed, with the cause. A router treats it as it would the cause. */
    final class FailedException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        FailedException(Throwable cause) {
            super(cause);
        }
    }

    /** A scope's timeout passed. If it leaves a handler, the client gets a 504. */
    @SuppressWarnings("AvoidCommonTypeNames") // The JDK's scope has the same.
    final class TimeoutException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        TimeoutException(String message) {
            super(message);
        }
    }
}
