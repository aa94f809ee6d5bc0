package dev.treadle.internal.base;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.function.IntPredicate;

/** RFC 3986 §2.1, strictly: {@code URLDecoder} turns bytes that are not UTF-8 into U+FFFD without a word. */
public final class PercentEncoding {
    private static final boolean[] UNRESERVED = Ascii.alphanumericOr("-._~");

    private PercentEncoding() {}

    /** Escapes each byte that is not visible ASCII. */
    public static String escapeInvisible(byte[] bytes, int from, int to) {
        return escape(bytes, from, to, b -> b > ' ' && b < 0x7f);
    }

    /** Escapes all but the unreserved characters, so that the text has no meaning to a URI. */
    public static String escapeReserved(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return escape(bytes, 0, bytes.length, b -> UNRESERVED[b]);
    }

    private static String escape(byte[] bytes, int from, int to, IntPredicate kept) {
        int plain = from;
        while (plain < to && kept.test(bytes[plain] & 0xff)) {
            plain++;
        }
        if (plain == to) {
            return Ascii.text(bytes, from, to);
        }
        StringBuilder out = new StringBuilder(to - from);
        for (int i = from; i < to; i++) {
            if (kept.test(bytes[i] & 0xff)) {
                out.append((char) bytes[i]);
            } else {
                HexFormat.of().withUpperCase().toHexDigits(out.append('%'), bytes[i]);
            }
        }
        return out.toString();
    }

    /**
     * Decodes ASCII text.
     *
     * @throws IllegalArgumentException with a message that is safe to show to the peer
     */
    public static String decode(String text) {
        return decode(text, StandardCharsets.UTF_8);
    }

    /** {@link #decode(String)} for escapes in another charset. */
    public static String decode(String text, Charset charset) {
        if (text.indexOf('%') < 0) {
            return text;
        }
        ByteBuffer bytes = ByteBuffer.allocate(text.length());
        for (int i = 0; i < text.length(); ) {
            if (text.charAt(i) != '%') {
                bytes.put((byte) text.charAt(i++));
            } else if (i + 2 < text.length()
                    && HexFormat.isHexDigit(text.charAt(i + 1))
                    && HexFormat.isHexDigit(text.charAt(i + 2))) {
                bytes.put((byte) HexFormat.fromHexDigits(text, i + 1, i + 3));
                i += 3;
            } else {
                throw new IllegalArgumentException("has a % that two hex digits do not follow");
            }
        }
        try {
            return charset.newDecoder().decode(bytes.flip()).toString();
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException("is not " + charset, e);
        }
    }
}
