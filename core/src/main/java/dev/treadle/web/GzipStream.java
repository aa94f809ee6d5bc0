package dev.treadle.web;

import dev.treadle.internal.base.BulkOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.zip.CRC32;
import java.util.zip.Deflater;
import org.jspecify.annotations.Nullable;

/**
 * Writes gzip (RFC 1952). Unlike the JDK's stream it takes a level, reuses zlib's state, and does not end the content when
 * it is closed, so content that has failed never passes for whole. The monitor guards it.
 */
final class GzipStream extends BulkOutputStream {
    private static final byte[] HEADER = {0x1f, (byte) 0x8b, Deflater.DEFLATED, 0, 0, 0, 0, 0, 0, (byte) 0xff};
    private static final int BUFFER_BYTES = 16 * 1024;

    /** Setting zlib up costs more than compressing a page does. */
    private static final BlockingQueue<State> SPARE =
            new ArrayBlockingQueue<>(2 * Runtime.getRuntime().availableProcessors());

    private static final class State {
        final Deflater deflater;
        final int level;
        final byte[] buffer = new byte[BUFFER_BYTES];

        State(int level) {
            this.deflater = new Deflater(level, true);
            this.level = level;
        }
    }

    private final OutputStream out;
    private final long declared;
    private final CRC32 checksum = new CRC32();
    private @Nullable State state;
    private boolean failed;
    private int filled = HEADER.length;

    /** {@code declared} is the length that the content must have, or -1. The reply's framing can no longer check it. */
    GzipStream(OutputStream out, int level, long declared) {
        this.out = out;
        this.declared = declared;
        State spare = SPARE.poll();
        if (spare != null && spare.level != level) {
            spare.deflater.end();
            spare = null;
        }
        State taken = spare == null ? new State(level) : spare;
        System.arraycopy(HEADER, 0, taken.buffer, 0, HEADER.length);
        state = taken;
    }

    private State state() throws IOException {
        if (state == null) {
            throw new IOException("the reply has ended");
        }
        return state;
    }

    @Override
    protected synchronized void writeSome(byte[] bytes, int offset, int length) throws IOException {
        Deflater deflater = state().deflater;
        if (declared >= 0 && length > declared - deflater.getBytesRead()) {
            throw wrongLength("at least " + (deflater.getBytesRead() + length));
        }
        checksum.update(bytes, offset, length);
        deflater.setInput(bytes, offset, length);
        while (!deflater.needsInput()) {
            deflate(Deflater.NO_FLUSH);
        }
    }

    private IOException wrongLength(String actual) {
        failed = true;
        return new IOException("the reply's body has " + actual + " bytes, but declared " + declared);
    }

    /** Returns whether that filled the buffer, so that more may follow. */
    private boolean deflate(int mode) throws IOException {
        State own = state();
        filled += own.deflater.deflate(own.buffer, filled, BUFFER_BYTES - filled, mode);
        boolean full = filled == BUFFER_BYTES;
        if (full) {
            drain();
        }
        return full;
    }

    private void drain() throws IOException {
        out.write(state().buffer, 0, filled);
        filled = 0;
    }

    @Override
    public synchronized void flush() throws IOException {
        if (state != null) {
            for (boolean more = true; more; ) {
                more = deflate(Deflater.SYNC_FLUSH);
            }
            drain();
            out.flush();
        }
    }

    /** Ends the content. A second call does nothing. */
    synchronized void finish() throws IOException {
        if (state == null) {
            return;
        }
        Deflater deflater = state.deflater;
        if (failed || (declared >= 0 && deflater.getBytesRead() != declared)) {
            throw wrongLength(failed ? "more than " + declared : Long.toString(deflater.getBytesRead()));
        }
        deflater.finish();
        while (!deflater.finished()) {
            deflate(Deflater.NO_FLUSH);
        }
        drain();
        out.write(ByteBuffer.allocate(8)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt((int) checksum.getValue())
                .putInt((int) deflater.getBytesRead())
                .array());
        close();
    }

    /** What the application writes to, whose close must do nothing. */
    OutputStream lent() {
        return new BulkOutputStream() {
            @Override
            protected void writeSome(byte[] bytes, int offset, int length) throws IOException {
                GzipStream.this.write(bytes, offset, length);
            }

            @Override
            public void flush() throws IOException {
                GzipStream.this.flush();
            }
        };
    }

    @Override
    public synchronized void close() {
        State own = state;
        state = null;
        if (own != null) {
            own.deflater.reset();
            if (!SPARE.offer(own)) {
                own.deflater.end();
            }
        }
    }
}
