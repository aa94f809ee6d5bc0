package dev.treadle.internal.base;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Received bytes that are not consumed yet. A byte never changes once it is in the array, so a parsed header block can
 * go on pointing there with no copy. Not thread-safe.
 */
public final class ByteCursor {
    private static final byte[] NONE = {};

    private byte[] bytes = NONE;
    private int position;
    private int limit;

    public byte[] array() {
        return bytes;
    }

    public int position() {
        return position;
    }

    public int limit() {
        return limit;
    }

    public int remaining() {
        return limit - position;
    }

    public void skip(int count) {
        position += count;
    }

    /** Whether what has arrived agrees with a prefix, as far as either goes. */
    public boolean mayStartWith(byte[] prefix) {
        int count = Math.min(remaining(), prefix.length);
        return Arrays.equals(bytes, position, position + count, prefix, 0, count);
    }

    /** A cursor over the same bytes, for looking ahead. It must not be added to. */
    public ByteCursor duplicate() {
        ByteCursor copy = new ByteCursor();
        copy.bytes = bytes;
        copy.position = position;
        copy.limit = limit;
        return copy;
    }

    /** Adds the first {@code count} bytes of an array, which the caller gives up. */
    public void add(byte[] more, int count) {
        int kept = remaining();
        if (kept == 0) {
            bytes = more;
            position = 0;
            limit = count;
            return;
        }
        if (count > bytes.length - limit) {
            // Leaving room for as much again keeps a head that arrives byte by byte linear.
            byte[] larger = new byte[kept + Math.max(kept, count)];
            System.arraycopy(bytes, position, larger, 0, kept);
            bytes = larger;
            position = 0;
            limit = kept;
        }
        System.arraycopy(more, 0, bytes, limit, count);
        limit += count;
    }

    /**
     * Adds the first {@code count} bytes of a buffer over what is consumed. This alone changes bytes in the array, and
     * is for an owner that has nothing pointing there.
     */
    public void overwrite(ByteBuffer source, int count) {
        int kept = remaining();
        byte[] target = kept + count <= bytes.length ? bytes : new byte[kept + count + count / 8];
        System.arraycopy(bytes, position, target, 0, kept);
        source.get(0, target, kept, count);
        bytes = target;
        position = 0;
        limit = kept + count;
    }

    /** Lets go of the array if all of it is consumed. */
    public void trim() {
        if (position == limit) {
            bytes = NONE;
            position = 0;
            limit = 0;
        }
    }
}
