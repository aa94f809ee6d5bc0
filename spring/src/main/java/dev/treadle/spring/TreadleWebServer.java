package dev.treadle.spring;

import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.servlet.ServletContainer;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.server.GracefulShutdownCallback;
import org.springframework.boot.web.server.GracefulShutdownResult;
import org.springframework.boot.web.server.PortInUseException;
import org.springframework.boot.web.server.Shutdown;
import org.springframework.boot.web.server.WebServer;
import org.springframework.boot.web.server.WebServerException;

/** A Treadle server in Boot's life cycle. It can be stopped and started again; its servlets and sessions last until it is destroyed. */
public final class TreadleWebServer implements WebServer {
    /** Spring owns the deadline, and calls {@link #stop} when it has passed. */
    private static final Duration UNTIL_STOPPED = Duration.ofDays(1);

    private final ServletContainer container;
    private final Supplier<ServerBuilder> settings;
    private final int wantedPort;
    private final Shutdown shutdown;
    private volatile @Nullable Server server;

    TreadleWebServer(ServletContainer container, Supplier<ServerBuilder> settings, int wantedPort, Shutdown shutdown) {
        this.container = container;
        this.settings = settings;
        this.wantedPort = wantedPort;
        this.shutdown = shutdown;
    }

    /** Empty unless it is running. */
    public Optional<Server> server() {
        return Optional.ofNullable(server);
    }

    public ServletContainer container() {
        return container;
    }

    @Override
    public synchronized void start() {
        try {
            container.loadServlets();
            if (server == null && wantedPort >= 0) {
                server = settings.get()
                        .stopOnExit(false)
                        .stopGrace(UNTIL_STOPPED)
                        .start();
            }
        } catch (IOException | ServletException | RuntimeException e) {
            PortInUseException.throwIfPortBindingException(e, () -> wantedPort);
            throw new WebServerException("Unable to start Treadle", e);
        }
    }

    @Override
    public int getPort() {
        return server().map(Server::port).orElse(-1);
    }

    @Override
    public void shutDownGracefully(GracefulShutdownCallback callback) {
        Server running = server;
        if (running == null || shutdown != Shutdown.GRACEFUL) {
            callback.shutdownComplete(GracefulShutdownResult.IMMEDIATE);
            return;
        }
        running.shutdown();
        Thread.ofPlatform().name("treadle-shutdown").start(() -> {
            running.close();
            callback.shutdownComplete(
                    running.equals(server) ? GracefulShutdownResult.IDLE : GracefulShutdownResult.REQUESTS_ACTIVE);
        });
    }

    @Override
    public synchronized void stop() {
        Server running = server;
        server = null;
        if (running != null) {
            running.stop(Duration.ZERO);
        }
    }

    @Override
    public void destroy() {
        stop();
        container.close();
    }
}
