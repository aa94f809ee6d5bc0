package dev.treadle.microprofile;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.Registration;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Results that come later. As with {@code Handler.async}, one is cancelled when the last who waits for it is. */
final class Stages {
    /** How many wait for each stage. Cancelling one that others wait for would fail them too. */
    private static final Map<CompletionStage<?>, Integer> WAITERS = new ConcurrentHashMap<>();

    /** A stage that is cancelled skips its step, and the step that follows this one may be the end of a transaction. */
    private static final class Follower<T extends @Nullable Object> extends CompletableFuture<T> {
        @Override
        public <U> CompletableFuture<U> newIncompleteFuture() {
            return new Follower<>();
        }

        @Override
        public boolean cancel(boolean interrupt) {
            return false;
        }
    }

    private Stages() {}

    /** The stage that a method's result stands for, if any. A {@code Uni} starts now. */
    static @Nullable CompletionStage<?> of(@Nullable Object result) {
        if (result instanceof Uni<?> uni) {
            return uni.subscribeAsCompletionStage();
        }
        return result instanceof CompletionStage<?> stage ? stage : null;
    }

    /** Ends as the stage does, or with a {@link CancelledException} when this thread's work is cancelled. */
    static CompletableFuture<@Nullable Object> follow(CompletionStage<?> stage) {
        CompletableFuture<@Nullable Object> own = new Follower<>();
        WAITERS.merge(stage, 1, Integer::sum);
        var _ = stage.whenComplete((value, failure) -> {
            var _ = failure == null ? own.complete(value) : own.completeExceptionally(failure);
        });
        Cancellation signal = Cancellation.current();
        Registration hook = signal.onCancel(() ->
                own.completeExceptionally(new CancelledException(signal.reason().orElseThrow())));
        var _ = own.whenComplete((_, _) -> {
            hook.close();
            if (WAITERS.computeIfPresent(stage, (_, count) -> count == 1 ? null : count - 1) == null) {
                cancel(stage);
            }
        });
        return own;
    }

    private static void cancel(CompletionStage<?> stage) {
        try {
            if (stage instanceof CompletableFuture<?> future && !future.isDone()) {
                future.cancel(true);
            }
        } catch (UnsupportedOperationException _) {
            // Its maker has handed out a stage that cannot be cancelled.
        }
    }
}
