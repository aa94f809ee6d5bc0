package dev.treadle.internal.base;

import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A body that is arriving from a peer. */
public abstract class IncomingBody extends BulkInputStream {
    private static final int FIRST_BYTES = 8 * 1024;

    /** The declared length, or -1. */
    public abstract long length();

    /** The trailers, or null until the body has been read to its end. */
    public abstract @Nullable HeaderBlock trailers();

    /** The most that may be read into memory. */
    public abstract int maxBytes();

    /** The error for a body of at least {@code size} bytes, which is more than {@link #maxBytes}. */
    public abstract IOException tooLarge(long size);

    /** Called before the array for the whole body is made, or grows, to this size. It can wait, or refuse. */
    public abstract void makeRoom(int size) throws IOException;

    /** How much of a declared length is allocated before it has arrived. */
    protected int trustedBytes() {
        return 0;
    }

    /** Whether the content may be long in coming, so that one who passes it on should send the head ahead. */
    public boolean mayLag() {
        return false;
    }

    /** Reads the whole body. Memory follows what has arrived, since a declared length costs the peer nothing. */
    public final byte[] readWithinLimit() throws IOException {
        long declared = length();
        if (declared > maxBytes()) {
            throw tooLarge(declared);
        }
        int most = declared < 0 ? maxBytes() : (int) declared;
        int first = Math.max(available(), declared < 0 ? FIRST_BYTES : Math.max(FIRST_BYTES, trustedBytes()));
        byte[] bytes = resize(new byte[0], Math.min(most, first));
        int size = 0;
        while (size < most) {
            if (size == bytes.length) {
                bytes = resize(bytes, declared < 0 ? (int) Math.min(most, size * 2L) : step(size, most));
            }
            int count = readSome(bytes, size, bytes.length - size);
            if (count < 0) {
                return Arrays.copyOf(bytes, size);
            }
            size += count;
        }
        if (declared < 0 && read() >= 0) {
            throw tooLarge(size + 1L);
        }
        return bytes;
    }

    /** Steps of four that end exactly at the length copy a third of the body in all, where doubling would copy all of it. */
    private static int step(int size, int length) {
        int next = length;
        while (next / 4 > size + size / 2) {
            next /= 4;
        }
        return next;
    }

    private byte[] resize(byte[] bytes, int size) throws IOException {
        makeRoom(size);
        return Arrays.copyOf(bytes, size);
    }
}
