package dev.treadle.internal.http2;

import dev.treadle.http.Status;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.HttpDate;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.HpackEncoder;
import dev.treadle.internal.exchange.Refusals;
import dev.treadle.internal.exchange.Reply;
import dev.treadle.internal.exchange.RequestBody;
import dev.treadle.internal.net.Pace;
import java.io.IOException;
import java.net.SocketTimeoutException;
import org.jspecify.annotations.Nullable;

/** Puts a reply on a stream. */
final class Http2Reply extends Reply {
    private static final byte[] NOTHING = {};

    /** curl 7.88 ends its upload when it reads an error, but loses that reply if a reset comes with it. */
    private static final long ERROR_PATIENCE_NANOS = 250_000_000;

    private final ServerStream stream;

    /** A head that waits to leave with the first content. */
    private Message.@Nullable Head queued;

    private @Nullable Pace pace;
    private boolean success;
    private boolean admittedRest;

    private record Head(Status status, HeaderBlock fields, long declared) implements Message.Head {
        @Override
        public void encode(HpackEncoder encoder, ByteBuilder out) {
            encoder.status(out, status.code());
            if (!status.isInformational() && !fields.has(KnownHeader.DATE)) {
                encoder.date(out, HttpDate.now());
            }
            encoder.fields(out, fields);
            if (declared != NO_LENGTH) {
                encoder.contentLength(out, declared);
            }
        }
    }

    Http2Reply(ServerStream stream, String method) {
        super(method.equals("HEAD"));
        this.stream = stream;
    }

    @Override
    protected void writeInterim(Status interim, HeaderBlock fields) throws IOException {
        send(new Message(new Head(interim, fields, NO_LENGTH), NOTHING, 0, 0, null));
    }

    @Override
    protected void writeWhole(Status code, HeaderBlock fields, long declared, byte[] content) throws IOException {
        if (code == Status.HTTP_VERSION_NOT_SUPPORTED) {
            // Browsers and curl take this as the cue to ask again over HTTP/1.1.
            stream.session.sender.reset(stream, ErrorCode.HTTP_1_1_REQUIRED);
        } else if (code.code() < 400 || !signal().isCancelled()) {
            Message whole = whole(code, fields, declared, content);
            admitRest();
            send(whole);
        } else if (!stream.session.sender.sendAtOnce(stream, whole(code, fields, declared, content))) {
            // A refusal may not wait for window, and its status alone says more than a reset would.
            send(whole(code, fields, content.length == 0 ? declared : 0, NOTHING));
        }
    }

    private Message whole(Status code, HeaderBlock fields, long declared, byte[] content) {
        return new Message(head(code, fields, declared), content, 0, content.length, HeaderBlock.EMPTY);
    }

    @Override
    protected void writeInstead(Status code, HeaderBlock fields, long declared, byte[] content) throws IOException {
        writeWhole(code, fields, declared, content);
        stream.session.sender.reset(stream, ErrorCode.NO_ERROR); // Or an upload would wait for the handler's end.
    }

    @Override
    protected void writeHead(Status code, HeaderBlock fields, long declared) {
        queued = head(code, fields, declared);
    }

    private Head head(Status code, HeaderBlock fields, long declared) {
        if (stream.session.service.connections().isDraining()) {
            stream.session.warnOfClose();
        }
        success = code.isSuccess();
        return new Head(code, fields, declared);
    }

    /**
     * Comes before the end. RFC 9113 §8.1 allows a reset after a whole reply, but curl 7.88 reads no frame after a 2xx,
     * and hangs unless it has window for all of its body by then. A body of no declared length may never end.
     */
    private void admitRest() {
        RequestBody body = requestBody();
        StreamInput input = stream.input;
        if (success && body != null && input != null && body.length() > 0 && !body.awaitsInvitation()) {
            admittedRest = body.length() <= stream.session.service.settings().maxDiscardBytes()
                    && input.widenTo(body.length());
        }
    }

    /** How long the client has, after this reply, to end its side of the stream before that is reset. */
    long patience() {
        if (!isEnded()) {
            return 0;
        }
        long timeout = stream.session.service.settings().discardTimeout();
        return admittedRest ? timeout : success ? 0 : Math.min(timeout, ERROR_PATIENCE_NANOS);
    }

    @Override
    protected void writeData(byte[] bytes, int offset, int count) throws IOException {
        if (count > 0 || queued != null) {
            send(new Message(takeHead(), bytes, offset, count, null));
            pace = pace == null ? new Pace() : pace;
            pace.wrote(count);
        }
    }

    @Override
    protected void writeEnd(byte[] bytes, int count, HeaderBlock trailers) throws IOException {
        admitRest();
        send(new Message(takeHead(), bytes, 0, count, trailers));
    }

    private Message.@Nullable Head takeHead() {
        Message.Head head = queued;
        queued = null;
        return head;
    }

    private void send(Message message) throws IOException {
        try {
            stream.session.sender.send(stream, message, signal());
        } catch (SocketTimeoutException e) {
            Refusals.logReset(stream.session.connection.remoteAddress(), String.valueOf(e.getMessage()));
            throw e;
        }
    }

    @Override
    protected void cut() {
        if (stream.session.sender.reset(stream, ErrorCode.CANCEL)) {
            stream.aborted();
        }
    }

    @Override
    protected boolean isDisconnected() {
        return stream.reset != null || stream.session.connection.isClosed();
    }

    @Override
    protected boolean isWaitingForPeer() {
        return stream.writer != null && stream.reset == null;
    }
}
