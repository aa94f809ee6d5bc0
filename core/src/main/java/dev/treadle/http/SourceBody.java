package dev.treadle.http;

import dev.treadle.internal.base.FileRegion;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.IncomingBody;
import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A body that is read from a stream: the application's, or a peer's. */
final class SourceBody extends StreamedBody {
    private static final Log LOG = new Log("dev.treadle.http");
    private static final int COPY_BYTES = 32 * 1024;

    private final InputStream in;
    private final @Nullable FileRegion file;

    SourceBody(InputStream in, long declared) {
        super(declared);
        this.in = Objects.requireNonNull(in);
        this.file = null;
    }

    SourceBody(FileRegion file) {
        super(file.length());
        this.in = file.stream();
        this.file = file;
    }

    @Override
    public @Nullable FileRegion openFile() {
        return isRepeatable() ? null : file;
    }

    @Override
    @Nullable
    IncomingBody source() {
        return in instanceof IncomingBody incoming ? incoming : null;
    }

    @Override
    InputStream open() {
        return in;
    }

    @Override
    void produce(OutputStream out) throws IOException {
        byte[] buffer = new byte[declared < 0 ? COPY_BYTES : Math.clamp(declared, 1, COPY_BYTES)];
        long total = 0;
        if (in instanceof IncomingBody incoming && incoming.mayLag() && in.available() == 0) {
            out.flush();
        }
        for (int count; (count = in.read(buffer)) >= 0; ) {
            out.write(buffer, 0, count);
            total += count;
            // What has come so far must not wait for a source that has paused.
            if (total != declared && in.available() == 0) {
                out.flush();
            }
        }
        if (isClosed()) {
            throw new IOException("the body was closed before its end"); // Some streams report that as their end.
        }
    }

    @Override
    byte[] readAll() throws IOException {
        return in instanceof IncomingBody incoming ? incoming.readWithinLimit() : in.readAllBytes();
    }

    @Override
    public Headers trailers() {
        if (!(in instanceof IncomingBody incoming)) {
            return Headers.EMPTY;
        }
        HeaderBlock trailers = incoming.trailers();
        if (trailers == null && declared < 0) {
            throw trailersTooEarly();
        }
        return trailers == null ? Headers.EMPTY : Headers.wrap(trailers);
    }

    @Override
    void release() {
        try {
            in.close();
        } catch (IOException | RuntimeException e) {
            LOG.fault("closing a body's stream failed", e);
        }
    }
}
