package dev.treadle.internal.codec.http1;

import java.io.IOException;

/** A message that cannot be accepted, after which the connection is useless. The text is safe to show to the peer. */
public final class BadMessageException extends IOException {
    private static final long serialVersionUID = 1L;

    private final int status;
    private final String detail;

    public BadMessageException(String detail) {
        this(400, detail);
    }

    public BadMessageException(int status, String detail) {
        super(detail);
        this.status = status;
        this.detail = detail;
    }

    /** What a server answers with. */
    public int status() {
        return status;
    }

    public String detail() {
        return detail;
    }
}
