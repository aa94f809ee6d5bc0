package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.Registration;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.call.PoolSettings;
import dev.treadle.internal.http1.ProxyTunnel;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Connector;
import dev.treadle.internal.net.Engine;
import dev.treadle.internal.net.TlsHandshake;
import dev.treadle.tls.Tls;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** Opens a client's connections: the address, a proxy, TLS. It knows all that are open, and holds the engine for them. */
final class Dialer {
    private static final String HTTP_2 = "h2";
    private static final String HTTP_1_1 = "http/1.1";

    /** Until it is handed on, a connection's one reader is the thread that dials. */
    private static final Connection.Protocol DIALLING = new Connection.Protocol() {
        @Override
        public void readable() {}

        @Override
        public void inputEnded() {}

        @Override
        public void sweep(long now) {}
    };

    final PoolSettings settings;

    private final Lookup lookup;
    private final @Nullable Path unixSocket;
    private final @Nullable ProxySelector proxies;
    private final HeaderBlock proxyFields;
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();
    private final Cancellation closing = new Cancellation();

    // Guarded by this.
    private @Nullable Engine engine;

    /** The default is made on first use, since reading the JDK's trust takes a tenth of a second. */
    private volatile @Nullable Tls tls;

    /** What a connection is for. A proxy passes on plain HTTP/1.1 itself, and the rest in a tunnel: RFC 6455 §4.1. */
    enum Purpose {
        HTTP_1_1,
        HTTP_2,
        UPGRADE
    }

    /**
     * A connection whose reader's role goes to whoever takes it.
     *
     * @param proxyFields not null if it leads to a proxy that takes absolute targets
     */
    record Dialled(
            Connection connection, boolean http2, @Nullable HeaderBlock proxyFields) {}

    Dialer(
            PoolSettings settings,
            Lookup lookup,
            @Nullable Tls tls,
            @Nullable Path unixSocket,
            @Nullable ProxySelector proxies,
            HeaderBlock proxyFields) {
        this.settings = settings;
        this.lookup = lookup;
        this.tls = tls;
        this.unixSocket = unixSocket;
        this.proxies = proxies;
        this.proxyFields = proxyFields;
    }

    /**
     * Tries each of the host's proxies in turn, each with a share of the time. One that answers has the last word, so
     * that its refusal is not got around. The signal gives the dial up.
     */
    Dialled dial(Origin origin, Purpose purpose, Cancellation signal) throws IOException {
        long deadline = Clock.plus(Clock.exact(), settings.connectTimeout());
        URI uri = URI.create(origin.toString());
        try (Registration _ = closing.onCancel(() -> signal.cancel(Reason.SHUTDOWN))) {
            Queue<Proxy> routes =
                    new ArrayDeque<>(proxies == null || unixSocket != null ? List.of() : proxies.select(uri));
            while (true) {
                Proxy proxy = Objects.requireNonNullElse(routes.poll(), Proxy.NO_PROXY);
                if (proxy.type() == Proxy.Type.HTTP) {
                    lookup.checkAllAllowed(origin, deadline, signal);
                }
                long now = Clock.exact();
                Connection connection;
                try {
                    connection = connect(origin, proxy, now + (deadline - now) / (routes.size() + 1), signal);
                } catch (ConnectException | UnknownHostException | SocketTimeoutException e) {
                    if (proxies != null && proxy.address() != null) {
                        proxies.connectFailed(uri, proxy.address(), e);
                    }
                    if (routes.isEmpty()) {
                        throw e;
                    }
                    continue;
                }
                return prepare(connection, origin, proxy, purpose, deadline, signal);
            }
        }
    }

    private Connection connect(Origin origin, Proxy proxy, long deadline, Cancellation signal) throws IOException {
        List<SocketAddress> addresses;
        if (unixSocket != null) {
            addresses = List.of(UnixDomainSocketAddress.of(unixSocket));
        } else if (proxy.type() == Proxy.Type.DIRECT) {
            addresses = lookup.allowed(origin, deadline, signal);
        } else if (proxy.type() == Proxy.Type.HTTP && proxy.address() instanceof InetSocketAddress at) {
            addresses = at.isUnresolved()
                    ? List.copyOf(lookup.all(at.getHostString(), at.getPort(), deadline, signal))
                    : List.of(at);
        } else {
            throw new ConnectException("only HTTP proxies are supported, not " + proxy);
        }
        return Connector.connect(engine(), addresses, settings.connection(), deadline, signal);
    }

    private Dialled prepare(
            Connection connection, Origin origin, Proxy proxy, Purpose purpose, long deadline, Cancellation signal)
            throws IOException {
        connection.attach(DIALLING);
        connection.inbox().claim();
        open.add(connection);
        try {
            Dialled dialled;
            try (Registration _ = signal.onCancel(connection::close)) {
                connection.start();
                boolean offerHttp2 = purpose == Purpose.HTTP_2;
                boolean proxied = proxy.type() == Proxy.Type.HTTP;
                boolean tunnelled = proxied && (origin.secure() || purpose != Purpose.HTTP_1_1);
                if (tunnelled) {
                    ProxyTunnel.open(
                            connection, origin.host() + ":" + origin.port(), proxyFields, settings.head(), deadline);
                }
                boolean http2 = origin.secure() ? secure(connection, origin, offerHttp2, deadline) : offerHttp2;
                dialled = new Dialled(connection, http2, proxied && !tunnelled ? proxyFields : null);
            }
            closing.throwIfCancelled();
            return dialled;
        } catch (Throwable e) {
            connection.close();
            connection.inbox().settle();
            forget(connection);
            throw e;
        }
    }

    /** Returns whether the server chose HTTP/2. */
    private boolean secure(Connection connection, Origin origin, boolean offerHttp2, long deadline) throws IOException {
        SSLEngine session = tls().newClientEngine(origin.host(), origin.port());
        SSLParameters parameters = session.getSSLParameters();
        parameters.setApplicationProtocols(offerHttp2 ? new String[] {HTTP_2, HTTP_1_1} : new String[] {HTTP_1_1});
        session.setSSLParameters(parameters);
        TlsHandshake.run(connection, session, deadline);
        return HTTP_2.equals(session.getApplicationProtocol());
    }

    private Tls tls() throws IOException {
        Tls known = tls;
        if (known == null) {
            known = DefaultTls.get();
            tls = known;
        }
        return known;
    }

    private static final class DefaultTls {
        private static @Nullable Tls shared;

        static synchronized Tls get() throws IOException {
            if (shared == null) {
                shared = Tls.builder().build();
            }
            return shared;
        }
    }

    private synchronized Engine engine() throws IOException {
        closing.throwIfCancelled();
        if (engine == null) {
            engine = Engine.acquire();
        }
        return engine;
    }

    /** The connection has closed. Returns false if that was known. */
    boolean forget(Connection connection) {
        return open.remove(connection);
    }

    boolean isClosed() {
        return closing.isCancelled();
    }

    void close() {
        closing.cancel(Reason.SHUTDOWN);
        open.forEach(Connection::close);
        Engine held;
        synchronized (this) {
            held = engine;
            engine = null;
        }
        if (held != null) {
            held.release();
        }
    }
}
