package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Execution;
import dev.treadle.internal.base.Clock;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** See {@link Handler#async}. */
record AsyncHandler(Handler.Async function) implements Handler {
    /** How many requests wait for each stage. Cancelling one that others wait for would fail them too. */
    private static final Map<CompletionStage<Response>, Integer> WAITERS = new ConcurrentHashMap<>();

    @Override
    public RouteOptions options(Request request) {
        return RouteOptions.RETURNS_STAGE;
    }

    @Override
    public Response handle(Request request) throws Exception {
        Lifecycle exchange = request.lifecycle();
        Execution execution = exchange == null ? null : exchange.execution();
        CompletionStage<Response> stage =
                execution == null ? function.handle(request) : execution.call(() -> function.handle(request));
        WAITERS.merge(Objects.requireNonNull(stage, "an async handler returned null"), 1, Integer::sum);
        try {
            return await(stage);
        } finally {
            if (WAITERS.merge(stage, -1, (count, change) -> count + change == 0 ? null : count + change) == null) {
                cancel(stage);
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Neither callback can fail.
    private static Response await(CompletionStage<Response> stage) throws Exception {
        Thread thread = Thread.currentThread();
        CompletableFuture<Response> outcome = new CompletableFuture<>();
        stage.whenComplete((response, failure) -> {
            if (failure != null) {
                outcome.completeExceptionally(failure);
            } else if (!outcome.complete(response) && response != null) {
                response.body().close(); // It came too late.
            }
            LockSupport.unpark(thread);
        });
        Cancellation signal = Cancellation.current();
        while (!outcome.isDone()) {
            if ((signal.isCancelled() || thread.isInterrupted()) && outcome.cancel(false)) {
                signal.throwIfCancelled();
                Thread.interrupted();
                throw new InterruptedException();
            }
            signal.park("a CompletionStage", Clock.NEVER);
        }
        Throwable failure = outcome.handle((_, thrown) -> thrown).join();
        return switch (failure instanceof CompletionException && failure.getCause() != null
                ? failure.getCause()
                : failure) {
            case null -> outcome.join();
            case Exception e -> throw e;
            case Error e -> throw e;
            case Throwable other -> throw new CompletionException(other);
        };
    }

    private static void cancel(CompletionStage<Response> stage) {
        try {
            if (stage instanceof CompletableFuture<?> future && !future.isDone()) {
                future.cancel(true);
            }
        } catch (UnsupportedOperationException _) {
            // Its maker has handed out a stage that cannot be cancelled.
        }
    }
}
