package dev.treadle.internal.http1;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Task;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.BodyDecoder;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.codec.http1.RequestParser;
import dev.treadle.internal.exchange.Linger;
import dev.treadle.internal.exchange.RefusedRequest;
import dev.treadle.internal.exchange.ServedConnection;
import dev.treadle.internal.exchange.ServerSettings;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.http2.Http2Connection;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Engine;
import dev.treadle.internal.net.Inbox;
import dev.treadle.internal.net.Outbox;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of an HTTP/1.1 connection.
 *
 * <p>A turn parses one head, serves that request, and then starts the next turn or leaves the connection idle.
 */
public final class ServerConnection extends ServedConnection {

    /** Reading the time for every pipelined request would add a fortieth to its cost. */
    private static final int REQUESTS_PER_LOOK = 4;

    // Owned by the reader. The sweep reads the times without a lock, and only to decide whether to start a reader.
    private @Nullable RequestParser parser;
    private long idleSince = Clock.coarse();
    private long headDeadline = Clock.NEVER;
    private int pipelined;
    private boolean used;
    private boolean evicted;

    private volatile @Nullable Http1Exchange exchange;

    public ServerConnection(Service service, Connection connection) {
        super(service, connection);
    }

    @Override
    protected boolean advance() throws IOException {
        Inbox inbox = connection.inbox();
        RequestParser partial = parser == null ? new RequestParser(settings().head()) : parser;
        RequestHead head;
        try {
            head = readHead(partial);
        } catch (BadMessageException e) {
            // The preface of HTTP/2 begins as a request line with a version that is not supported.
            if (!used && partial.method().equals("PRI") && speaksCleartextHttp2()) {
                new Http2Connection(service, connection, null).succeed(this);
                return true;
            }
            return refuse(partial, Status.of(e.status()), e.detail());
        }
        if (head != null) {
            if (head.headers().has(KnownHeader.UPGRADE) && upgradeToHttp2(head)) {
                return true;
            }
            if (!serve(head)) {
                return false;
            }
            if (inbox.cursor().remaining() > 0) {
                // Each thread of a pipeline queues the next, so its carrier's queue never drains by itself.
                if (++pipelined % REQUESTS_PER_LOOK == 0 && connection.isStarvingOthers()) {
                    Thread.interrupted();
                    Engine.shareCarrier();
                }
                readable();
                return true;
            }
        } else if (inbox.cursor().remaining() > 0) {
            if (!awaitRestOfHead(partial)) {
                return false;
            }
        } else {
            forgetHead(); // It was only an empty line, if anything.
            if (inbox.isExhausted() || Clock.coarse() >= idleDeadline()) {
                connection.outbox().flush(null);
                connection.announceClose();
                return false;
            }
        }
        exchange = null;
        if ((head != null && service.connections().isStopping()) || !inbox.release()) {
            readable();
        }
        return true;
    }

    /** Over TLS, only ALPN may choose it: RFC 9113 §3.3. */
    private boolean speaksCleartextHttp2() {
        return settings().http2() && connection.tlsSession().isEmpty();
    }

    private boolean upgradeToHttp2(RequestHead head) {
        Http2Connection.Upgrade upgrade =
                speaksCleartextHttp2() && !service.connections().isDraining() ? H2cUpgrade.of(head) : null;
        if (upgrade == null) {
            return false;
        }
        Outbox outbox = connection.outbox();
        synchronized (outbox) {
            outbox.buffer(256).append(H2cUpgrade.ACCEPTANCE);
        }
        new Http2Connection(service, connection, upgrade).succeed(this);
        return true;
    }

    private @Nullable RequestHead readHead(RequestParser partial) throws BadMessageException {
        Inbox inbox = connection.inbox();
        RequestHead head;
        do {
            head = partial.parse(inbox.cursor());
        } while (head == null && inbox.poll());
        if (head != null && head.bodyLength() == RequestHead.CHUNKED) {
            // Framing that is visibly broken already must not reach a handler.
            BodyDecoder.checkChunks(inbox.cursor(), settings().head());
        }
        return head;
    }

    private boolean awaitRestOfHead(RequestParser partial) throws IOException {
        Inbox inbox = connection.inbox();
        if (inbox.isExhausted()) {
            return refuse(partial, Status.BAD_REQUEST, "request head ends early");
        }
        if (!inbox.keepPartOfHead()) {
            String head = "a head of over " + inbox.cursor().remaining() + " bytes";
            return refuse(partial, Status.SERVICE_UNAVAILABLE, service.bounds().describeNoRoom(head));
        }
        long now = Clock.exact();
        if (parser == null) {
            parser = partial;
            headDeadline = Clock.plus(now, settings().headTimeout());
        }
        if (now >= headDeadline) {
            return refuse(
                    partial,
                    Status.REQUEST_TIMEOUT,
                    "request head is not whole after "
                            + Clock.describe(settings().headTimeout()) + " (headTimeout): "
                            + inbox.cursor().remaining() + " bytes so far");
        }
        return true;
    }

    private void forgetHead() {
        parser = null;
        headDeadline = Clock.NEVER;
    }

    private boolean serve(RequestHead head) throws IOException {
        forgetHead();
        used = true;
        evicted = false;
        Http1Reply reply = new Http1Reply(service, connection, head.method(), head.http10(), head.keepAlive());
        Http1Exchange current = new Http1Exchange(service, connection, this, head, reply);
        exchange = current;
        if (connection.inbox().hasEnded()) {
            current.inputEnded();
        }
        if (current.serve()) {
            idleSince = Clock.coarse();
            return true;
        }
        if (!reply.needsReset()) {
            Thread.interrupted(); // A hook may have left one.
            connection.outbox().flush(null);
            if (current.needsLinger()) {
                Linger.on(connection, service);
            } else {
                connection.announceClose();
            }
        }
        return false;
    }

    /** Always returns false. */
    private boolean refuse(RequestParser partial, Status status, String detail) throws IOException {
        refuse(service, connection, partial.method(), status, detail);
        return false;
    }

    /** Answers a request that no handler will see, as the last on its connection. The caller is the reader. */
    public static void refuse(Service service, Connection connection, String method, Status status, String detail)
            throws IOException {
        Http1Reply reply = new Http1Reply(service, connection, method, false, false);
        reply.waitUntil(new Cancellation());
        new RefusedRequest(service, connection, reply, Version.HTTP_1_1, status, detail).refuse(method);
        Linger.on(connection, service);
    }

    /** The coarse clock may have been a tick behind when it was read, and a timeout must not come early. */
    private long idleDeadline() {
        if (service.connections().isStopping()) {
            return used ? 0 : idleSince + Clock.TICK_NANOS + Linger.STOP_PATIENCE_NANOS;
        }
        return evicted ? 0 : Clock.plus(idleSince + Clock.TICK_NANOS, settings().idleTimeout());
    }

    private ServerSettings settings() {
        return service.settings();
    }

    @Override
    public void inputEnded() {
        Http1Exchange current = exchange;
        if (current != null) {
            current.inputEnded();
        }
    }

    @Override
    public void sweep(long now) {
        long deadline = headDeadline == Clock.NEVER ? idleDeadline() : headDeadline;
        if (now >= deadline && exchange == null) {
            connection.wakeReader();
        }
    }

    @Override
    public long idleSince() {
        return exchange == null && headDeadline == Clock.NEVER ? idleSince : Clock.NEVER;
    }

    @Override
    public void forEachExchange(Consumer<Task> action) {
        Http1Exchange current = exchange;
        if (current != null && !current.isOver()) {
            action.accept(current);
        }
    }

    @Override
    public void evict() {
        connection.afterRead(() -> {
            if (connection.inbox().claim()) {
                evicted = true;
                connection.protocol().readable();
            }
        });
    }

    @Override
    public void stop() {
        Http1Exchange current = exchange;
        if (current != null) {
            current.serverStopping();
        }
        connection.afterRead(() -> sweep(Clock.coarse()));
    }

    @Override
    public void cancel() {
        Http1Exchange current = exchange;
        if (current == null) {
            abort();
        } else {
            current.serverStopped();
        }
    }
}
