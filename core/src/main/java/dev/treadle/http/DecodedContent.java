package dev.treadle.http;

import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.IncomingBody;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** See {@link Body#decoded}. */
final class DecodedContent extends IncomingBody {
    /** For content that is not a peer's, and so has no limit of its own. */
    private static final int USUAL_MAX_BYTES = 64 << 20;

    private static final int SLACK_BYTES = 64 * 1024;

    private final Body body;
    private final InputStream encoded;
    private final Body.Decoder decoder;
    private final @Nullable IncomingBody source;

    /** Held across a read, which a close must not wait for. It guards the fields below. */
    private final ReentrantLock reading = new ReentrantLock();

    private @Nullable InputStream decoded;
    private long total;
    private boolean closed;
    private volatile boolean ended;

    DecodedContent(Body body, InputStream encoded, Body.Decoder decoder) {
        this.body = body;
        this.encoded = encoded;
        this.decoder = decoder;
        this.source = body.source();
    }

    @Override
    protected int readSome(byte[] into, int offset, int length) throws IOException {
        reading.lock();
        try {
            if (closed) {
                throw new IOException("the body is closed");
            }
            if (decoded == null) {
                decoded = decoder.decode(new Bounded());
            }
            int count = total > maxBytes() ? 0 : decoded.read(into, offset, length);
            total += Math.max(0, count);
            if (total > maxBytes()) {
                throw tooLarge(total);
            }
            ended = count < 0;
            return count;
        } finally {
            reading.unlock();
        }
    }

    /** The encoded content, which could otherwise go on for ever and yield nothing. */
    private final class Bounded extends BulkInputStream {
        private long taken;

        @Override
        protected int readSome(byte[] into, int offset, int length) throws IOException {
            int count = encoded.read(into, offset, length);
            taken += Math.max(0, count);
            if (taken > 2L * maxBytes() + SLACK_BYTES) {
                throw tooLarge(taken);
            }
            return count;
        }

        @Override
        public int available() throws IOException {
            return encoded.available();
        }
    }

    @Override
    public long length() {
        return -1;
    }

    @Override
    public @Nullable HeaderBlock trailers() {
        return ended ? body.trailers().block() : null;
    }

    @Override
    public int maxBytes() {
        return source == null ? USUAL_MAX_BYTES : source.maxBytes();
    }

    @Override
    public IOException tooLarge(long size) {
        return source == null
                ? new BodyException(Status.CONTENT_TOO_LARGE, "the decoded body exceeds " + USUAL_MAX_BYTES + " bytes")
                : source.tooLarge(size);
    }

    @Override
    public void makeRoom(int size) throws IOException {
        if (source != null) {
            source.makeRoom(size);
        }
    }

    @Override
    public void close() throws IOException {
        body.close();
        if (reading.tryLock()) {
            try {
                closed = true;
                encoded.close();
                if (decoded != null) {
                    decoded.close();
                }
            } finally {
                reading.unlock();
            }
        }
    }
}
