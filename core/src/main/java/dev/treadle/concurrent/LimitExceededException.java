package dev.treadle.concurrent;

import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;

/**
 * Work was refused because a bound is reached. Let it propagate, wrapped or not, and the client gets a 503 with
 * {@code Retry-After}. The message goes to the log, not to the client.
 */
public final class LimitExceededException extends RejectedExecutionException {
    private static final long serialVersionUID = 1L;

    private final String limit;
    private final Duration retryAfter;

    /** {@code problem} follows the name in the message. */
    public LimitExceededException(String limit, String problem, Duration retryAfter) {
        super("limit '" + limit + "' " + problem);
        this.limit = limit;
        this.retryAfter = retryAfter;
    }

    /** The name of the limit. */
    public String limit() {
        return limit;
    }

    /** About how long until what is queued now has left the queue. */
    public Duration retryAfter() {
        return retryAfter;
    }

    /** A refusal must be cheap, since it comes when there is least to spare. The name says where it happened. */
    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }
}
