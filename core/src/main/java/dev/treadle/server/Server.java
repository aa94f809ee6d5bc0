package dev.treadle.server;

import dev.treadle.internal.exchange.OpenConnections;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;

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
    private final List<SocketAddress> addresses;
    private final long grace;

    Server(Supervisor supervisor, OpenConnections connections, List<SocketAddress> addresses, long grace) {
        this.supervisor = supervisor;
        this.connections = connections;
        this.addresses = List.copyOf(addresses);
        this.grace = grace;
    }

    public static ServerBuilder builder() {
        return new ServerBuilder();
    }

    /** Where each listener is bound: the one from {@code host} and {@code port} first, then the others in order. */
    public List<SocketAddress> addresses() {
        return addresses;
    }

    /** The port of the first TCP listener, which is the way to learn what port 0 became. */
    public int port() {
        return firstTcp().getPort();
    }

    /** The first TCP listener as a URI with no path, such as {@code http://127.0.0.1:8080}. */
    public URI uri() {
        InetSocketAddress address = firstTcp();
        return URI.create("http://"
                + (address.getAddress().isAnyLocalAddress()
                        ? "127.0.0.1:" + address.getPort()
                        : ListenSocket.describe(address)));
    }

    private InetSocketAddress firstTcp() {
        for (SocketAddress address : addresses) {
            if (address instanceof InetSocketAddress tcp) {
                return tcp;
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

    /** Waits until the server has stopped. */
    public void await() throws InterruptedException {
        supervisor.awaitStop();
    }

    /** Begins the stop that {@link #close} describes, and returns at once. This is the one to call from a handler. */
    public void shutdown() {
        supervisor.requestStop(0, grace);
    }

    /** {@link #close} with a grace period of its own. It can shorten a stop that is under way. */
    public void stop(Duration stopGrace) {
        supervisor.requestStop(0, ServerBuilder.nanos("stopGrace", stopGrace, 0));
        supervisor.awaitStopUninterruptibly();
    }

    /**
     * Stops accepting, closes idle connections, and waits for running requests. Those that outlast the grace period are
     * cancelled, and have one more second to end before their connections are reset. An interrupt ends the grace
     * period.
     */
    @Override
    public void close() {
        shutdown();
        supervisor.awaitStopUninterruptibly();
    }
}
