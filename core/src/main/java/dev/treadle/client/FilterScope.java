package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.Body;
import dev.treadle.http.Completion;
import dev.treadle.http.RequestContext;
import dev.treadle.http.Response;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The exchange as one filter of a client sees it, which ends with the reply that this filter returns. So what it holds
 * for one try is free again before a filter further out makes the next.
 */
final class FilterScope implements RequestContext {
    private final Cancellation cancellation;

    // Guarded by this.
    private List<Consumer<Completion>> hooks = new ArrayList<>(0);
    private @Nullable Completion completion;

    FilterScope(Cancellation cancellation) {
        this.cancellation = cancellation;
    }

    @Override
    public Cancellation cancellation() {
        return cancellation;
    }

    @Override
    public void onComplete(Consumer<Completion> hook) {
        Objects.requireNonNull(hook);
        Completion known;
        synchronized (this) {
            known = completion;
            if (known == null) {
                hooks.add(hook);
                return;
            }
        }
        run(hook, known);
    }

    Response endWith(Call call, Response response) throws IOException {
        Body body = response.body();
        if (body.isRepeatable() || !hasHooks()) {
            complete(
                    new Completion(Optional.of(response.status()), body.length().orElse(0), Optional.empty()));
            return response;
        }
        Body watched = OpenBody.watched(
                call,
                body,
                (bytes, failure) ->
                        complete(new Completion(Optional.of(response.status()), bytes, Optional.ofNullable(failure))));
        call.hold(watched);
        return response.withBody(watched);
    }

    void fail(Throwable failure) {
        complete(new Completion(Optional.empty(), 0, Optional.of(failure)));
    }

    private synchronized boolean hasHooks() {
        return !hooks.isEmpty();
    }

    private void complete(Completion end) {
        List<Consumer<Completion>> taken;
        synchronized (this) {
            completion = completion == null ? end : completion;
            taken = hooks;
            hooks = List.of();
        }
        taken.reversed().forEach(hook -> run(hook, end));
    }

    private static void run(Consumer<Completion> hook, Completion end) {
        try {
            Cancellation.<@Nullable Void, RuntimeException>shield(() -> {
                hook.accept(end);
                return null;
            });
        } catch (Throwable e) {
            Journey.LOG.fault("an onComplete hook failed", e);
        }
    }
}
