package dev.treadle.internal.http1;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.BodyException;
import dev.treadle.http.Status;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.IncomingBody;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.BodyDecoder;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.exchange.BodyLease;
import dev.treadle.internal.exchange.Refusals;
import dev.treadle.internal.exchange.Reply;
import dev.treadle.internal.exchange.ServerExchange;
import dev.treadle.internal.exchange.ServerSettings;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.jspecify.annotations.Nullable;

/**
 * Reads a request's body from its connection, as the handler asks for it.
 *
 * <p>The connection's reader lends this its cursor. The monitor guards the loan: any thread may read, and after
 * {@link #reclaim} none can, so none takes bytes of the next request.
 */
final class RequestBody extends IncomingBody {
    private final Connection connection;
    private final ServerSettings settings;
    private final Reply reply;
    private final Cancellation cancellation;
    private final ServerExchange exchange;
    private final BodyLease lease;
    private final long length;
    private final BodyDecoder decoder;

    /** The request's headers point into this array. Any later one holds nothing that was parsed before it. */
    private final byte[] headArray;

    private long received;
    private long waitedNanos;
    private boolean outlastedDiscard;

    private volatile boolean awaitsInvitation;
    private volatile boolean closed;
    private volatile @Nullable BodyException failure;

    RequestBody(Connection connection, RequestHead head, Service service, Reply reply, ServerExchange exchange) {
        this.connection = connection;
        this.settings = service.settings();
        this.reply = reply;
        this.cancellation = exchange.cancellation();
        this.exchange = exchange;
        this.lease = new BodyLease(service.bounds());
        this.headArray = connection.inbox().cursor().array();
        this.length = head.bodyLength();
        this.decoder = new BodyDecoder(length, settings.head());
        this.awaitsInvitation = head.expectsContinue();
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public synchronized @Nullable HeaderBlock trailers() {
        return decoder.trailers();
    }

    @Override
    protected int maxBytes() {
        return exchange.isBounded()
                ? (int) Math.min(settings.maxBodyBytes(), lease.capacity())
                : settings.maxBodyBytes();
    }

    @Override
    protected void makeRoom(int size) throws IOException {
        if (exchange.isBounded()) {
            lease.grow(size, length, cancellation);
        }
    }

    @Override
    protected IOException tooLarge(long size) {
        String setting = maxBytes() == settings.maxBodyBytes() ? "maxBodyBytes" : "three quarters of maxBufferedBytes";
        return refuse(
                Status.CONTENT_TOO_LARGE,
                "request body exceeds " + maxBytes() + " bytes (" + setting + "): at least " + size);
    }

    @Override
    public synchronized int available() {
        return closed
                ? 0
                : (int) Math.min(
                        decoder.remaining(), connection.inbox().cursor().remaining());
    }

    @Override
    protected synchronized int readSome(byte[] into, int offset, int count) throws IOException {
        if (failure != null) {
            throw failure;
        }
        checkOpen();
        if (awaitsInvitation) {
            reply.inform(Status.CONTINUE, HeaderBlock.EMPTY);
        }
        ByteCursor in = connection.inbox().cursor();
        int ready;
        while ((ready = next(in)) == 0) {
            awaitInput();
        }
        if (ready == BodyDecoder.END) {
            return -1;
        }
        int taken = Math.min(ready, count);
        System.arraycopy(in.array(), in.position(), into, offset, taken);
        decoder.consume(in, taken);
        received += taken;
        return taken;
    }

    private int next(ByteCursor in) throws BodyException {
        try {
            return decoder.next(in);
        } catch (BadMessageException e) {
            throw fail(Status.of(e.status()), e.detail());
        }
    }

    /** Only time spent here counts against the client: a handler that reads slowly is not its fault. */
    @SuppressWarnings("ReferenceEquality") // It matters which array this is, not what it holds.
    private void awaitInput() throws IOException {
        Inbox inbox = connection.inbox();
        if (inbox.cursor().remaining() == 0 && inbox.cursor().array() != headArray) {
            inbox.recycle();
        }
        if (inbox.poll()) {
            return;
        }
        long timeout = settings.readTimeout();
        long rate = settings.minBodyBytesPerSecond();
        long behind = rate == 0 ? 0 : Math.max(0, waitedNanos - (long) (received * 1e9 / rate));
        long start = Clock.exact();
        long deadline = Clock.plus(start, Math.max(0, timeout - behind));
        for (long now = start; !inbox.poll(); now = Clock.exact()) {
            if (inbox.isExhausted()) {
                throw fail(Status.BAD_REQUEST, "request body ends early, after " + received + " bytes");
            }
            checkOpen();
            cancellation.throwIfCancelled();
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("interrupted while waiting for the request body");
            }
            if (now >= deadline) {
                throw fail(
                        Status.REQUEST_TIMEOUT,
                        behind < timeout / 2
                                ? "request body stalled for " + Clock.describe(timeout) + " (readTimeout) after "
                                        + received + " bytes"
                                : "request body is slower than " + rate + " bytes a second (minBodyBytesPerSecond): "
                                        + received + " in " + Clock.describe(waitedNanos + now - start));
            }
            inbox.await(deadline, cancellation, this::isClosed);
        }
        waitedNanos += Clock.exact() - start;
    }

    private boolean isClosed() {
        return closed;
    }

    private void checkOpen() throws IOException {
        if (closed) {
            throw new IOException("the request body is closed");
        }
    }

    private BodyException fail(Status status, String detail) {
        BodyException exception = refuse(status, detail);
        failure = exception;
        return exception;
    }

    private BodyException refuse(Status status, String detail) {
        Refusals.log(connection.remoteAddress(), status, detail);
        return new BodyException(status, detail);
    }

    /** Ends the application's reads, one that is waiting included. The connection deals with what is left. */
    @Override
    public void close() {
        closed = true;
        connection.inbox().wake();
    }

    @Nullable
    BodyException failure() {
        return failure;
    }

    /** Whether the client is holding the body back until it gets a 100. */
    boolean awaitsInvitation() {
        return awaitsInvitation;
    }

    void invited() {
        awaitsInvitation = false;
    }

    /** Whether what is unread will come, and is little enough to skip. It takes no lock, so it is only a forecast. */
    boolean canBeDiscarded() {
        return failure == null && !awaitsInvitation && decoder.remaining() <= settings.maxDiscardBytes();
    }

    /** Closes, and waits for a read on another thread to end. After that the cursor is the connection's again. */
    void reclaim() {
        close();
        synchronized (this) {
            connection.inbox().cursor().trim();
        }
        lease.release();
    }

    /** Whether the whole body was consumed. */
    boolean isRead() {
        return trailers() != null;
    }

    /** Whether {@link #discardRest} used up the time or the bytes that may be spent on unwanted input. */
    boolean outlastedDiscard() {
        return outlastedDiscard;
    }

    /** Skips the rest, after {@link #reclaim}. Returns false if the end was not reached. */
    boolean discardRest() {
        if (!canBeDiscarded()) {
            return false;
        }
        Inbox inbox = connection.inbox();
        ByteCursor in = inbox.cursor();
        long deadline = Clock.plus(Clock.coarse() + Clock.TICK_NANOS, settings.discardTimeout());
        try {
            long skipped = 0;
            for (int ready; (ready = decoder.next(in)) != BodyDecoder.END; ) {
                if (ready > 0) {
                    decoder.consume(in, ready);
                    skipped += ready;
                }
                if (skipped > settings.maxDiscardBytes()) {
                    return giveUp("exceeds " + settings.maxDiscardBytes() + " bytes (maxDiscardBytes)", skipped);
                }
                if (ready == 0 && !inbox.fill(deadline)) {
                    return !inbox.isExhausted()
                            && giveUp(
                                    "outlasts " + Clock.describe(settings.discardTimeout()) + " (discardTimeout)",
                                    skipped);
                }
            }
            return true;
        } catch (BadMessageException _) {
            return false;
        }
    }

    private boolean giveUp(String problem, long skipped) {
        outlastedDiscard = true;
        Refusals.logClose(connection.remoteAddress(), "an unread body " + problem + ": " + skipped + " bytes skipped");
        return false;
    }
}
