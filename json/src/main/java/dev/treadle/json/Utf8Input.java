package dev.treadle.json;

import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Passes bytes on until one cannot be part of JSON in UTF-8 (RFC 3629 §4), and then fails, so that the parser knows the
 * place. Jackson by itself decodes overlong forms, and takes text with NULs for UTF-16. A byte order mark is dropped.
 */
final class Utf8Input extends InputStream {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());

    private static final byte MARK_START = (byte) 0xef;

    private final InputStream in;
    private boolean started;
    private boolean broken;

    // How many bytes the current character lacks, and the range of the next.
    private int lacking;
    private int lowest;
    private int highest;

    Utf8Input(InputStream in) {
        this.in = in;
    }

    /** Whether this stream would pass them all on. A last character may be cut short, since no JSON ends in one. */
    static boolean isClean(byte[] bytes) {
        return (bytes.length == 0 || bytes[0] != MARK_START)
                && new Utf8Input(nullInputStream()).validEnd(bytes, 0, bytes.length) == bytes.length;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (!broken) {
            int count = in.read(into, offset, started ? length : Math.min(length, 1));
            if (!started && count > 0) {
                started = true;
                if (into[offset] == MARK_START) {
                    broken = in.read() != 0xbb || in.read() != 0xbf;
                    return read(into, offset, length);
                }
            }
            if (count <= 0) {
                return count;
            }
            int valid = validEnd(into, offset, offset + count) - offset;
            broken = valid < count;
            if (valid > 0) {
                return valid;
            }
        }
        throw new CharConversionException("not UTF-8");
    }

    private int validEnd(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to) {
            if (lacking == 0 && to - at >= Long.BYTES && isPlain((long) WORDS.get(bytes, at))) {
                at += Long.BYTES;
            } else if (accept(bytes[at] & 0xff)) {
                at++;
            } else {
                break;
            }
        }
        return at;
    }

    /** Whether eight bytes are all from 1 to 127, as nearly all of JSON is. */
    private static boolean isPlain(long word) {
        return ((word | (word - 0x0101010101010101L)) & 0x8080808080808080L) == 0;
    }

    private boolean accept(int next) {
        boolean valid;
        if (lacking > 0) {
            valid = next >= lowest && next <= highest;
            lacking--;
        } else {
            valid = next < 0x80 ? next != 0 : next >= 0xc2 && next <= 0xf4;
            lacking = next < 0x80 ? 0 : next < 0xe0 ? 1 : next < 0xf0 ? 2 : 3;
        }
        lowest = next == 0xe0 ? 0xa0 : next == 0xf0 ? 0x90 : 0x80;
        highest = next == 0xed ? 0x9f : next == 0xf4 ? 0x8f : 0xbf;
        return valid;
    }
}
