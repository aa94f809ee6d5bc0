package dev.treadle.internal.codec.websocket;

/** Input that fails the connection (RFC 6455 §7.1.7). The message is fit to send as the close frame's reason. */
public final class BadFrameException extends Exception {
    public static final int PROTOCOL_ERROR = 1002;
    public static final int INVALID_DATA = 1007;
    public static final int TOO_BIG = 1009;
    public static final int TRY_AGAIN_LATER = 1013;

    private static final long serialVersionUID = 1L;

    private final int closeCode;

    BadFrameException(int closeCode, String message) {
        super(message, null, false, false);
        this.closeCode = closeCode;
    }

    static BadFrameException tooBig(long size, int limit) {
        return new BadFrameException(
                TOO_BIG, "a message of at least " + size + " bytes exceeds " + limit + " bytes (maxMessageBytes)");
    }

    public int closeCode() {
        return closeCode;
    }

    /** Whether a setting of ours refused it, and no rule of the protocol. */
    public boolean isRefusal() {
        return closeCode == TOO_BIG || closeCode == TRY_AGAIN_LATER;
    }
}
