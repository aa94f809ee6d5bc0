package dev.treadle.http;

import dev.treadle.concurrent.Registration;
import java.time.Duration;

/**
 * Sees every exchange of a server from its head to its end, those that no filter sees included, such as a refusal for
 * overload. It cannot change them. Access logs, metrics and tracing attach here. A request whose head was refused has no
 * headers, and {@code -} for its target and for a method that could not be read.
 *
 * {@snippet :
 * Server.builder().observer(request -> {
 *     MDC.put("requestId", request.id());
 *     return outcome -> MDC.clear();
 * });
 * }
 */
@FunctionalInterface
public interface Observer {
    /** Runs on the request's own thread, before the request is admitted, so it must not wait. A failure is only logged. */
    Observation begin(Request request);

    /** Runs as a server starts. The result is closed at the end of its stop, after the last exchange, last observer first. */
    default Registration start() {
        return () -> {};
    }

    /** The rest of one exchange. */
    @FunctionalInterface
    interface Observation {
        /** Runs once, on the thread that began it, after the request's own completion hooks. */
        void end(Outcome outcome);
    }

    /**
     * How an exchange ended.
     *
     * @param request as its innermost filter or handler had it, with its route
     * @param headers those of the reply
     */
    record Outcome(Request request, Completion completion, Headers headers, Headers trailers, Duration duration) {}
}
