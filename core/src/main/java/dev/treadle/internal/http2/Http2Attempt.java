package dev.treadle.internal.http2;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.call.Attempt;
import dev.treadle.internal.call.Outgoing;
import dev.treadle.internal.call.ReplyHead;
import dev.treadle.internal.call.StreamResetException;
import dev.treadle.internal.call.Terms;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.HpackEncoder;
import dev.treadle.internal.net.Intake;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A request and its reply on one stream. */
final class Http2Attempt extends Attempt {
    private static final byte[] NOTHING = {};

    private final ClientSession session;

    /** Set before any other thread has the attempt. */
    private @Nullable ClientStream stream;

    private record Head(Outgoing request, long length) implements Message.Head {
        @Override
        public void encode(HpackEncoder encoder, ByteBuilder out) {
            encoder.request(
                    out, request.method(), request.secure() ? "https" : "http", request.authority(), request.target());
            encoder.fields(out, request.headers(), KnownHeader.HOST.bit());
            if (request.declares(length)) {
                encoder.contentLength(out, length);
            }
        }
    }

    Http2Attempt(ClientSession session, Terms terms) {
        super(terms);
        this.session = session;
    }

    private ClientStream stream() {
        return Objects.requireNonNull(stream);
    }

    @Override
    protected void sendWhole(Outgoing request, byte[] content) throws IOException {
        Message message = new Message(new Head(request, content.length), content, 0, content.length, HeaderBlock.EMPTY);
        open(request, message);
        if (message.left() > 0) {
            session.sender.send(stream(), message, terms.signal());
        }
    }

    @Override
    protected void sendHead(Outgoing request, long length) throws IOException {
        open(request, new Message(new Head(request, length), NOTHING, 0, 0, null));
    }

    private void open(Outgoing request, Message message) throws IOException {
        ClientStream opened = session.open(message, request.method().equals("HEAD"), terms);
        opened.patience = Math.min(opened.patience, terms.readTimeout() - Clock.TICK_NANOS);
        stream = opened;
    }

    @Override
    protected void sendContent(byte[] bytes, int offset, int count, @Nullable HeaderBlock end, Cancellation signal)
            throws IOException {
        session.sender.send(stream(), new Message(null, bytes, offset, count, end), signal);
    }

    @Override
    protected @Nullable ReplyHead pollHead() throws IOException {
        IOException problem = stream().problem;
        ReplyHead head = stream().head;
        if (head == null && problem != null) {
            throw problem;
        }
        return head;
    }

    @Override
    protected void awaitHead(long deadline) {
        stream().awaitHead(terms, deadline);
    }

    @Override
    protected Intake content() {
        return stream().content;
    }

    /** The input is cut before the reader names the cause, so this may have to work it out. */
    @Override
    protected IOException explain(IOException cutShort) {
        ErrorCode reset = stream().reset;
        IOException known = stream().problem == null ? session.failure() : stream().problem;
        if (reset == null) {
            return new BadMessageException("the content is shorter than its Content-Length");
        }
        return known != null ? known : new StreamResetException(reset);
    }

    @Override
    protected boolean isRefusingUpload() {
        return stream().reset != null;
    }

    @Override
    public boolean wasStale() {
        return stream != null && stream.reused && stream.head == null && session.failure() != null;
    }

    @Override
    protected void release(boolean whole) {
        ClientStream ended = stream;
        if (ended != null) {
            session.ended(ended, whole);
            ended.content.drop();
            if (!whole) {
                ended.aborted();
                ended.content.wake();
            }
        }
    }
}
