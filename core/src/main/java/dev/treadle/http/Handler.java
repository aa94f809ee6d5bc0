package dev.treadle.http;

import java.util.Objects;
import java.util.concurrent.CompletionStage;

/** Answers a request. It runs on a virtual thread of its own unless told otherwise, and may block. */
@FunctionalInterface
public interface Handler {
    /**
     * Returns the reply. An {@link HttpException} becomes the reply it describes. Anything else that is thrown is
     * logged, and becomes a 500 that says nothing about it.
     */
    Response handle(Request request) throws Exception;

    /**
     * How this handler wants a request to be run. A server asks before it admits the request, so it must be quick. A
     * class that wraps another handler should pass the question on.
     */
    default RouteOptions options(Request request) {
        return RouteOptions.NONE;
    }

    /** Answers a request later. */
    @FunctionalInterface
    interface Async {
        CompletionStage<Response> handle(Request request) throws Exception;
    }

    /**
     * A handler for reactive code. Only the function runs on the route's pool or executor; the filters and the wait stay
     * on the request's virtual thread, so they see the real reply and hold no other thread. If the request is cancelled,
     * so is a {@code CompletableFuture} that no other request waits for yet: return a {@code copy()} of one that is cached.
     */
    static Handler async(Async function) {
        return new AsyncHandler(Objects.requireNonNull(function));
    }
}
