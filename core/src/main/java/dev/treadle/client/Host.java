package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Threads;
import dev.treadle.internal.call.Attempt;
import dev.treadle.internal.call.Terms;
import dev.treadle.internal.http1.ClientConnection;
import dev.treadle.internal.http2.SharedConnection;
import dev.treadle.internal.net.Connection;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** What a client keeps for one origin: its limits, its idle HTTP/1.1 connections and its one HTTP/2 connection. */
final class Host {
    /** A dial that times out says why, so its caller waits this much longer before it gives the dial up for stuck. */
    private static final long DIAL_GRACE_NANOS = 1_000_000_000;

    final Origin origin;
    final Limit calls;
    final Limit streams;

    /** What a snapshot says of a call to it. */
    final String waitingFor;

    private final Dialer dialer;
    private final AtomicInteger connections = new AtomicInteger();

    /** Its own monitor guards it. The latest is used first, so that the others can time out. */
    private final Deque<ClientConnection> idle = new ArrayDeque<>();

    private volatile @Nullable SharedConnection shared;

    /** Until then, the server is taken not to speak HTTP/2. */
    private volatile long http1Until;

    /** Guarded by this: the dial that may bring HTTP/2, which every call waits for. Its result is empty if it did not. */
    private @Nullable CompletableFuture<Optional<SharedConnection>> probing;

    Host(Origin origin, HostLimits limits, Dialer dialer) {
        this.origin = origin;
        this.calls = limits.calls(origin);
        this.streams = limits.streams(origin);
        this.waitingFor = "a reply from " + origin;
        this.dialer = dialer;
    }

    long queueTimeout() {
        return dialer.settings.queueTimeout();
    }

    Client.Pool counts() {
        synchronized (idle) {
            return new Client.Pool(origin.toString(), connections.get(), idle.size());
        }
    }

    boolean isUnused() {
        return connections.get() == 0 && calls.running() == 0 && streams.running() == 0;
    }

    /**
     * Finds or opens a connection for a call that has its permit.
     *
     * @param fresh whether to pass over the idle ones, since one of them has just proved dead
     * @param once whether the request cannot be sent again if this one is dead too
     */
    Attempt attempt(Terms terms, @Nullable Version version, boolean fresh, boolean once) throws IOException {
        if (version == Version.HTTP_2 || (version == null && origin.secure())) {
            SharedConnection http2 = shared;
            if (http2 != null && http2.isOpen()) {
                return http2.attempt(terms);
            }
            if (version == Version.HTTP_2 || Clock.coarse() >= http1Until) {
                Optional<SharedConnection> probed = await(probe(), terms);
                if (probed.isPresent()) {
                    return probed.get().attempt(terms);
                }
                if (version == Version.HTTP_2) {
                    throw new ClientException(
                            ClientException.Kind.TLS, origin, "the server does not offer HTTP/2", null);
                }
            }
        }
        for (ClientConnection connection; !fresh && (connection = takeIdle()) != null; ) {
            if (connection.claim(once)) {
                return connection.attempt(terms);
            }
        }
        return dialOwn(terms, Dialer.Purpose.HTTP_1_1).attempt(terms);
    }

    /** Opens a connection for a call that will switch protocols. An idle one may lead only as far as a proxy. */
    Attempt upgrade(Terms terms) throws IOException {
        return dialOwn(terms, Dialer.Purpose.UPGRADE).attempt(terms);
    }

    private @Nullable ClientConnection takeIdle() {
        synchronized (idle) {
            return idle.pollLast();
        }
    }

    /** It goes on if its first caller leaves, since the others still want it. */
    private synchronized CompletableFuture<Optional<SharedConnection>> probe() {
        SharedConnection http2 = shared;
        if (http2 != null && http2.isOpen()) {
            return CompletableFuture.completedFuture(Optional.of(http2));
        }
        if (probing == null || probing.isDone()) {
            probing = dial(Dialer.Purpose.HTTP_2, new Cancellation(), dialled -> {
                if (dialled.http2()) {
                    SharedConnection started = share(dialled.connection());
                    shared = started;
                    return Optional.of(started);
                }
                http1Until = dialer.settings.retirement();
                pool(dialled).rest();
                return Optional.empty();
            });
        }
        return probing;
    }

    private ClientConnection dialOwn(Terms terms, Dialer.Purpose purpose) throws IOException {
        Cancellation signal = new Cancellation();
        CompletableFuture<ClientConnection> dial = dial(purpose, signal, this::pool);
        try {
            return await(dial, terms);
        } catch (Throwable e) {
            signal.cancel(Reason.REQUESTED);
            var _ = dial.thenAccept(ClientConnection::rest);
            throw e;
        }
    }

    /** On a thread of its own, so that no step of it can keep a caller who has been cancelled. */
    private <T> CompletableFuture<T> dial(
            Dialer.Purpose purpose, Cancellation signal, Function<Dialer.Dialled, T> adopt) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Threads.startAwaited("treadle-dial", () -> {
            try {
                result.complete(adopt.apply(dialer.dial(origin, purpose, signal)));
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }

    private <T> T await(CompletableFuture<T> dial, Terms terms) throws IOException {
        long deadline = Clock.plus(Clock.exact() + DIAL_GRACE_NANOS, dialer.settings.connectTimeout());
        try {
            return Awaited.get(dial, "a connection to " + origin, deadline, terms.signal());
        } catch (SocketTimeoutException e) {
            throw explain(e);
        } catch (ExecutionException e) {
            throw explain(Objects.requireNonNull(e.getCause()));
        }
    }

    /** Each caller gets an exception of its own. */
    private ClientException explain(Throwable cause) {
        String detail = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
        ClientException.Kind kind =
                cause instanceof SSLException ? ClientException.Kind.TLS : ClientException.Kind.CONNECT;
        return switch (cause) {
            case ClientException e ->
                new ClientException(
                        e.kind(), origin, detail.substring(e.origin().length() + 2), null);
            case SocketTimeoutException _ ->
                new ClientException(
                        kind,
                        origin,
                        "no connection after " + Clock.describe(dialer.settings.connectTimeout())
                                + " (connectTimeout): " + detail,
                        cause);
            case UnknownHostException _ ->
                new ClientException(kind, origin, "the name was not found: " + detail, cause);
            case SSLException _ -> new ClientException(kind, origin, "the TLS handshake failed: " + detail, cause);
            default -> new ClientException(kind, origin, "cannot connect: " + detail, cause);
        };
    }

    private SharedConnection share(Connection connection) {
        return SharedConnection.start(connection, dialer.settings, origin.toString(), count(connection));
    }

    private ClientConnection pool(Dialer.Dialled dialled) {
        Runnable uncount = count(dialled.connection());
        ClientConnection pooled = new ClientConnection(
                dialled.connection(), dialer.settings, dialled.proxyFields(), new ClientConnection.Pool() {
                    @Override
                    public void rest(ClientConnection connection) {
                        synchronized (idle) {
                            idle.addLast(connection);
                        }
                    }

                    @Override
                    public void forget(ClientConnection connection) {
                        synchronized (idle) {
                            idle.remove(connection);
                        }
                        uncount.run();
                    }
                });
        dialled.connection().attach(pooled);
        return pooled;
    }

    /** Returns what to run, any number of times, once the connection has closed. */
    private Runnable count(Connection connection) {
        connections.incrementAndGet();
        return () -> {
            if (dialer.forget(connection)) {
                connections.decrementAndGet();
            }
        };
    }
}
