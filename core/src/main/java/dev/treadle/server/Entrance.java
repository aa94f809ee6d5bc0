package dev.treadle.server;

import dev.treadle.internal.base.Log;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.http1.ServerConnection;
import dev.treadle.internal.net.Acceptor;
import dev.treadle.internal.net.ByteBudget;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.ConnectionSettings;
import dev.treadle.internal.net.Engine;
import dev.treadle.internal.net.MemoryConnection;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** A listener of a running server: its socket, the engine that it runs on, and the service behind it. */
final class Entrance implements Acceptor.Sink {
    private static final Log LOG = new Log("dev.treadle.server");

    private final Service service;
    private final Opening.Steps steps;
    private final ConnectionSettings settings;
    private final Engine engine;
    private @Nullable ListenSocket socket;
    private @Nullable Acceptor acceptor;

    // Guarded by this.
    private boolean closed;

    Entrance(Service service, Opening.Steps steps) throws IOException {
        this.steps = steps;
        boolean platform = service.threads().arePlatform();
        ByteBudget transit = service.bounds().transit();
        this.service = service;
        this.settings = new ConnectionSettings(
                service.settings().writeTimeout(), platform ? new ByteBudget(transit.capacity()) : transit);
        this.engine = platform ? Engine.onPlatformThreads() : Engine.acquire();
    }

    void bind(SocketAddress address) throws IOException {
        socket = ListenSocket.bind(address);
    }

    /** The address that it really has, or null in memory. */
    @Nullable
    SocketAddress address() {
        return socket == null ? null : socket.address();
    }

    String scheme() {
        return steps.tls() == null ? "http" : "https";
    }

    void startAccepting() throws IOException {
        if (socket != null) {
            acceptor = new Acceptor(engine, socket.channel(), settings, this);
        }
    }

    synchronized LocalConnection connect() throws ConnectException {
        if (closed) {
            throw new ConnectException("the server has stopped accepting");
        }
        MemoryConnection connection = new MemoryConnection(engine, settings);
        accepted(connection);
        return new LocalConnection(connection.peerInput(), connection.peerOutput());
    }

    @Override
    public void accepted(Connection connection) {
        if (steps.isEmpty()) {
            new ServerConnection(service, connection).start();
        } else {
            new Opening(steps, service, connection).start();
        }
    }

    @Override
    public void makeRoom() {
        service.connections().evictOldest();
    }

    /** Stops accepting. The open connections go on until {@link #release}. */
    void close() {
        synchronized (this) {
            closed = true;
        }
        if (socket == null) {
            return;
        }
        try {
            // First, while the socket still answers: after that, a successor may have put its own file there.
            socket.unlink();
        } catch (IOException e) {
            LOG.fault("removing a socket file failed", e);
        }
        if (acceptor != null) {
            acceptor.close();
        } else {
            socket.closeUnused();
        }
    }

    void release() {
        engine.release();
    }
}
