package dev.treadle.http;

import java.util.List;
import java.util.Map;

/** Runs around a handler: it can change the request, change the reply, or answer in the handler's place. */
@FunctionalInterface
public interface Filter {
    /**
     * A failure inside {@code next} comes back as its error reply, with the cause in {@link Response#failure()}. A
     * streamed body has not run yet when this returns: see {@link Response#aroundBody} and {@link Request#onComplete}.
     */
    Response filter(Request request, Handler next) throws Exception;

    /** Puts this filter in front of a handler. In front of a router, it can rewrite a request before it is matched. */
    default Handler around(Handler handler) {
        Handler chain = new FilterChain(null, List.of(this), Map.of()).around(handler);
        return request -> LocalCall.handle(request, chain);
    }
}
