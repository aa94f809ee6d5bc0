package dev.treadle.http;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Ends a request with an error reply, from any depth. Unlike other exceptions, its message is shown to the client. */
public class HttpException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int code;
    private final String detail;

    public HttpException(Status status, String detail) {
        this(status, detail, null);
    }

    /** The cause is not shown to the client. */
    public HttpException(Status status, String detail, @Nullable Throwable cause) {
        // It is an answer, not a fault, so it skips the cost of a stack trace.
        super(detail, cause, true, false);
        this.code = Response.checkFinal(status).code();
        this.detail = Objects.requireNonNull(detail);
    }

    public final Status status() {
        return Status.of(code);
    }

    /** The reply: a problem document, unless a subclass has more to say. */
    public Response toResponse() {
        return Response.problem(status(), detail);
    }
}
