package dev.treadle.http;

import java.io.IOException;

/**
 * A request's body could not be read, through the client's fault: it is malformed or cut short (400), too slow (408) or
 * too large (413). Let it propagate, wrapped or not, and the client gets that status and this message.
 */
public final class BodyException extends IOException {
    private static final long serialVersionUID = 1L;

    private final int code;
    private final String detail;

    /** {@code detail} is shown to the client. */
    public BodyException(Status status, String detail) {
        super(detail);
        this.code = status.code();
        this.detail = detail;
    }

    public Status status() {
        return Status.of(code);
    }

    /** The problem document that answers it. */
    public Response toResponse() {
        return Response.problem(status(), detail);
    }
}
