package dev.treadle.internal.codec.websocket;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** The layout of a frame: RFC 6455 §5.2. */
public final class Frames {
    public static final int FIN = 0x80;

    /** RSV1, as RFC 7692 §6 uses it. */
    public static final int COMPRESSED = 0x40;

    public static final int CONTINUATION = 0;
    public static final int TEXT = 1;
    public static final int BINARY = 2;
    public static final int CLOSE = 8;
    public static final int PING = 9;
    public static final int PONG = 10;

    public static final int MAX_HEADER_BYTES = 14;
    public static final int MAX_CONTROL_BYTES = 125;

    /** Stands for a close frame with no payload, and is never sent as a number: RFC 6455 §7.4.1. */
    public static final int NO_STATUS = 1005;

    static final int MASKED = 0x80;
    static final int LENGTH_16 = 126;
    static final int LENGTH_64 = 127;

    // Little-endian, so that the key's first byte is its lowest and common processors swap nothing.
    static final VarHandle KEY = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Frames() {}

    /** Writes the header of an unmasked frame, and returns its size. {@code first} is the flags and the opcode. */
    public static int header(byte[] into, int first, int length) {
        into[0] = (byte) first;
        if (length < LENGTH_16) {
            into[1] = (byte) length;
            return 2;
        }
        int size = length <= 0xffff ? 4 : 10;
        into[1] = (byte) (size == 4 ? LENGTH_16 : LENGTH_64);
        for (int i = size - 1, rest = length; i >= 2; i--, rest >>>= 8) {
            into[i] = (byte) rest;
        }
        return size;
    }

    /** A whole frame as a client sends it. */
    public static byte[] masked(int first, byte[] payload, int key) {
        byte[] header = new byte[MAX_HEADER_BYTES];
        int size = header(header, first, payload.length);
        header[1] |= (byte) MASKED;
        KEY.set(header, size, key);
        size += Integer.BYTES;
        byte[] frame = new byte[size + payload.length];
        System.arraycopy(header, 0, frame, 0, size);
        System.arraycopy(payload, 0, frame, size, payload.length);
        mask(frame, size, frame.length, key);
        return frame;
    }

    /** Masks or unmasks in place (§5.3), and returns the key as it applies to the bytes that follow. */
    static int mask(byte[] bytes, int from, int to, int key) {
        long wide = Integer.toUnsignedLong(key) * 0x1_0000_0001L;
        int i = from;
        for (; i <= to - Long.BYTES; i += Long.BYTES) {
            WORD.set(bytes, i, (long) WORD.get(bytes, i) ^ wide);
        }
        int turned = key;
        for (; i < to; i++) {
            bytes[i] ^= (byte) turned;
            turned = Integer.rotateRight(turned, 8);
        }
        return turned;
    }

    /** Whether a code may appear in a close frame: RFC 6455 §7.4, and 1012 to 1014 from IANA's registry. */
    public static boolean isCloseCode(int code) {
        return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999);
    }

    /** The payload of a close frame. A reason that does not fit is cut between two characters. */
    public static byte[] closePayload(int code, String reason) {
        if (code == NO_STATUS) {
            return new byte[0];
        }
        byte[] text = reason.getBytes(StandardCharsets.UTF_8);
        int length = Math.min(text.length, MAX_CONTROL_BYTES - 2);
        while (length < text.length && (text[length] & 0xc0) == 0x80) {
            length--;
        }
        byte[] payload = new byte[2 + length];
        payload[0] = (byte) (code >> 8);
        payload[1] = (byte) code;
        System.arraycopy(text, 0, payload, 2, length);
        return payload;
    }

    public static int closeCode(byte[] payload) {
        return payload.length < 2 ? NO_STATUS : (payload[0] & 0xff) << 8 | (payload[1] & 0xff);
    }

    public static String closeReason(byte[] payload) {
        return payload.length <= 2 ? "" : new String(payload, 2, payload.length - 2, StandardCharsets.UTF_8);
    }
}
