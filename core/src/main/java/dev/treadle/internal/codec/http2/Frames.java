package dev.treadle.internal.codec.http2;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteBuilder;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The numbers of RFC 9113 §4 and §6, and the encoding of each frame. */
public final class Frames {
    public static final String PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
    public static final int HEADER_BYTES = 9;

    /** The payload that every peer must take. Larger frames would save 9 bytes in 16,384, so none is asked for or sent. */
    public static final int MAX_PAYLOAD_BYTES = 16_384;

    public static final int DEFAULT_WINDOW = 65_535;
    public static final int MAX_STREAM_ID = Integer.MAX_VALUE;

    public static final int HEADER_TABLE_SIZE = 1;
    public static final int ENABLE_PUSH = 2;
    public static final int MAX_CONCURRENT_STREAMS = 3;
    public static final int INITIAL_WINDOW_SIZE = 4;
    public static final int MAX_FRAME_SIZE = 5;
    public static final int MAX_HEADER_LIST_SIZE = 6;
    public static final int ENABLE_CONNECT_PROTOCOL = 8;

    static final int DATA = 0;
    static final int HEADERS = 1;
    static final int PRIORITY = 2;
    static final int RST_STREAM = 3;
    static final int SETTINGS = 4;
    static final int PUSH_PROMISE = 5;
    static final int PING = 6;
    static final int GOAWAY = 7;
    static final int WINDOW_UPDATE = 8;
    static final int CONTINUATION = 9;

    static final int END_STREAM = 0x01;
    static final int ACK = 0x01;
    static final int END_HEADERS = 0x04;
    static final int PADDED = 0x08;
    static final int HAS_PRIORITY = 0x20;

    static final int SETTING_BYTES = 6;

    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private Frames() {}

    static int intAt(byte[] bytes, int at) {
        return (int) INT.get(bytes, at);
    }

    private static void appendInt(ByteBuilder out, int value) {
        int at = out.extend(4);
        INT.set(out.array(), at, value);
    }

    private static void header(byte[] into, int at, int length, int type, int flags, int stream) {
        INT.set(into, at, length << 8 | type);
        into[at + 4] = (byte) flags;
        INT.set(into, at + 5, stream);
    }

    private static void header(ByteBuilder out, int length, int type, int flags, int stream) {
        int at = out.extend(HEADER_BYTES);
        header(out.array(), at, length, type, flags, stream);
    }

    /** The header of a DATA frame, whose payload the caller adds. */
    public static void dataHeader(ByteBuilder out, int stream, int length, boolean endStream) {
        header(out, length, DATA, endStream ? END_STREAM : 0, stream);
    }

    /** Leaves room for a HEADERS frame's header. The caller appends a field block, and passes the result to the end. */
    public static int beginHeaders(ByteBuilder out) {
        return out.extend(HEADER_BYTES);
    }

    /** Frames the block that follows {@code start}, with CONTINUATION frames if it needs them. */
    public static void endHeaders(ByteBuilder out, int start, int stream, boolean endStream) {
        int length = out.length() - start - HEADER_BYTES;
        int first = Math.min(length, MAX_PAYLOAD_BYTES);
        int flags = (endStream ? END_STREAM : 0) | (first == length ? END_HEADERS : 0);
        header(out.array(), start, first, HEADERS, flags, stream);
        if (first < length) {
            byte[] rest = Arrays.copyOfRange(out.array(), out.length() - length + first, out.length());
            out.truncate(out.length() - rest.length);
            for (int at = 0; at < rest.length; at += MAX_PAYLOAD_BYTES) {
                int count = Math.min(rest.length - at, MAX_PAYLOAD_BYTES);
                header(out, count, CONTINUATION, at + count == rest.length ? END_HEADERS : 0, stream);
                out.append(rest, at, count);
            }
        }
    }

    public static void reset(ByteBuilder out, int stream, ErrorCode code) {
        header(out, 4, RST_STREAM, 0, stream);
        appendInt(out, code.number());
    }

    /** Takes each setting's identifier and then its value. */
    public static void settings(ByteBuilder out, int... pairs) {
        header(out, pairs.length / 2 * SETTING_BYTES, SETTINGS, 0, 0);
        for (int i = 0; i < pairs.length; i += 2) {
            out.append(pairs[i] >>> 8);
            out.append(pairs[i]);
            appendInt(out, pairs[i + 1]);
        }
    }

    public static void settingsAck(ByteBuilder out) {
        header(out, 0, SETTINGS, ACK, 0);
    }

    public static void ping(ByteBuilder out, long payload, boolean ack) {
        header(out, 8, PING, ack ? ACK : 0, 0);
        appendInt(out, (int) (payload >>> 32));
        appendInt(out, (int) payload);
    }

    public static void goAway(ByteBuilder out, int lastStream, ErrorCode code, String detail) {
        header(out, 8 + detail.length(), GOAWAY, 0, 0);
        appendInt(out, lastStream);
        appendInt(out, code.number());
        out.append(Ascii.bytes(detail));
    }

    public static void windowUpdate(ByteBuilder out, int stream, int increment) {
        header(out, 4, WINDOW_UPDATE, 0, stream);
        appendInt(out, increment);
    }
}
