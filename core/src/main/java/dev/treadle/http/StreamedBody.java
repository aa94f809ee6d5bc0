package dev.treadle.http;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A body that can be produced only once. It can be read again only if that once was into memory. */
abstract sealed class StreamedBody extends Body permits SourceBody, WrittenBody {
    /** The declared length, or -1. */
    final long declared;

    // Both guarded by this.
    private boolean used;
    private boolean closed;

    private volatile byte @Nullable [] kept;

    StreamedBody(long declared) {
        this.declared = declared;
    }

    abstract InputStream open() throws IOException;

    abstract void produce(OutputStream out) throws IOException;

    abstract byte[] readAll() throws IOException;

    abstract void release();

    @Override
    public final OptionalLong length() {
        return declared < 0 ? OptionalLong.empty() : OptionalLong.of(declared);
    }

    @Override
    public final boolean isRepeatable() {
        return kept != null;
    }

    @Override
    public final InputStream stream() throws IOException {
        byte[] bytes = kept;
        if (bytes != null) {
            return new ByteArrayInputStream(bytes);
        }
        use();
        return open();
    }

    @Override
    public final void writeTo(OutputStream out) throws IOException {
        byte[] bytes = kept;
        if (bytes != null) {
            out.write(bytes);
            return;
        }
        use();
        try {
            produce(out);
        } finally {
            close();
        }
    }

    @Override
    public final byte[] bytes() throws IOException {
        byte[] bytes = kept;
        if (bytes == null) {
            use();
            try {
                bytes = readAll();
                if (declared >= 0 && bytes.length != declared) {
                    throw new IOException("body has " + bytes.length + " bytes, but declared " + declared);
                }
                kept = bytes;
            } finally {
                close();
            }
        }
        return bytes;
    }

    static IllegalStateException trailersTooEarly() {
        return new IllegalStateException("trailers follow the body: read it to its end first");
    }

    final synchronized boolean isClosed() {
        return closed;
    }

    private synchronized void use() {
        if (used || closed) {
            throw new IllegalStateException(
                    used ? "a streamed body can be used only once" : "this body was closed when its exchange ended");
        }
        used = true;
    }

    @Override
    public final void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        release();
    }
}
