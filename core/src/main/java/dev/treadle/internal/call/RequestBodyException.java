package dev.treadle.internal.call;

import java.io.IOException;

/** The request's own body failed, which is no fault of the server's. */
public final class RequestBodyException extends IOException {
    private static final long serialVersionUID = 1L;

    public RequestBodyException(Throwable cause) {
        super("the request's body failed: " + cause, cause);
    }
}
