package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.Log;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * What a failure becomes when the application has not mapped it. Routers and servers share it.
 *
 * @hidden
 */
public final class ErrorReplies {
    private static final Log LOG = new Log("dev.treadle.http");
    private static final int MAX_CAUSES = 16;

    private ErrorReplies() {}

    /** The reply to a failure. One that is not the client's fault is logged. */
    public static Response replyTo(Request request, Throwable failure) {
        return switch (knownCause(request, failure)) {
            case HttpException e -> e.toResponse();
            case BodyException e -> e.toResponse();
            case null -> {
                log(request, failure);
                yield Response.problem(Status.INTERNAL_SERVER_ERROR);
            }
            default -> Response.problem(Status.SERVICE_UNAVAILABLE, "the request was cancelled");
        };
    }

    /** Whether a request ended because its client left, so that there is nobody to answer and nothing to log. */
    public static boolean isAbandoned(Request request, Throwable failure) {
        return request.cancellation().reason().orElse(null) == Cancellation.Reason.DISCONNECT
                && isCancellation(knownCause(request, failure));
    }

    /** Logs a failure that came too late for a reply, unless it is the client's fault or a cancellation. */
    public static void logLate(Request request, Throwable failure) {
        Throwable known = knownCause(request, failure);
        if (known == null || known instanceof HttpException) {
            log(request, failure);
        }
    }

    private static void log(Request request, Throwable failure) {
        LOG.fault(request + " failed", failure);
    }

    /** The first exception in a chain of causes that has a reply of its own. Libraries and futures wrap them. */
    static @Nullable Throwable knownCause(Request request, Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (cause instanceof HttpException
                    || cause instanceof BodyException
                    || (isCancellation(cause) && request.cancellation().isCancelled())) {
                return cause;
            }
        }
        return null;
    }

    private static boolean isCancellation(@Nullable Throwable cause) {
        // Not the subclasses of InterruptedIOException: those are timeouts.
        return cause instanceof CancellationException
                || cause instanceof InterruptedException
                || cause instanceof ClosedByInterruptException
                || (cause != null && cause.getClass() == InterruptedIOException.class);
    }
}
