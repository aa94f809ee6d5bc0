package dev.treadle.internal.base;

import java.util.Arrays;

/** A growing array of bytes to encode into. Not thread-safe. */
public final class ByteBuilder {
    private byte[] bytes;
    private int length;

    public ByteBuilder(int capacity) {
        this(new byte[capacity]);
    }

    /** Starts empty, in an array that the caller gives up. */
    public ByteBuilder(byte[] array) {
        bytes = array;
    }

    /** The backing array, valid until the next append. */
    public byte[] array() {
        return bytes;
    }

    public int length() {
        return length;
    }

    /** Drops the first {@code count} bytes. */
    public void discard(int count) {
        length -= count;
        System.arraycopy(bytes, count, bytes, 0, length);
    }

    /** Drops all but the first {@code count} bytes. */
    public void truncate(int count) {
        length = count;
    }

    /** Lengthens the content by {@code count} bytes for the caller to fill, and returns where they start. */
    public int extend(int count) {
        int start = length;
        if (count > bytes.length - start) {
            grow(count);
        }
        length = start + count;
        return start;
    }

    /** Apart from {@link #extend}, so that it stays small enough to inline into every append. */
    private void grow(int count) {
        bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(length, count), bytes.length * 2));
    }

    public void append(int b) {
        int at = extend(1);
        bytes[at] = (byte) b;
    }

    public void append(byte[] source) {
        append(source, 0, source.length);
    }

    public void append(byte[] source, int offset, int count) {
        int at = extend(count);
        System.arraycopy(source, offset, bytes, at, count);
    }

    /** Appends the low byte of each character. */
    @SuppressWarnings("deprecation") // The one String method that copies Latin-1 text with no array in between.
    public void append(String text) {
        int at = extend(text.length());
        text.getBytes(0, text.length(), bytes, at);
    }

    public void appendCrlf() {
        int at = extend(2);
        bytes[at] = '\r';
        bytes[at + 1] = '\n';
    }

    /** Appends a number that is not negative. */
    public void appendDecimal(long number) {
        int digits = 1;
        for (long rest = number; rest >= 10; rest /= 10) {
            digits++;
        }
        int at = extend(digits);
        long rest = number;
        for (int i = at + digits - 1; i >= at; i--, rest /= 10) {
            bytes[i] = (byte) ('0' + rest % 10);
        }
    }
}
