package dev.treadle.concurrent;

import dev.treadle.concurrent.TaskScope.Joiner;
import dev.treadle.concurrent.TaskScope.Subtask;
import dev.treadle.concurrent.TaskScope.Subtask.State;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The built-in policies of a scope. */
final class Joiners {
    private Joiners() {}

    /** A policy that only notes forks, cut short by the first failure. */
    static final class FailFast<T extends @Nullable Object, R extends @Nullable Object> implements Joiner<T, R> {
        private final Joiner<T, R> otherwise;
        private @Nullable Throwable failure;

        FailFast(Joiner<T, R> otherwise) {
            this.otherwise = otherwise;
        }

        @Override
        public boolean onFork(Subtask<? extends T> subtask) {
            return otherwise.onFork(subtask);
        }

        @Override
        public boolean onComplete(Subtask<? extends T> subtask) {
            if (subtask.state() == State.FAILED) {
                failure = subtask.exception();
            }
            return failure != null;
        }

        @Override
        public R result() throws Throwable {
            if (failure != null) {
                throw failure;
            }
            return otherwise.result();
        }
    }

    static final class FirstSuccess<T extends @Nullable Object> implements Joiner<T, T> {
        private @Nullable Subtask<? extends T> best;

        @Override
        public boolean onComplete(Subtask<? extends T> subtask) {
            boolean success = subtask.state() == State.SUCCESS;
            if (success || best == null) {
                best = subtask;
            }
            return success;
        }

        @Override
        public T result() throws Throwable {
            if (best == null) {
                throw new NoSuchElementException("no subtask was forked");
            }
            if (best.state() == State.FAILED) {
                throw best.exception();
            }
            return best.get();
        }
    }

    static final class Collecting<T extends @Nullable Object> implements Joiner<T, Stream<Subtask<T>>> {
        private final Predicate<Subtask<? extends T>> isDone;
        private final List<Subtask<T>> subtasks = new ArrayList<>();

        Collecting(Predicate<Subtask<? extends T>> isDone) {
            this.isDone = isDone;
        }

        @Override
        @SuppressWarnings("unchecked") // A subtask only yields values.
        public boolean onFork(Subtask<? extends T> subtask) {
            subtasks.add((Subtask<T>) subtask);
            return false;
        }

        @Override
        public boolean onComplete(Subtask<? extends T> subtask) {
            return isDone.test(subtask);
        }

        @Override
        public Stream<Subtask<T>> result() {
            return subtasks.stream();
        }
    }
}
