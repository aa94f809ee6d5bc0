package dev.treadle.internal.http1;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Threads;
import dev.treadle.internal.call.PoolSettings;
import dev.treadle.internal.call.Terms;
import dev.treadle.internal.exchange.ConnectionTunnel;
import dev.treadle.internal.exchange.OpenTunnel;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/1.1 connection of a client. Whoever has the inbox's reader role owns it. While it is idle nobody has, so
 * anything that arrives, its end included, makes the loop the owner, which closes it.
 */
public final class ClientConnection implements Connection.Protocol {
    /** A server's own idle timeout is beaten by this much, so that its close does not cross a request. */
    private static final long MARGIN_NANOS = 1_000_000_000;

    private static final Pattern KEEP_ALIVE_TIMEOUT =
            Pattern.compile("timeout=(\\d{1,6})\\b", Pattern.CASE_INSENSITIVE);

    /** Where a connection rests between calls. Neither method may wait. */
    public interface Pool {
        void rest(ClientConnection connection);

        /** It can be called twice. */
        void forget(ClientConnection connection);
    }

    final Connection connection;
    final PoolSettings settings;

    /** The fields for a proxy that takes absolute targets, or null if there is none. */
    final @Nullable HeaderBlock proxyFields;

    private final Pool pool;
    private final long retireAt;

    // Owned with the reader's role.
    private long idleTimeout;
    private boolean used;
    private boolean answered;

    private volatile long idleDeadline = Clock.NEVER;
    private volatile @Nullable Cancellation tunnelSignal;

    /** The caller has the reader's role, and so owns this. */
    public ClientConnection(
            Connection connection, PoolSettings settings, @Nullable HeaderBlock proxyFields, Pool pool) {
        this.connection = connection;
        this.settings = settings;
        this.proxyFields = proxyFields;
        this.pool = pool;
        this.retireAt = settings.retirement();
        this.idleTimeout = settings.idleTimeout();
    }

    /**
     * Takes an idle connection, or returns false if it is dead. The loop may not have seen its end yet, so for a request
     * that must not be sent twice, {@code probe} asks the kernel.
     */
    public boolean claim(boolean probe) {
        if (!connection.inbox().claim()) {
            return false;
        }
        boolean sound = Clock.coarse() < idleDeadline && (!probe || connection.isQuiet());
        idleDeadline = Clock.NEVER;
        if (!sound) {
            close();
        }
        return sound;
    }

    /** For the owner, whose place the attempt takes. */
    public Http1Attempt attempt(Terms terms) {
        return new Http1Attempt(this, terms, used);
    }

    /** Takes the hints of the first reply. */
    void note(HeaderBlock reply) {
        String hint = answered ? null : reply.first("Keep-Alive");
        answered = true;
        Matcher timeout = hint == null ? null : KEEP_ALIVE_TIMEOUT.matcher(hint);
        if (timeout != null && timeout.find()) {
            long nanos = TimeUnit.SECONDS.toNanos(Long.parseLong(timeout.group(1)));
            idleTimeout = Math.min(idleTimeout, Math.max(nanos / 2, nanos - MARGIN_NANOS));
        }
    }

    /** The owner gives it up, with nothing outstanding. */
    public void rest() {
        Inbox inbox = connection.inbox();
        long now = Clock.coarse();
        used = true;
        idleDeadline = Math.min(retireAt, Clock.plus(now, idleTimeout));
        // Bytes beyond a reply would be taken for the next.
        if (now < retireAt && inbox.cursor().remaining() == 0 && inbox.release()) {
            pool.rest(this);
        } else {
            close();
        }
    }

    /** Gives the rest of the connection to another protocol. The owner still closes it. */
    OpenTunnel tunnel(Cancellation signal) {
        tunnelSignal = signal;
        if (connection.inbox().hasEnded()) {
            inputEnded();
        }
        return new ConnectionTunnel(connection, signal, Clock.NEVER);
    }

    void close() {
        connection.close();
        connection.inbox().settle();
        pool.forget(this);
    }

    @Override
    public void readable() {
        close();
    }

    @Override
    public void inputEnded() {
        Cancellation signal = tunnelSignal;
        if (signal != null) {
            signal.cancel(Reason.DISCONNECT, Threads::startCancelling);
        }
    }

    @Override
    public void sweep(long now) {
        if (now >= idleDeadline && connection.inbox().claim()) {
            connection.afterRead(() -> {
                try {
                    connection.announceClose();
                } catch (IOException _) {
                    // The server has closed first.
                }
                close();
            });
        }
    }
}
