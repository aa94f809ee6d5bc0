package dev.treadle.server;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.PinReport;
import dev.treadle.concurrent.Task;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.exchange.Bounds;
import dev.treadle.internal.exchange.OpenConnections;
import dev.treadle.internal.exchange.ServerExchange;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A running server. It keeps the JVM alive until it is stopped, and stops gracefully when the JVM is told to exit.
 *
 * {@snippet :
 * try (Server server = Server.builder().port(8080).handler(app).start()) {
 *     server.await();
 * }
 * }
 */
public final class Server implements AutoCloseable {
    private final Supervisor supervisor;
    private final OpenConnections connections;
    private final List<Entrance> entrances;
    private final long grace;
    private final Bounds bounds;
    private final @Nullable PinReport pins;

    Server(
            Supervisor supervisor,
            OpenConnections connections,
            List<Entrance> entrances,
            long grace,
            Bounds bounds,
            @Nullable PinReport pins) {
        this.bounds = bounds;
        this.pins = pins;
        this.supervisor = supervisor;
        this.connections = connections;
        this.entrances = List.copyOf(entrances);
        this.grace = grace;
    }

    public static ServerBuilder builder() {
        return new ServerBuilder();
    }

    /** Where each socket is bound: the one from {@code host} and {@code port} first, then the others in order. */
    public List<SocketAddress> addresses() {
        return entrances.stream()
                .map(Entrance::address)
                .filter(Objects::nonNull)
                .toList();
    }

    /** The port of the first TCP listener, which is the way to learn what port 0 became. */
    public int port() {
        return uri().getPort();
    }

    /** The first TCP listener as a URI with no path, such as {@code http://127.0.0.1:8080}. */
    public URI uri() {
        for (Entrance entrance : entrances) {
            if (entrance.address() instanceof InetSocketAddress tcp) {
                return URI.create(entrance.scheme() + "://"
                        + (tcp.getAddress().isAnyLocalAddress()
                                ? "127.0.0.1:" + tcp.getPort()
                                : ListenSocket.describe(tcp)));
            }
        }
        throw new IllegalStateException("this server has no TCP listener");
    }

    /** False from the first moment of a stop. A readiness probe should report this. */
    public boolean isReady() {
        return !connections.isDraining();
    }

    /** The number of open connections, counting a closed one until its handler has ended. */
    public int connectionCount() {
        return connections.size();
    }

    /** The bound on requests in flight, to read its counts or to resize it. */
    public Limit requests() {
        return bounds.requests();
    }

    /** The bound on {@linkplain dev.treadle.http.Request#markLongLived long-lived} replies. */
    public Limit streams() {
        return bounds.streams();
    }

    /** How much of {@link ServerBuilder#maxBufferedBytes} is in use. */
    public long bufferedBytes() {
        return bounds.bufferedBytes();
    }

    /** The places in this process where virtual threads were pinned. Empty without {@link ServerBuilder#reportPins}. */
    public List<PinReport.Site> pins() {
        return pins == null ? List.of() : pins.sites();
    }

    /** Opens a connection with no socket: to the first {@linkplain Listener#inMemory listener in memory}, or the first. */
    public LocalConnection connect() throws IOException {
        return entrances.stream()
                .filter(entrance -> entrance.address() == null)
                .findFirst()
                .orElse(entrances.getFirst())
                .connect();
    }

    /** Waits until the server has stopped. */
    public void await() throws InterruptedException {
        supervisor.awaitStop();
    }

    /** Begins the stop that {@link #close} describes, and returns as soon as new connections are refused. */
    public void shutdown() {
        supervisor.requestStop(0, grace);
        supervisor.awaitClosed();
    }

    /** {@link #close} with a grace period of its own. It can shorten a stop that is under way. */
    public void stop(Duration stopGrace) {
        supervisor.requestStop(0, Settings.notNegative("stopGrace", stopGrace));
        awaitStopUnlessServing();
    }

    /**
     * Stops accepting, closes idle connections, cancels long-lived replies, and waits for running requests. Those that
     * outlast the grace period are cancelled, and have one more second to end before their connections are reset. An
     * interrupt ends the grace period. Called by one of this server's own requests, it does not wait, since it would be
     * waiting for itself.
     */
    @Override
    public void close() {
        shutdown();
        awaitStopUnlessServing();
    }

    private void awaitStopUnlessServing() {
        ServerExchange exchange = Task.enclosing(ServerExchange.class);
        if (exchange == null || !exchange.isAmong(connections)) {
            supervisor.awaitStopUninterruptibly();
        }
    }
}
