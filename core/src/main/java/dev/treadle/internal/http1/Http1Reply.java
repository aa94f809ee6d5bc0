package dev.treadle.internal.http1;

import dev.treadle.http.Status;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.FileRegion;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.HttpDate;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.codec.http1.MessageEncoder;
import dev.treadle.internal.exchange.Reply;
import dev.treadle.internal.exchange.RequestBody;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Outbox;
import dev.treadle.internal.net.Pace;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Frames a reply for HTTP/1.1 or HTTP/1.0, and decides whether the connection outlives it. */
final class Http1Reply extends Reply {
    /** Content up to this size is copied behind its head. Past it, a gathering write is cheaper than the copy. */
    private static final int MAX_COPIED_BYTES = 4096;

    private static final int HEAD_BYTES = 160;
    private static final int PIPELINE_BYTES = 4096;
    private static final byte[] CRLF = {'\r', '\n'};
    private static final byte[] NOTHING = {};

    private final Service service;
    private final Connection connection;
    private final boolean http10;
    private boolean keepAlive;
    private boolean chunked;
    private boolean endsByClose;
    private @Nullable Pace pace;
    private @Nullable FramedBody requestContent;

    Http1Reply(Service service, Connection connection, String method, boolean http10, boolean keepAlive) {
        super(method.equals("HEAD"));
        this.service = service;
        this.connection = connection;
        this.http10 = http10;
        this.keepAlive = keepAlive;
    }

    void follow(@Nullable FramedBody content) {
        requestContent = content;
    }

    /** Whether what is unread of the request will come, and is little enough to skip. It is only a forecast. */
    boolean canDiscardBody() {
        RequestBody body = requestBody();
        return body == null
                || requestContent == null
                || (body.failure() == null
                        && !body.awaitsInvitation()
                        && requestContent.remaining() <= service.settings().maxDiscardBytes());
    }

    boolean keepsAlive() {
        return keepAlive;
    }

    @Override
    protected void writeInterim(Status interim, HeaderBlock fields) throws IOException {
        if (http10) {
            return; // RFC 9110 §15.2
        }
        Outbox outbox = connection.outbox();
        synchronized (outbox) {
            ByteBuilder out = outbox.buffer(HEAD_BYTES);
            MessageEncoder.statusLine(out, interim.code(), interim.reason());
            MessageEncoder.fields(out, fields);
            out.appendCrlf();
        }
        outbox.flush(signal());
    }

    @Override
    protected void writeWhole(Status code, HeaderBlock fields, long declared, byte[] content) throws IOException {
        if (!canDiscardBody()) {
            keepAlive = false;
        }
        Outbox outbox = connection.outbox();
        boolean copied = content.length <= MAX_COPIED_BYTES;
        boolean pipelined = isPipelined();
        synchronized (outbox) {
            ByteBuilder out = outbox.buffer(pipelined ? PIPELINE_BYTES : HEAD_BYTES + (copied ? content.length : 0));
            encodeHead(out, code, fields, declared);
            if (copied) {
                out.append(content);
                if (pipelined && keepAlive && outbox.flushSoon()) {
                    return;
                }
            }
        }
        if (copied) {
            outbox.flush(signal());
        } else {
            outbox.write(content, 0, content.length, NOTHING, signal());
        }
    }

    /** The connection ends with it, because its next request would have to wait for the handler. */
    @Override
    protected void writeInstead(Status code, HeaderBlock fields, long declared, byte[] content) throws IOException {
        keepAlive = false;

        writeWhole(code, fields, declared, content);
        connection.shutdownOutput();
    }

    @Override
    protected void cut() {
        connection.abort();
    }

    /** Whether more input is at hand. Off the reader's thread this can be stale, which costs only a later flush. */
    private boolean isPipelined() {
        return connection.inbox().cursor().remaining() > 0;
    }

    @Override
    protected void writeHead(Status code, HeaderBlock fields, long declared) throws IOException {
        RequestBody body = requestBody();
        if (body != null && body.awaitsInvitation()) {
            keepAlive = false;
        }
        chunked = declared == NO_LENGTH && !http10;
        endsByClose = declared == NO_LENGTH && http10;
        if (endsByClose) {
            keepAlive = false;
            connection.resetOnClose(true); // Until the body is whole, a plain close would claim that it is.
        }
        Outbox outbox = connection.outbox();
        synchronized (outbox) {
            encodeHead(outbox.buffer(2 * HEAD_BYTES), code, fields, declared);
        }
    }

    private void encodeHead(ByteBuilder out, Status code, HeaderBlock fields, long declared) {
        if (fields.lists(KnownHeader.CONNECTION, "close")
                || service.connections().isDraining()) {
            keepAlive = false;
        }
        MessageEncoder.statusLine(out, code.code(), code.reason());
        if (!fields.has(KnownHeader.DATE)) {
            MessageEncoder.date(out, HttpDate.now());
        }
        MessageEncoder.fields(out, fields);
        if (declared != NO_LENGTH) {
            MessageEncoder.contentLength(out, declared);
        } else if (chunked) {
            MessageEncoder.chunked(out);
        }
        MessageEncoder.connectionOptions(out, fields);
        if ((!keepAlive || http10) && code != Status.SWITCHING_PROTOCOLS) {
            MessageEncoder.connection(out, keepAlive);
        }
        out.appendCrlf();
    }

    @Override
    protected void writeData(byte[] bytes, int offset, int count) throws IOException {
        Outbox outbox = connection.outbox();
        boolean copied = count <= MAX_COPIED_BYTES;
        synchronized (outbox) {
            if (copied) {
                copyData(outbox, bytes, offset, count);
            } else if (chunked) {
                MessageEncoder.chunkSize(outbox.buffer(16), count);
            }
        }
        if (copied) {
            outbox.flush(signal());
        } else {
            outbox.write(bytes, offset, count, chunked ? CRLF : NOTHING, signal());
        }
        pace = pace == null ? new Pace() : pace;
        pace.wrote(count);
    }

    private void copyData(Outbox outbox, byte[] bytes, int offset, int count) {
        if (count == 0) {
            return; // An empty chunk would end the body.
        }
        ByteBuilder out = outbox.buffer(count + 16);
        if (chunked) {
            MessageEncoder.chunk(out, bytes, offset, count);
        } else {
            out.append(bytes, offset, count);
        }
    }

    @Override
    protected long writeFile(FileRegion file, long done) throws IOException {
        return connection.takesFiles()
                ? connection.outbox().transfer(file, done, signal())
                : super.writeFile(file, done);
    }

    @Override
    protected void writeEnd(byte[] bytes, int count, HeaderBlock trailers) throws IOException {
        Outbox outbox = connection.outbox();
        synchronized (outbox) {
            copyData(outbox, bytes, 0, count);
            if (chunked) {
                MessageEncoder.lastChunk(outbox.buffer(16), trailers);
            }
            if (keepAlive && isPipelined() && outbox.flushSoon()) {
                return;
            }
        }
        outbox.flush(signal());
        if (endsByClose) {
            endsByClose = false;
            connection.resetOnClose(false);
            connection.shutdownOutput();
        }
    }

    /** Whether the body was cut short where only a reset can say so. */
    boolean needsReset() {
        return endsByClose;
    }

    @Override
    protected boolean isWaitingForPeer() {
        return connection.outbox().isWaiting();
    }

    @Override
    protected boolean isDisconnected() {
        return connection.isClosed();
    }
}
