package dev.treadle.internal.http1;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.BulkOutputStream;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Threads;
import dev.treadle.internal.call.Outgoing;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.BodyDecoder;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.codec.http1.MessageEncoder;
import dev.treadle.internal.codec.http1.ResponseParser;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The client's side of one exchange, over blocking streams that it then closes. The reply is read into memory. */
public final class StreamCall {
    private static final HeadLimits LIMITS = new HeadLimits(Integer.MAX_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE);

    private final InputStream in;
    private final OutputStream out;
    private final ByteCursor received = new ByteCursor();
    private final byte[] scratch = new byte[16 * 1024];

    /** A failure of the request's own body, as opposed to a server that would not take all of it. */
    private volatile @Nullable Throwable bodyFailure;

    // Owned by the thread that writes.
    private boolean refused;
    private long sent;

    private StreamCall(InputStream in, OutputStream out) {
        this.in = in;
        this.out = out;
    }

    public static Response send(Request request, InputStream in, OutputStream out) throws IOException {
        StreamCall call = new StreamCall(in, out);
        try (in) {
            // The reply may begin, and fill its buffer, before the request has ended.
            Threads.virtual("treadle-body", () -> call.write(request)).start();
            Response response;
            try {
                response = call.read(request.method());
            } catch (IOException e) {
                call.checkBody();
                throw e;
            }
            call.checkBody();
            return response;
        } catch (BadMessageException e) {
            throw new IOException("the reply is malformed: " + e.detail(), e);
        }
    }

    private void checkBody() throws IOException {
        Throwable failure = bodyFailure;
        if (failure != null) {
            throw new IOException("the request's body failed", failure);
        }
    }

    private void write(Request request) {
        try (Body body = request.body()) {
            long length = body.length().orElse(-1);
            ByteBuilder pending = new ByteBuilder(256);
            Headers headers = request.headers();
            String host = headers.first("Host").orElse("localhost");
            Outgoing outgoing =
                    new Outgoing(request.method(), false, host, host, request.target(), headers.block(), body);
            RequestEncoder.head(pending, outgoing, length, null);
            flush(pending);
            body.writeTo(new BulkOutputStream() {
                @Override
                protected void writeSome(byte[] bytes, int offset, int count) throws IOException {
                    sent += count;
                    if (length >= 0 && sent > length) {
                        throw new IOException("body has at least " + sent + " bytes, but declared " + length);
                    }
                    if (length < 0 && count > 0) {
                        MessageEncoder.chunk(pending, bytes, offset, count);
                    } else {
                        pending.append(bytes, offset, count);
                    }
                    StreamCall.this.flush(pending);
                }
            });
            if (length < 0) {
                MessageEncoder.lastChunk(pending, body.trailers().block());
                flush(pending);
            } else if (sent < length) {
                throw new IOException("body has " + sent + " bytes, but declared " + length);
            }
        } catch (Throwable e) {
            abandon(e);
        }
    }

    private void flush(ByteBuilder pending) throws IOException {
        refused = true;
        out.write(pending.array(), 0, pending.length());
        refused = false;
        pending.discard(pending.length());
    }

    private void abandon(Throwable failure) {
        bodyFailure = refused ? null : failure;
        try {
            out.close();
        } catch (IOException e) {
            failure.addSuppressed(e);
        }
    }

    private Response read(String method) throws IOException, BadMessageException {
        ResponseParser.Head head;
        ResponseParser parser = new ResponseParser(LIMITS);
        while ((head = parser.parseFinal(received, Integer.MAX_VALUE)) == null) {
            receive("head");
        }
        if (head.code() == 101) {
            throw new IOException("the server switched protocols; use the connection's streams for that");
        }
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        HeaderBlock trailers = readBody(head.bodyLength(method), content);
        Body body = Body.received(content.toByteArray(), Headers.wrap(trailers));
        return Response.of(Status.of(head.code()), Headers.wrap(head.headers()), body);
    }

    private HeaderBlock readBody(long length, OutputStream content) throws IOException, BadMessageException {
        if (length == ResponseParser.Head.UNTIL_CLOSE) {
            content.write(received.array(), received.position(), received.remaining());
            in.transferTo(content);
            return HeaderBlock.EMPTY;
        }
        BodyDecoder decoder = new BodyDecoder(length, LIMITS);
        for (int ready; (ready = decoder.next(received)) != BodyDecoder.END; ) {
            if (ready == 0) {
                receive("body");
            } else {
                content.write(received.array(), received.position(), ready);
                decoder.consume(received, ready);
            }
        }
        return Objects.requireNonNull(decoder.trailers());
    }

    private void receive(String part) throws IOException {
        int count = in.read(scratch);
        if (count < 0) {
            throw new EOFException("the server closed the connection before the end of the reply's " + part);
        }
        received.add(Arrays.copyOf(scratch, count), count);
    }
}
