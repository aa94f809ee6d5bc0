package dev.treadle.websocket;

/** Why a peer closed: RFC 6455 §7.4. Applications may give their own meanings to the codes from 4000 to 4999. */
public record CloseStatus(int code, String reason) {
    public static final int NORMAL = 1000;
    public static final int GOING_AWAY = 1001;
    public static final int PROTOCOL_ERROR = 1002;
    public static final int UNSUPPORTED_DATA = 1003;

    /** The close frame had no code. It cannot be sent. */
    public static final int NO_STATUS = 1005;

    /** The connection ended with no close frame from the peer. It cannot be sent. */
    public static final int ABNORMAL = 1006;

    public static final int INVALID_DATA = 1007;
    public static final int POLICY_VIOLATION = 1008;
    public static final int TOO_BIG = 1009;
    public static final int INTERNAL_ERROR = 1011;
    public static final int TRY_AGAIN_LATER = 1013;
}
