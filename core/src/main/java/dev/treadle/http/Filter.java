package dev.treadle.http;

import dev.treadle.concurrent.Limit;
import java.util.Objects;

/** Runs around a handler: it can change the request, change the reply, or answer in the handler's place. */
@FunctionalInterface
public interface Filter {
    /**
     * On a server, a failure inside {@code next} comes back as its error reply, with the cause in {@link
     * Response#failure()}; on a client it is thrown. A streamed body has not run yet when this returns: see {@link Response#aroundBody} and {@link Request#onComplete}.
     */
    Response filter(Request request, Handler next) throws Exception;

    /** How this filter wants a request to be run, as in {@link Handler#options}. A client does not ask. */
    default RouteOptions options(Request request) {
        return RouteOptions.NONE;
    }

    /**
     * Puts this filter in front of a handler: one route's, or a router, whose requests it can rewrite before they are
     * matched.
     */
    default Handler around(Handler handler) {
        return FilterChain.Filtered.of(this, Objects.requireNonNull(handler));
    }

    /**
     * Lets a request through under a permit, which lasts until the reply's body has ended and the handler has really
     * returned. A filter further out that tries the request again does so under the same permit. A refusal is a 503. To an
     * adaptive limit, a 5xx or a 429 is a failure.
     */
    static Filter limit(Limit limit) {
        return new LimitFilter(Objects.requireNonNull(limit));
    }

    /**
     * Lets only one version of HTTP through; HTTP/1.0 passes as HTTP/1.1. An HTTP/1.1 client that is refused gets a 505.
     * An HTTP/2 client has its stream reset with {@code HTTP_1_1_REQUIRED}, on which browsers ask again in that.
     */
    static Filter only(Version version) {
        boolean wantsHttp2 = Objects.requireNonNull(version) == Version.HTTP_2;
        return (request, next) -> (request.version() == Version.HTTP_2) == wantsHttp2
                ? next.handle(request)
                : Response.problem(Status.HTTP_VERSION_NOT_SUPPORTED, "this route needs " + version);
    }
}
