package dev.treadle.internal.http2;

import dev.treadle.concurrent.Task;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.codec.http2.Http2Exception;
import dev.treadle.internal.exchange.Linger;
import dev.treadle.internal.exchange.Refusals;
import dev.treadle.internal.exchange.ServedConnection;
import dev.treadle.internal.exchange.ServerExchange;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.net.ByteBudget;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The life of an HTTP/2 connection on a server: its preface, its timeouts and its close.
 */
public final class Http2Connection extends ServedConnection {

    private static final byte[] PREFACE = Ascii.bytes(Frames.PREFACE);

    /** How long the last GOAWAY waits for the answer to the ping that followed the first. */
    private static final long GOAWAY_PATIENCE_NANOS = 1_000_000_000;

    /**
     * How long after its last reply a client has to close first. The JDK's drops a whole reply if the connection ends
     * before the caller has turned to it.
     */
    private static final long CLOSE_PATIENCE_NANOS = 500_000_000;

    /** After a batch this large the reader stays for the next, so that an upload needs no new array for each read. */
    private static final int BULK_BYTES = 48 * 1024;

    private final ServerSession session;

    // Owned by the reader.
    private boolean greeted;
    private boolean sawPreface;
    private boolean refilled;
    private int blockCharge;
    private boolean pinged;
    private int progressSeen;
    private @Nullable Upgrade upgrade;

    // The sweep reads these only to decide whether to start a reader.
    private volatile long idleSince = Clock.coarse();
    private volatile long headDeadline;
    private volatile long lastGoAwayAt = Clock.NEVER;
    private volatile long lifeCheckAt = Clock.NEVER;
    private volatile boolean evicted;
    private volatile boolean finished;

    /** The HTTP/1.1 request that asked for this connection, and its {@code HTTP2-Settings}. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Upgrade(RequestHead head, byte[] settings) {}

    public Http2Connection(Service service, Connection connection, @Nullable Upgrade upgrade) {
        super(service, connection);

        this.session = new ServerSession(service, connection, this::quiet);
        this.upgrade = upgrade;
        this.headDeadline = Clock.plus(Clock.exact(), service.settings().headTimeout());
    }

    /** Never on a listener's pool, where it could queue behind the handlers that wait for it. */
    @Override
    protected void startTurn() {
        service.threads().startAside(this);
    }

    @Override
    protected boolean advance() throws IOException {
        Inbox inbox = connection.inbox();
        session.sender.reading = true;
        int batchBytes;
        try {
            if (!refilled) {
                inbox.poll();
            }
            batchBytes = inbox.cursor().remaining();
            read(inbox.cursor());
            checkTimes();
            checkLife(batchBytes > 0);
        } catch (Http2Exception e) {
            session.stopAccepting(e.code(), e.detail());
            Refusals.logClose(connection.remoteAddress(), String.valueOf(e.getMessage()));
            return close();
        } finally {
            session.sender.endReading();
        }
        if (inbox.isExhausted() || (!session.isAccepting() && Clock.coarse() >= closeDeadline())) {
            return close();
        }
        // A short batch in the middle of a bulk transfer does not end it.
        refilled =
                (batchBytes >= BULK_BYTES || (refilled && batchBytes > Frames.MAX_PAYLOAD_BYTES / 2)) && inbox.refill();
        if (refilled || !inbox.release()) {
            readable(); // On a new thread, which queues behind the handlers that this one has started.
        }
        return true;
    }

    private void read(ByteCursor in) throws Http2Exception {
        if (!greeted) {
            greeted = true;
            session.greet();
        }
        if (!sawPreface && !readPreface(in)) {
            return;
        }
        session.nextBatch();
        while (session.frames.read(in)) {
            if (session.frames.unfinishedBlockBytes() < 0 && headDeadline != Clock.NEVER) {
                headDeadline = Clock.NEVER;
            }
        }
        int unfinished = session.frames.unfinishedBlockBytes();
        if (headDeadline == Clock.NEVER && session.frames.isInsideBlock(in)) {
            headDeadline = Clock.plus(Clock.exact(), service.settings().headTimeout());
        }
        if (!chargeBlock(unfinished)) {
            throw new Http2Exception(
                    ErrorCode.ENHANCE_YOUR_CALM,
                    service.bounds().describeNoRoom("a head of over " + unfinished + " bytes"));
        }
    }

    /** Returns false if an unfinished field block has grown while the budget is spent. */
    private boolean chargeBlock(int size) {
        ByteBudget budget = connection.settings().transit();
        int growth = Math.max(0, size - Inbox.FREE_BYTES) - blockCharge;
        if (growth > 0 && !budget.tryTake(growth)) {
            return false;
        }
        budget.give(-growth);
        blockCharge += growth;
        return true;
    }

    private boolean readPreface(ByteCursor in) throws Http2Exception {
        if (!in.mayStartWith(PREFACE)) {
            throw Http2Exception.protocol("the connection does not start with the HTTP/2 preface");
        }
        if (in.remaining() < PREFACE.length) {
            return false;
        }
        in.skip(PREFACE.length);
        sawPreface = true;
        // Only now, because some clients have little room for what follows a 101 at once.
        if (upgrade != null) {
            session.frames.readSettings(upgrade.settings, 0, upgrade.settings.length);
            session.applySettings();
            session.openUpgraded(upgrade.head);
            upgrade = null;
        }
        return true;
    }

    private void checkTimes() throws Http2Exception {
        long now = Clock.coarse();
        if (now >= headDeadline) {
            throw new Http2Exception(
                    ErrorCode.PROTOCOL_ERROR,
                    (session.frames.sawSettings() ? "a field block" : "the preface") + " is not whole after "
                            + Clock.describe(service.settings().headTimeout()) + " (headTimeout)");
        }
        if (service.connections().isStopping() || now >= idleDeadline()) {
            session.warnOfClose();
            lastGoAwayAt = Math.min(lastGoAwayAt, now + GOAWAY_PATIENCE_NANOS);
        }
        if (now >= lastGoAwayAt || (evicted && session.streams.isEmpty())) {
            session.stopAccepting(ErrorCode.NO_ERROR, "");
        }
        evicted = false;
    }

    /** A long-lived request has no read timeout. In its place, a silent client is pinged, and has as long to answer. */
    private void checkLife(boolean heard) throws Http2Exception {
        long now = Clock.coarse();
        if (!heard && now < lifeCheckAt) {
            return;
        }
        long timeout = service.settings().readTimeout();
        boolean silent = !heard && session.sender.progress == progressSeen && hasLongLived();
        if (silent && pinged) {
            throw new Http2Exception(
                    ErrorCode.NO_ERROR, "no answer to a ping in " + Clock.describe(timeout) + " (readTimeout)");
        }
        if (silent) {
            session.sender.control(out -> Frames.ping(out, now, false));
        }
        pinged = silent;
        progressSeen = session.sender.progress;
        lifeCheckAt = session.streams.isEmpty() ? Clock.NEVER : Clock.plus(now + Clock.TICK_NANOS, timeout);
    }

    private boolean hasLongLived() {
        return session.streams.values().stream()
                .anyMatch(stream -> stream.exchange != null && stream.exchange.isLongLived());
    }

    /** The coarse clock may have been a tick behind when it was read, and a timeout must not come early. */
    private long idleDeadline() {
        return session.streams.isEmpty()
                ? Clock.plus(idleSince + Clock.TICK_NANOS, service.settings().idleTimeout())
                : Clock.NEVER;
    }

    /** For a connection that accepts no more streams. */
    private long closeDeadline() {
        return session.streams.isEmpty() ? session.lastEndedAt + CLOSE_PATIENCE_NANOS : Clock.NEVER;
    }

    /** Always returns false. */
    private boolean close() throws IOException {
        session.abandonStreams();
        connection.outbox().flush(null);
        if (!connection.inbox().isExhausted()) {
            Linger.on(connection, service);
        } else {
            connection.announceClose();
        }
        return false;
    }

    @Override
    protected void finish() {
        try {
            connection.close();
            session.abandonStreams();
        } finally {
            connection.inbox().settle();
            chargeBlock(0);
            finished = true;
            quiet();
        }
    }

    /** The last handler may have ended. */
    private void quiet() {
        idleSince = Clock.coarse();
        if (finished) {
            if (session.streams.isEmpty()) {
                service.connections().remove(this);
            }
        } else if (!session.isAccepting()) {
            connection.wakeReader();
        }
    }

    /** The reader finds that out for itself, since the end of the input ends its waits. */
    @Override
    public void inputEnded() {}

    @Override
    public void drained() {
        session.sender.wakeNext();
    }

    @Override
    public void sweep(long now) {
        boolean closing = lastGoAwayAt != Clock.NEVER;
        boolean due = session.isAccepting()
                ? now >= (closing ? lastGoAwayAt : service.connections().isStopping() ? 0 : idleDeadline())
                : now >= closeDeadline();
        if (due || now >= headDeadline || now >= lifeCheckAt) {
            connection.wakeReader();
        }
    }

    @Override
    public long idleSince() {
        return session.streams.isEmpty() ? idleSince : Clock.NEVER;
    }

    @Override
    public void forEachExchange(Consumer<Task> action) {
        forEach(exchange -> {
            if (!exchange.isOver()) {
                action.accept(exchange);
            }
        });
    }

    private void forEach(Consumer<ServerExchange> action) {
        for (ServerStream stream : session.streams.values()) {
            if (stream.exchange != null) {
                action.accept(stream.exchange);
            }
        }
    }

    @Override
    public void evict() {
        evicted = true;
        connection.afterRead(connection::wakeReader);
    }

    @Override
    public void stop() {
        forEach(ServerExchange::serverStopping);
        connection.afterRead(connection::wakeReader);
    }

    @Override
    public void cancel() {
        if (session.streams.isEmpty()) {
            abort();
        }
        forEach(ServerExchange::serverStopped);
    }
}
