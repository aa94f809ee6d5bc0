package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.BodyException;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.IncomingBody;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.net.Inbox;
import dev.treadle.internal.net.Intake;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.jspecify.annotations.Nullable;

/**
 * Reads a request's body as the handler asks for it, within the server's limits, in any HTTP version.
 *
 * <p>The intake is on loan, and the monitor guards the loan: any thread may read, and after {@link #reclaim} none can,
 * so none takes bytes of the next request.
 */
public final class RequestBody extends IncomingBody {
    private final Intake intake;
    private final ServerExchange exchange;
    private final ServerSettings settings;
    private final Reply reply;
    private final BodyLease lease;
    private final long length;

    private long received;
    private long waitedNanos;

    private volatile boolean awaitsInvitation;
    private volatile boolean closed;
    private volatile @Nullable BodyException failure;

    RequestBody(Intake intake, RequestHead head, Service service, Reply reply, ServerExchange exchange) {
        this.intake = intake;
        this.exchange = exchange;
        this.settings = service.settings();
        this.reply = reply;
        this.lease = new BodyLease(service.bounds());
        this.length = head.bodyLength();
        this.awaitsInvitation = head.expectsContinue();
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public synchronized @Nullable HeaderBlock trailers() {
        return intake.trailers();
    }

    @Override
    public int maxBytes() {
        return exchange.isBounded()
                ? (int) Math.min(settings.maxBodyBytes(), lease.capacity())
                : settings.maxBodyBytes();
    }

    @Override
    public void makeRoom(int size) throws IOException {
        if (exchange.isBounded()) {
            lease.grow(size, length, exchange.cancellation());
        }
    }

    @Override
    public IOException tooLarge(long size) {
        String setting = maxBytes() == settings.maxBodyBytes() ? "maxBodyBytes" : "three quarters of maxBufferedBytes";
        return refuse(
                Status.CONTENT_TOO_LARGE,
                "request body exceeds " + maxBytes() + " bytes (" + setting + "): at least " + size);
    }

    @Override
    public synchronized int available() {
        return closed ? 0 : intake.available();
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
        int taken = take(into, offset, count);
        if (taken == 0) {
            taken = awaitAndTake(into, offset, count);
        }
        received += Math.max(0, taken);
        return taken;
    }

    private int take(byte[] into, int offset, int count) throws IOException {
        try {
            return intake.take(into, offset, count);
        } catch (BadMessageException e) {
            throw fail(Status.of(e.status()), e.detail());
        } catch (EOFException _) {
            exchange.bodyCutShort();
            throw fail(Status.BAD_REQUEST, "request body ends early, after " + received + " bytes");
        }
    }

    /** Only time spent here counts against the client: a handler that reads slowly is not its fault. */
    private int awaitAndTake(byte[] into, int offset, int count) throws IOException {
        Cancellation cancellation = exchange.cancellation();
        // HTTP/2's pings find a client that has gone.
        long timeout =
                exchange.isLongLived() && exchange.version() == Version.HTTP_2 ? Clock.NEVER : settings.readTimeout();
        long rate = exchange.isLongLived() ? 0 : settings.minBodyBytesPerSecond();
        long behind = rate == 0 ? 0 : Math.max(0, waitedNanos - (long) (received * 1e9 / rate));
        long start = Clock.exact();
        long deadline = Clock.plus(start, Math.max(0, timeout - behind));
        int taken = 0;
        for (long now = start; taken == 0; now = Clock.exact()) {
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
            intake.await(Inbox.WAITING_FOR, deadline, cancellation, this::isClosed);
            taken = take(into, offset, count);
        }
        waitedNanos += Clock.exact() - start;
        return taken;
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
        Refusals.log(exchange, status, detail);
        return new BodyException(status, detail);
    }

    /** Ends the application's reads, one that is waiting included. The connection deals with what is left. */
    @Override
    public void close() {
        closed = true;
        intake.wake();
    }

    /** What broke it, if it turned out malformed, cut short or too slow. */
    public @Nullable BodyException failure() {
        return failure;
    }

    /** Whether the client is holding the body back until it gets a 100. */
    public boolean awaitsInvitation() {
        return awaitsInvitation;
    }

    void invited() {
        awaitsInvitation = false;
    }

    /** Closes, and waits for a read on another thread to end. After that the intake is the connection's again. */
    void reclaim() {
        close();
        synchronized (this) {
            lease.release();
        }
    }
}
