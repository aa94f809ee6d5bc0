package dev.treadle.internal.base;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** The character classes of RFC 9110, on raw bytes. */
public final class Ascii {
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long EACH_BYTE = 0x0101010101010101L;
    private static final boolean[] TOKEN = alphanumericOr("!#$%&'*+-.^_`|~");

    private Ascii() {}

    /** A table, indexed by unsigned byte, of letters, digits and {@code others}. */
    public static boolean[] alphanumericOr(String others) {
        boolean[] table = new boolean[256];
        for (int c = 0; c < 128; c++) {
            table[c] = isDigit(c) || isLetter(c) || others.indexOf(c) >= 0;
        }
        return table;
    }

    public static boolean isDigit(int c) {
        return c >= '0' && c <= '9';
    }

    public static boolean isLetter(int c) {
        return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    }

    /** Space or tab: the optional whitespace of RFC 9110 §5.6.3. */
    public static boolean isBlank(int c) {
        return c == ' ' || c == '\t';
    }

    /** RFC 9110 §5.6.2. */
    public static boolean isToken(byte b) {
        return TOKEN[b & 0xff];
    }

    public static boolean isToken(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c >= TOKEN.length || !TOKEN[c]) {
                return false;
            }
        }
        return !text.isEmpty();
    }

    /** Whether a character may stand in a field value (RFC 9110 §5.5). */
    public static boolean isFieldText(int c) {
        return (c >= ' ' && c != 0x7f && c <= 0xff) || c == '\t';
    }

    /** The index of the first byte in the range that may not stand in a field value, or {@code to}. */
    public static int endOfFieldText(byte[] bytes, int from, int to) {
        int i = from;
        // Eight bytes a step: cookies and user agents are most of a browser's request.
        while (i <= to - Long.BYTES) {
            long word = (long) WORD.get(bytes, i);
            long low = word & (0x7f * EACH_BYTE);
            long controls = (~(low + 0x60 * EACH_BYTE) | (low + EACH_BYTE)) & ~word & (EACH_BYTE << 7);
            if (controls == 0) {
                i += Long.BYTES;
                continue;
            }
            i += Long.numberOfTrailingZeros(controls) >>> 3;
            if (bytes[i] != '\t') {
                return i;
            }
            i++;
        }
        while (i < to && isFieldText(bytes[i] & 0xff)) {
            i++;
        }
        return i;
    }

    /** The index of {@code wanted} in the range, or -1. */
    public static int indexOf(byte[] bytes, int from, int to, char wanted) {
        for (int i = from; i < to; i++) {
            if (bytes[i] == wanted) {
                return i;
            }
        }
        return -1;
    }

    public static boolean equalsIgnoreCase(byte[] bytes, int from, int to, String text) {
        if (to - from != text.length()) {
            return false;
        }
        for (int i = 0; i < text.length(); i++) {
            int b = bytes[from + i];
            int difference = b ^ text.charAt(i);
            if (difference != 0 && (difference != 0x20 || !isLetter(b))) {
                return false;
            }
        }
        return true;
    }

    /** Decodes one character per byte, which loses nothing. */
    public static String text(byte[] bytes, int from, int to) {
        return new String(bytes, from, to - from, StandardCharsets.ISO_8859_1);
    }

    public static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }
}
