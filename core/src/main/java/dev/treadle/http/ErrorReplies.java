package dev.treadle.http;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.net.SocketException;
import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a failure becomes when the application has not mapped it. Routers and servers share it.
 *
 * @hidden
 */
public final class ErrorReplies {
    private static final Log LOG = new Log("dev.treadle.http");
    private static final int MAX_CAUSES = 16;
    private static final Response BUSY = Response.problem(Status.SERVICE_UNAVAILABLE, "the server is busy");

    /** The failure of a call to another server. */
    public interface Upstream {
        /** What a server that needed the call answers. */
        Status gatewayStatus();
    }

    private ErrorReplies() {}

    /** The reply to a failure. One that is not the client's fault is logged. */
    public static Response replyTo(Request request, Throwable failure) {
        return switch (knownCause(request, failure)) {
            case HttpException e -> e.toResponse();
            case BodyException e -> e.toResponse();
            case LimitExceededException e -> {
                warn(request, e.limit(), "refused with 503: " + e.getMessage());
                long seconds = Math.max(1, Math.ceilDiv(e.retryAfter().toMillis(), 1000));
                yield BUSY.withHeader("Retry-After", Long.toString(seconds));
            }
            case TaskScope.TimeoutException e -> {
                warn(request, "scope timeout", "failed with 504: " + e.getMessage());
                yield Response.problem(Status.GATEWAY_TIMEOUT, "the request took too long");
            }
            case null -> {
                log(request, failure);
                yield Response.problem(
                        findCause(failure, Upstream.class::isInstance) instanceof Upstream call
                                ? call.gatewayStatus()
                                : Status.INTERNAL_SERVER_ERROR);
            }
            default ->
                request.isOverdue() || reason(request) == Reason.DEADLINE
                        ? overdue(request)
                        : Response.problem(Status.SERVICE_UNAVAILABLE, "the request was cancelled");
        };
    }

    /** The reply to a request whose deadline has passed. */
    public static Response overdue(Request request) {
        return Response.problem(Status.GATEWAY_TIMEOUT, "the request " + missedDeadline(request));
    }

    static void logOverdue(Request request) {
        warn(request, "deadline", missedDeadline(request));
    }

    private static String missedDeadline(Request request) {
        Lifecycle exchange = request.lifecycle();
        long nanos = exchange == null ? Clock.NEVER : exchange.deadlineNanos();
        return "did not finish in " + (nanos == Clock.NEVER ? "time" : Clock.describe(nanos)) + " (deadline)";
    }

    /** Whether a request ended because its client left, so that there is nobody to answer and nothing to log. */
    public static boolean isAbandoned(Request request, Throwable failure) {
        return reason(request) == Reason.DISCONNECT
                && !request.isOverdue()
                && isCancellation(knownCause(request, failure));
    }

    /** Whether a failure, wrapped or not, says only that its request is cancelled. */
    public static boolean isCancelled(Request request, Throwable failure) {
        return isCancellation(knownCause(request, failure));
    }

    private static @Nullable Reason reason(Request request) {
        return request.cancellation().reason().orElse(null);
    }

    /** Logs a failure that came too late for a reply, unless it is the client's fault or a cancellation. */
    public static void logLate(Request request, Throwable failure) {
        Throwable known = knownCause(request, failure);
        if (known instanceof LimitExceededException e) {
            warn(request, e.limit(), "failed after its reply began: " + e.getMessage());
        } else if (known instanceof TaskScope.TimeoutException) {
            warn(request, "scope timeout", "failed after its reply began: " + known.getMessage());
        } else if (!(known instanceof BodyException) && !isCancellation(known)) {
            log(request, failure);
        }
    }

    /** {@link #logLate} for a failure that a protocol reports in its own way. The completion hooks still see it. */
    public static void absorb(Request request, Throwable failure) {
        Lifecycle exchange = request.lifecycle();
        if (exchange != null) {
            exchange.noteFailure(failure);
        }
        logLate(request, failure);
    }

    private static void log(Request request, Throwable failure) {
        LOG.fault(request + " failed" + idOf(request), failure);
    }

    private static String idOf(Request request) {
        return request.id().equals(Request.NO_ID) ? "" : " (request " + request.id() + ")";
    }

    private static void warn(Request request, String kind, String problem) {
        LOG.repeated(Level.WARNING, kind, request + " " + problem + idOf(request), null);
    }

    /** The first exception in a chain of causes that has a reply of its own. Libraries and futures wrap them. */
    static @Nullable Throwable knownCause(Request request, Throwable failure) {
        return findCause(
                failure,
                cause -> cause instanceof HttpException
                        || cause instanceof BodyException
                        || cause instanceof LimitExceededException
                        || cause instanceof TaskScope.TimeoutException
                        || (isCancellation(cause) && (request.cancellation().isCancelled() || request.isOverdue())));
    }

    private static @Nullable Throwable findCause(Throwable failure, Predicate<Throwable> test) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (test.test(cause)) {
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
                || (cause instanceof SocketException && "Closed by interrupt".equals(cause.getMessage()))
                || (cause != null && cause.getClass() == InterruptedIOException.class);
    }
}
