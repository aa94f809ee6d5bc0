package dev.treadle.internal.call;

import dev.treadle.internal.codec.http2.ErrorCode;
import java.io.IOException;

/** The server has reset a call's HTTP/2 stream. */
public final class StreamResetException extends IOException {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;

    public StreamResetException(ErrorCode code) {
        super("the server reset the stream with " + code);
        this.code = code;
    }

    public ErrorCode code() {
        return code;
    }
}
