package dev.treadle.internal.http2;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.call.Attempt;
import dev.treadle.internal.call.PoolSettings;
import dev.treadle.internal.call.Terms;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.codec.http2.Http2Exception;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;

/**
 * The life of an HTTP/2 connection of a client, which all of a host's calls share. Its frames start no handler, so the
 * loop reads them itself, and a reply costs its caller one park.
 */
public final class SharedConnection implements Connection.Protocol {
    private final Connection connection;
    private final PoolSettings settings;
    private final ClientSession session;
    private final Runnable onClosed;
    private final long retireAt;

    /** Owned by the clock's thread. */
    private long pingedAt = -1;

    private SharedConnection(Connection connection, PoolSettings settings, String host, Runnable onClosed) {
        this.connection = connection;
        this.settings = settings;
        this.session = new ClientSession(connection, settings, host);
        this.onClosed = onClosed;
        this.retireAt = settings.retirement();
    }

    /** Takes the reader's role from the caller. {@code host} is for messages, and {@code onClosed} must not wait. */
    public static SharedConnection start(Connection connection, PoolSettings settings, String host, Runnable onClosed) {
        SharedConnection shared = new SharedConnection(connection, settings, host, onClosed);
        connection.attach(shared);
        shared.session.greet();
        shared.readable();
        return shared;
    }

    /** Whether it takes new calls. */
    public boolean isOpen() {
        return !session.isRetired();
    }

    public Attempt attempt(Terms terms) {
        return new Http2Attempt(session, terms);
    }

    @Override
    public void readable() {
        Inbox inbox = connection.inbox();
        try {
            do {
                read(inbox);
                if (inbox.isExhausted()) {
                    IOException cause = connection.failure();
                    end(cause != null ? cause : new EOFException("the connection closed" + session.farewell()));
                    return;
                }
            } while (!inbox.release());
        } catch (Http2Exception e) {
            session.sender.control(out -> Frames.goAway(out, 0, e.code(), e.detail()));
            end(new BadMessageException(
                    session.frames.sawSettings() ? e.getMessage() + " in HTTP/2" : "it is not HTTP/2"));
        } catch (Throwable e) {
            end(new IOException("reading the connection failed", e));
            throw e;
        }
    }

    private void read(Inbox inbox) throws Http2Exception {
        session.sender.reading = true;
        try {
            inbox.poll();
            session.heard(); // First, since a caller that a frame wakes may ask again at once.
            while (session.frames.read(inbox.cursor())) {}
        } finally {
            session.sender.endReading();
        }
    }

    private void end(IOException cause) {
        session.fail(cause);
        connection.close();
        connection.inbox().settle();
        onClosed.run();
    }

    /** The reader finds that out for itself. */
    @Override
    public void inputEnded() {}

    @Override
    public void drained() {
        session.sender.wakeNext();
        session.wakeOpener();
    }

    /** What needs the outbox is left to the loop. */
    @Override
    public void sweep(long now) {
        for (ClientStream stream : session.streams.values()) {
            stream.sweep(now);
        }
        boolean idle = session.streams.isEmpty();
        if (isOpen() && (now >= retireAt || (idle && now >= Clock.plus(session.idleSince(), settings.idleTimeout())))) {
            connection.afterRead(() -> session.retire("the connection was replaced"));
        } else if (!idle) {
            checkLife(now);
        } else if (!isOpen() && session.streams.isEmpty()) { // Looked at again, now that none can be opened.
            connection.afterRead(session::closeIfWritten);
        }
    }

    /** A long-lived stream has no read timeout, so only a ping finds out that its server has gone. */
    private void checkLife(long now) {
        long heardAt = session.heardAt();
        if (pingedAt > heardAt) {
            if (now - pingedAt >= settings.connection().writeTimeout()) {
                connection.afterRead(() -> end(new SocketTimeoutException("no answer to a ping in "
                        + Clock.describe(settings.connection().writeTimeout()) + " (pingInterval, writeTimeout)")));
            }
        } else if (now - heardAt >= Math.max(settings.pingInterval(), Clock.TICK_NANOS)) {
            pingedAt = now;
            connection.afterRead(() -> session.sender.control(out -> Frames.ping(out, now, false)));
        }
    }
}
