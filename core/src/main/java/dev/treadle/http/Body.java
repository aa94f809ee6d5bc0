package dev.treadle.http;

import dev.treadle.internal.base.FileRegion;
import dev.treadle.internal.base.IncomingBody;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.Flow;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The content of a request or a reply.
 *
 * <p>A body made of bytes, text or a file can be used any number of times. Every other body is <em>streamed</em>: it
 * can be used once, and is closed when its exchange ends, whether it was sent or not. {@link #bytes()} and
 * {@link #text()} keep what they read, so after either of them any body can be read again.
 */
public abstract sealed class Body implements Closeable permits BytesBody, FileBody, StreamedBody {
    /** Puts a stream in front of another. */
    @FunctionalInterface
    public interface Decoder {
        /** It runs at the first read. The result is closed with the body. */
        InputStream decode(InputStream in) throws IOException;
    }

    /** Produces a body by writing it. */
    @FunctionalInterface
    public interface Writer {
        /**
         * Only a normal return ends the body: closing {@code out} does not, and throwing aborts it, so that a part
         * never passes for the whole. Small writes are gathered until {@code out.flush()}. A write waits while the peer
         * is not reading, and throws once it has gone.
         */
        void writeTo(OutputStream out) throws Exception;
    }

    Body() {}

    public static Body empty() {
        return BytesBody.EMPTY;
    }

    /** The array is not copied, and must not be changed afterwards. */
    public static Body of(byte[] bytes) {
        return new BytesBody(Objects.requireNonNull(bytes));
    }

    /** The text in UTF-8. */
    public static Body of(String text) {
        return new BytesBody(text.getBytes(StandardCharsets.UTF_8));
    }

    /**
     * A file, which goes from the page cache to the socket with no copy. It is opened each time it is used.
     *
     * @throws java.nio.file.NoSuchFileException if there is no regular file at that path now
     */
    public static Body of(Path file) throws IOException {
        return FileBody.whole(file);
    }

    /** A part of a file. */
    public static Body of(Path file, long offset, long length) throws IOException {
        return FileBody.part(file, offset, length);
    }

    /** What a stream yields. The body closes it, early if the request is cancelled, which ends a read that waits. */
    public static Body of(InputStream in) {
        return new SourceBody(in, -1);
    }

    /** A stream that yields exactly {@code length} bytes; any other number aborts the message. */
    public static Body of(InputStream in, long length) {
        return new SourceBody(in, checkLength(length));
    }

    /**
     * What a publisher emits. It is subscribed to when the body is first read, asked for a few buffers at a time, and
     * cancelled if the body is closed early. It is called on virtual threads, where it may block. A buffer must not be
     * changed once it is emitted.
     */
    public static Body of(Flow.Publisher<? extends ByteBuffer> publisher) {
        return of(new BodySubscriber(publisher));
    }

    /** A publisher that emits exactly {@code length} bytes; any other number aborts the message. */
    public static Body of(Flow.Publisher<? extends ByteBuffer> publisher, long length) {
        return of(new BodySubscriber(publisher), length);
    }

    /** What a lambda writes. It runs on the request's thread after the filters return, and not at all for HEAD. */
    public static Body streaming(Writer writer) {
        return new WrittenBody(writer, -1);
    }

    /** A lambda that writes exactly {@code length} bytes; any other number aborts the message. */
    public static Body streaming(long length, Writer writer) {
        return new WrittenBody(writer, checkLength(length));
    }

    /**
     * A body that is arriving from a peer.
     *
     * @hidden
     */
    public static Body incoming(IncomingBody source) {
        return new SourceBody(source, source.length());
    }

    /**
     * A file that is open already, and is closed with the body.
     *
     * @hidden
     */
    public static Body opened(FileRegion file) {
        return new SourceBody(file);
    }

    /**
     * What a lambda makes of other bodies. They are closed with it, and the trailers of the last are its own.
     *
     * @param length -1 if it is not known
     * @hidden
     */
    public static Body madeOf(List<Body> sources, long length, Writer writer) {
        return new WrittenBody(writer, length, sources.getLast()::trailers, () -> sources.forEach(Body::close));
    }

    private static long checkLength(long length) {
        if (length < 0) {
            throw new IllegalArgumentException("body length " + length + " is negative");
        }
        return length;
    }

    /** The number of bytes, if it is known without reading them. */
    public abstract OptionalLong length();

    /** Whether it can be used again, as a retry or a redirect needs. */
    public boolean isRepeatable() {
        return true;
    }

    /** The content as a stream, with no limit on its size. */
    public abstract InputStream stream() throws IOException;

    /**
     * The content as buffers that the subscriber may keep, emitted on a virtual thread as they are asked for. Each
     * subscription is one use of the body, and cancelling it closes a streamed one.
     */
    public final Flow.Publisher<ByteBuffer> publisher() {
        return BodySubscription.publisherOf(this);
    }

    /** Copies the content to a stream, which stays open. */
    public abstract void writeTo(OutputStream out) throws IOException;

    /**
     * Reads all of the content into memory. The array is shared with later callers, and must not be changed.
     *
     * @throws IOException if a reply's body is broken, too slow, or larger than the client's {@code maxBodyBytes}
     * @throws BodyException if a request's body is broken, too slow, or larger than the server's {@code maxBodyBytes}
     * @throws dev.treadle.concurrent.LimitExceededException if the server's {@code maxBufferedBytes} leaves no room
     */
    public abstract byte[] bytes() throws IOException;

    /** {@link #bytes()} as UTF-8. */
    public final String text() throws IOException {
        return text(StandardCharsets.UTF_8);
    }

    public final String text(Charset charset) throws IOException {
        return new String(bytes(), charset);
    }

    /**
     * The fields that followed the content.
     *
     * @throws IllegalStateException if a body that may have some has not been read to its end
     */
    public Headers trailers() {
        return Headers.EMPTY;
    }

    /**
     * This content through a decoder, such as {@code GZIPInputStream::new}. The limit on reading a peer's body into memory
     * then bounds what comes out, even as a stream, since a few bytes can stand for very many. What goes in
     * may be twice that and 64 KiB, since very many can stand for none.
     */
    public final Body decoded(Decoder decoder) throws IOException {
        return incoming(new DecodedContent(this, stream(), Objects.requireNonNull(decoder)));
    }

    /** The peer's content that this reads, if it does. */
    @Nullable
    IncomingBody source() {
        return null;
    }

    /** This content, followed by trailers that are asked for once it is written. HTTP/1.0 cannot carry them. */
    public final Body withTrailers(Supplier<Headers> trailers) {
        return WrittenBody.trailed(this, Objects.requireNonNull(trailers));
    }

    /**
     * Content and trailers that have been read into memory.
     *
     * @hidden
     */
    public static Body received(byte[] content, Headers trailers) throws IOException {
        if (trailers.isEmpty()) {
            return of(content);
        }
        Body body = of(content).withTrailers(() -> trailers);
        body.bytes(); // Read once, it can be read again, and its trailers are ready.
        return body;
    }

    /** Frees what a streamed body holds. It does nothing to any other, or a second time. */
    @Override
    public void close() {}

    /**
     * The content, if it is in memory and no trailers follow it.
     *
     * @hidden
     */
    public byte @Nullable [] array() {
        return null;
    }

    /**
     * Opens the content, if it is a file.
     *
     * @hidden
     */
    public @Nullable FileRegion openFile() throws IOException {
        return null;
    }
}
