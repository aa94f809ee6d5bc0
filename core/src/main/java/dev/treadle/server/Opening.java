package dev.treadle.server;

import dev.treadle.concurrent.Task;
import dev.treadle.http.Status;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.RequestParser;
import dev.treadle.internal.codec.proxy.ProxyHeader;
import dev.treadle.internal.exchange.Linger;
import dev.treadle.internal.exchange.Refusals;
import dev.treadle.internal.exchange.ServedConnection;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.http1.ServerConnection;
import dev.treadle.internal.http2.Http2Connection;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import dev.treadle.internal.net.TlsHandshake;
import dev.treadle.tls.Tls;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * What comes before a connection's protocol is known: the PROXY header, the TLS handshake, and a look at the first
 * bytes. It has no thread until the client speaks. A listener that needs none of this skips it.
 */
final class Opening extends ServedConnection {

    private final Steps steps;

    private final long acceptedAt = Clock.exact();
    private volatile boolean begun;
    private volatile boolean unwanted;

    /** What a listener asks for. */
    record Steps(boolean proxied, @Nullable Tls tls, List<Protocol> protocols) {
        /** Finds at start-up what would fail every connection. */
        void check(Listener listener) {
            if (tls != null) {
                tls.requireKey();
            } else if (protocols.stream().anyMatch(protocol -> protocol.alpn != null)) {
                throw new IllegalStateException("a protocol on " + listener + " is chosen by ALPN, which needs TLS");
            }
        }

        boolean isEmpty() {
            return !proxied && tls == null && protocols.isEmpty();
        }
    }

    Opening(Steps steps, Service service, Connection connection) {
        super(service, connection);
        this.steps = steps;
    }

    @Override
    protected void startTurn() {
        begun = true;
        super.startTurn();
    }

    @Override
    protected boolean advance() throws IOException {
        try {
            return connection.inbox().cursor().remaining() > 0 && open();
        } catch (BadMessageException | SSLException | SocketTimeoutException e) {
            refuse(e);
            return false;
        }
    }

    private void refuse(IOException cause) throws IOException {
        String problem = switch (cause) {
            case SSLException e -> "the TLS handshake failed: " + Log.quote(String.valueOf(e.getMessage()));
            case SocketTimeoutException e ->
                e.getMessage() + " after " + Clock.describe(service.settings().handshakeTimeout())
                        + " (handshakeTimeout)";
            default -> String.valueOf(cause.getMessage());
        };
        Refusals.logClose(connection.remoteAddress(), problem);
        if (!(cause instanceof SocketTimeoutException)) {
            Linger.on(connection, service);
        }
    }

    /** Returns true if another member has the connection now. */
    private boolean open() throws IOException {
        long deadline = Clock.plus(Clock.exact(), service.settings().handshakeTimeout());
        if (steps.proxied) {
            readProxyHeader(deadline);
        }
        String negotiated = "";
        if (steps.tls != null) {
            ByteCursor in = connection.inbox().cursor();
            if (in.remaining() == 0) {
                awaitInput(deadline, "the TLS handshake timed out");
            }
            if (in.array()[in.position()] != RequestParser.TLS_HANDSHAKE_RECORD) {
                ServerConnection.refuse(service, connection, "", Status.BAD_REQUEST, "this port speaks TLS: use https");
                return false;
            }
            negotiated = handshake(steps.tls, deadline);
        }
        Protocol other = choose(negotiated);
        if (other != null) {
            TunnelledConnection.takeOver(service, connection, this, other.handler);
        } else if (negotiated.equals("h2")) {
            new Http2Connection(service, connection, null).succeed(this);
        } else {
            new ServerConnection(service, connection).succeed(this);
        }
        return true;
    }

    private void readProxyHeader(long deadline) throws IOException {
        ProxyHeader header;
        while ((header = ProxyHeader.parse(connection.inbox().cursor())) == null) {
            awaitInput(deadline, "the PROXY header is not whole");
        }
        if (header.source() != null && header.destination() != null) {
            connection.standFor(header.source(), header.destination());
        }
    }

    private void awaitInput(long deadline, String problem) throws IOException {
        Inbox inbox = connection.inbox();
        if (!inbox.fill(deadline)) {
            throw inbox.isExhausted() ? new EOFException() : new SocketTimeoutException(problem);
        }
    }

    /** Returns the protocol that ALPN chose, or an empty string. */
    private String handshake(Tls tls, long deadline) throws IOException {
        List<String> names = new ArrayList<>();
        for (Protocol protocol : steps.protocols) {
            if (protocol.alpn != null) {
                names.add(protocol.alpn);
            }
        }
        if (service.settings().http2()) {
            names.add("h2");
        }
        names.addAll(List.of("http/1.1", "http/1.0"));
        SSLEngine engine = tls.newServerEngine();
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setApplicationProtocols(names.toArray(String[]::new));
        engine.setSSLParameters(parameters);
        TlsHandshake.run(connection, engine, deadline);
        return engine.getApplicationProtocol();
    }

    /** Returns null for HTTP. */
    private @Nullable Protocol choose(String negotiated) {
        long deadline = Clock.plus(Clock.exact(), service.settings().headTimeout());
        for (Protocol protocol : steps.protocols) {
            if (negotiated.isEmpty()
                    ? protocol.prefix != null && startsWith(protocol.prefix, deadline)
                    : negotiated.equals(protocol.alpn)) {
                return protocol;
            }
        }
        return null;
    }

    private boolean startsWith(byte[] prefix, long deadline) {
        Inbox inbox = connection.inbox();
        while (inbox.cursor().mayStartWith(prefix)) {
            if (inbox.cursor().remaining() >= prefix.length) {
                return true;
            }
            if (!inbox.fill(deadline)) {
                break;
            }
        }
        return false;
    }

    @Override
    public void inputEnded() {}

    @Override
    public void sweep(long now) {
        long patience = steps.proxied || steps.tls != null
                ? service.settings().handshakeTimeout()
                : service.settings().idleTimeout();
        if (service.connections().isStopping()) {
            patience = begun ? 4 * Linger.STOP_PATIENCE_NANOS : Linger.STOP_PATIENCE_NANOS;
        }
        if (unwanted || now >= Clock.plus(acceptedAt, patience)) {
            if (!begun) {
                connection.wakeReader();
            } else if (service.connections().isStopping()) {
                connection.close();
            }
        }
    }

    @Override
    public long idleSince() {
        return begun ? Clock.NEVER : acceptedAt;
    }

    @Override
    public void forEachExchange(Consumer<Task> action) {}

    @Override
    public void evict() {
        unwanted = true;
    }

    @Override
    public void stop() {}

    @Override
    public void cancel() {
        abort();
    }
}
