package dev.treadle.http;

import dev.treadle.internal.base.BulkOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A body that a lambda writes. */
final class WrittenBody extends StreamedBody {
    private final Writer writer;
    private final Supplier<Headers> trailers;
    private final Runnable onClose;
    private volatile @Nullable BodyPipe pipe;

    WrittenBody(Writer writer, long declared) {
        this(writer, declared, () -> Headers.EMPTY, () -> {});
    }

    /** {@code onClose} can run more than once. */
    WrittenBody(Writer writer, long declared, Supplier<Headers> trailers, Runnable onClose) {
        super(declared);
        this.writer = Objects.requireNonNull(writer);
        this.trailers = trailers;
        this.onClose = onClose;
    }

    /** See {@link Body#withTrailers}. */
    static Body trailed(Body content, Supplier<Headers> trailers) {
        AtomicBoolean written = new AtomicBoolean();
        Writer writer = out -> {
            content.writeTo(out);
            written.set(true);
        };
        Supplier<Headers> afterContent = () -> {
            if (!written.get()) {
                throw trailersTooEarly();
            }
            return trailers.get();
        };
        return new WrittenBody(writer, -1, afterContent, content::close);
    }

    @Override
    InputStream open() {
        BodyPipe opened = BodyPipe.start(this::produce, onClose);
        pipe = opened;
        return opened;
    }

    @Override
    void produce(OutputStream out) throws IOException {
        try {
            writer.writeTo(out instanceof BulkOutputStream ? out : keptOpen(out));
        } catch (IOException | RuntimeException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while writing a body");
        } catch (Exception e) {
            throw new IOException("the body's writer failed", e);
        }
    }

    /** The stream is the caller's, so a writer that closes it must not reach it. */
    private static OutputStream keptOpen(OutputStream out) {
        return new BulkOutputStream() {
            @Override
            protected void writeSome(byte[] bytes, int offset, int length) throws IOException {
                out.write(bytes, offset, length);
            }

            @Override
            public void flush() throws IOException {
                out.flush();
            }
        };
    }

    @Override
    byte[] readAll() throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        produce(out);
        return out.toByteArray();
    }

    @Override
    public Headers trailers() {
        return trailers.get();
    }

    @Override
    void release() {
        BodyPipe opened = pipe;
        if (opened != null) {
            opened.close();
        }
        onClose.run();
    }
}
