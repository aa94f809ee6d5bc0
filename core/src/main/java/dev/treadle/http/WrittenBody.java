package dev.treadle.http;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.Objects;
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

    WrittenBody(Writer writer, long declared, Supplier<Headers> trailers, Runnable onClose) {
        super(declared);
        this.writer = Objects.requireNonNull(writer);
        this.trailers = trailers;
        this.onClose = onClose;
    }

    @Override
    InputStream open() {
        BodyPipe opened = BodyPipe.start(this::produce);
        pipe = opened;
        return opened;
    }

    @Override
    void produce(OutputStream out) throws IOException {
        try {
            writer.writeTo(out);
        } catch (IOException | RuntimeException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while writing a body");
        } catch (Exception e) {
            throw new IOException("the body's writer failed", e);
        }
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
