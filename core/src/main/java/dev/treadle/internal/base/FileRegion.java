package dev.treadle.internal.base;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A part of an open file. Each reply opens its own, because an interrupt closes the channel. */
public record FileRegion(FileChannel channel, long offset, long length) implements Closeable {
    // The JDK reads through a direct buffer as large as the request, and keeps it.
    private static final int MAX_READ_BYTES = 256 * 1024;

    /** Reads at least one byte, starting {@code done} bytes into the region, which is before its end. */
    public int read(long done, byte[] into, int at, int count) throws IOException {
        int wanted = (int) Math.min(Math.min(count, MAX_READ_BYTES), length - done);
        int read = channel.read(ByteBuffer.wrap(into, at, wanted), offset + done);
        if (read < 0) {
            throw shrunk();
        }
        return read;
    }

    /** Reads all of a region that fits an array. */
    public byte[] readAll() throws IOException {
        byte[] bytes = new byte[Math.toIntExact(length)];
        for (int done = 0; done < bytes.length; ) {
            done += read(done, bytes, done, bytes.length - done);
        }
        return bytes;
    }

    /** The error for a file that ends before the region does. */
    public EOFException shrunk() throws IOException {
        return new EOFException("file shrank to " + channel.size() + " bytes; expected " + (offset + length));
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
