package dev.treadle.internal.http1;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.Status;
import dev.treadle.http.Tunnel;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.call.Attempt;
import dev.treadle.internal.call.Outgoing;
import dev.treadle.internal.call.ReplyHead;
import dev.treadle.internal.call.Terms;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.MessageEncoder;
import dev.treadle.internal.codec.http1.ResponseParser;
import dev.treadle.internal.exchange.OpenTunnel;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import dev.treadle.internal.net.Intake;
import dev.treadle.internal.net.Outbox;
import java.io.EOFException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A request and its reply on an HTTP/1.1 connection, which it owns until it ends. */
public final class Http1Attempt extends Attempt {
    /** Content up to this size is copied behind the head. Past it, a gathering write is cheaper than the copy. */
    private static final int MAX_COPIED_BYTES = 16 * 1024;

    private static final int HEAD_BYTES = 96;
    private static final byte[] NOTHING = {};
    private static final byte[] CRLF = {'\r', '\n'};

    private final ClientConnection owner;
    private final Connection connection;
    private final Inbox inbox;
    private final Outbox outbox;
    private final boolean reused;
    private final ResponseParser parser;

    private String method = "";
    private boolean chunked;
    private boolean keepAlive;
    private boolean upgrading;
    private boolean heard;
    private Intake content;
    private volatile @Nullable OpenTunnel tunnel;

    Http1Attempt(ClientConnection owner, Terms terms, boolean reused) {
        super(terms);
        this.owner = owner;
        this.connection = owner.connection;
        this.inbox = connection.inbox();
        this.outbox = connection.outbox();
        this.reused = reused;
        this.parser = new ResponseParser(owner.settings.head());
        this.content = inbox;
    }

    @Override
    protected void sendWhole(Outgoing request, byte[] bytes) throws IOException {
        synchronized (outbox) {
            encodeHead(request, bytes.length, bytes.length <= MAX_COPIED_BYTES ? bytes.length : 0);
        }
        sendContent(bytes, 0, bytes.length, HeaderBlock.EMPTY, terms.signal());
    }

    @Override
    protected void sendHead(Outgoing request, long length) throws IOException {
        synchronized (outbox) {
            encodeHead(request, length, 0);
        }
        outbox.flush(terms.signal());
    }

    private void encodeHead(Outgoing request, long length, int spareBytes) {
        HeaderBlock fields = request.headers();
        method = request.method();
        chunked = length < 0;
        keepAlive = !fields.lists(KnownHeader.CONNECTION, "close");
        upgrading = fields.has(KnownHeader.UPGRADE);
        int expected = HEAD_BYTES + request.target().length() + fields.array().length + spareBytes;
        RequestEncoder.head(outbox.buffer(expected), request, length, owner.proxyFields);
    }

    @Override
    protected void sendContent(byte[] bytes, int offset, int count, @Nullable HeaderBlock end, Cancellation signal)
            throws IOException {
        boolean copied = count <= MAX_COPIED_BYTES;
        byte[] suffix = chunked && count > 0 ? CRLF : NOTHING;
        synchronized (outbox) {
            ByteBuilder out = outbox.buffer(copied ? count + 16 : 16);
            if (suffix.length > 0) {
                MessageEncoder.chunkSize(out, count);
            }
            if (copied) {
                out.append(bytes, offset, count);
                out.append(suffix);
            }
        }
        if (!copied) {
            outbox.write(bytes, offset, count, suffix, signal);
        }
        if (chunked && end != null) {
            synchronized (outbox) {
                MessageEncoder.lastChunk(outbox.buffer(16), end);
            }
        }
        outbox.flush(signal);
    }

    @Override
    protected @Nullable ReplyHead pollHead() throws IOException {
        ByteCursor in = inbox.cursor();
        while (true) {
            heard |= in.remaining() > 0;
            ResponseParser.Head head = parser.parseFinal(in, MAX_INTERIM_REPLIES);
            if (head != null) {
                return accept(head);
            }
            if (!inbox.poll()) {
                if (inbox.isExhausted()) {
                    throw lost(heard ? "in the middle of the reply's head" : "before any reply");
                }
                return null;
            }
        }
    }

    private ReplyHead accept(ResponseParser.Head head) throws BadMessageException {
        boolean switched = head.code() == 101;
        if (switched && !upgrading) {
            throw new BadMessageException("the server switched protocols unasked");
        }
        long length = head.bodyLength(method);
        boolean untilClose = length == ResponseParser.Head.UNTIL_CLOSE;
        keepAlive &= head.keepAlive() && !untilClose && !switched;
        content = untilClose ? new UnframedBody(connection) : new FramedBody(inbox, length, owner.settings.head());
        owner.note(head.headers());
        return new ReplyHead(Status.of(head.code()), head.headers(), Math.max(length, -1));
    }

    /** What follows a 101. Aborting the attempt closes it. */
    public Tunnel tunnel(Cancellation signal) {
        OpenTunnel opened = owner.tunnel(signal);
        tunnel = opened;
        return opened;
    }

    private IOException lost(String when) {
        IOException cause = connection.failure();
        IOException lost = new EOFException(
                "the connection " + (cause == null ? "closed " + when : "failed " + when + ": " + cause.getMessage()));
        lost.initCause(cause);
        return lost;
    }

    @Override
    protected void awaitHead(long deadline) {
        inbox.await(terms.waitingFor(), deadline, terms.signal(), connection::isClosed);
    }

    @Override
    protected Intake content() {
        return content;
    }

    @Override
    protected IOException explain(IOException cutShort) {
        return lost("in the middle of the reply's body");
    }

    @Override
    protected boolean isRefusingUpload() {
        return inbox.hasEnded();
    }

    @Override
    protected boolean endsWithClose() {
        return content instanceof UnframedBody;
    }

    @Override
    public boolean wasStale() {
        return reused && !heard;
    }

    @Override
    protected void release(boolean whole) {
        if (whole && keepAlive) {
            owner.rest();
        } else {
            owner.close();
        }
        OpenTunnel opened = tunnel;
        if (opened != null) {
            opened.reclaim();
        }
    }
}
