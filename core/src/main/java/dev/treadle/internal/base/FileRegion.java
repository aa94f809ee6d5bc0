package dev.treadle.internal.base;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;

/** A part of an open file. Each reply opens its own, because an interrupt closes the channel. */
public record FileRegion(FileChannel channel, long offset, long length, Disk disk) implements Closeable {
    // The JDK reads through a direct buffer as large as the request, and keeps it.
    private static final int MAX_READ_BYTES = 256 * 1024;

    public FileRegion(FileChannel channel, long offset, long length) {
        this(channel, offset, length, Disk.HERE);
    }

    /** Has the kernel copy up to {@code count} bytes, and returns how many it did, or -1 if the file has {@link #shrunk}. */
    public long transfer(long done, long count, WritableByteChannel target) throws IOException {
        return disk.call(() -> {
            long sent = channel.transferTo(offset + done, count, target);
            // A file that has shrunk looks the same as a full socket.
            return sent < count && offset + done + sent >= channel.size() ? -1 : sent;
        });
    }

    /** A stream whose close is the file's. */
    public InputStream stream() {
        return new BulkInputStream() {
            private long done;

            @Override
            protected int readSome(byte[] into, int at, int count) throws IOException {
                if (done == length) {
                    return -1;
                }
                int read = FileRegion.this.read(done, into, at, count);
                done += read;
                return read;
            }

            @Override
            public int available() {
                return (int) Math.min(length - done, MAX_READ_BYTES);
            }

            @Override
            public void close() throws IOException {
                channel.close();
            }
        };
    }

    /** Reads at least one byte, starting {@code done} bytes into the region, which is before its end. */
    public int read(long done, byte[] into, int at, int count) throws IOException {
        int wanted = (int) Math.min(Math.min(count, MAX_READ_BYTES), length - done);
        int read = disk.call(() -> channel.read(ByteBuffer.wrap(into, at, wanted), offset + done));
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
