package dev.treadle.internal.codec.http2;

/** The peer broke the protocol in a way that ends the connection (RFC 9113 §5.4.1). */
public final class Http2Exception extends Exception {
    private static final long serialVersionUID = 1L;

    private final ErrorCode code;
    private final String detail;

    /** {@code detail} goes to the peer and to the log, and has any text of the peer's quoted already. */
    public Http2Exception(ErrorCode code, String detail) {
        super(code + ": " + detail, null, false, false);
        this.code = code;
        this.detail = detail;
    }

    public static Http2Exception protocol(String detail) {
        return new Http2Exception(ErrorCode.PROTOCOL_ERROR, detail);
    }

    static Http2Exception compression(String detail) {
        return new Http2Exception(ErrorCode.COMPRESSION_ERROR, detail);
    }

    public ErrorCode code() {
        return code;
    }

    public String detail() {
        return detail;
    }
}
