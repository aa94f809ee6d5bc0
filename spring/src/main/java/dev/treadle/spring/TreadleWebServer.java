package dev.treadle.spring;

import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.servlet.ServletContainer;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.server.GracefulShutdownCallback;
import org.springframework.boot.web.server.GracefulShutdownResult;
import org.springframework.boot.web.server.PortInUseException;
import org.springframework.boot.web.server.Shutdown;
import org.springframework.boot.web.server.WebServer;
import org.springframework.boot.web.server.WebServerException;

/** A Treadle server in Boot's life cycle. It can be stopped and started again; its servlets and sessions last until it is destroyed. */
public final class TreadleWebServer implements WebServer {
    private static final Log LOG = LogFactory.getLog(TreadleWebServer.class);

    /** Spring owns the deadline, and calls {@link #stop} when it has passed. */
    private static final Duration UNTIL_STOPPED = Duration.ofDays(1);

    /** In the message of a failure to bind, which is all that says which of several it was. */
    private static final Pattern PORT = Pattern.compile(":(\\d+): ");

    private final ServletContainer container;
    private final @Nullable Supplier<ServerBuilder> settings;
    private final List<String> schemes;
    private final Shutdown shutdown;
    private final CompletableFuture<@Nullable Void> destroyed = new CompletableFuture<>();
    private volatile @Nullable Server server;
    private boolean keptAlive;

    /**
     * @param settings null to listen nowhere
     * @param schemes those of the first listeners, in order
     */
    TreadleWebServer(
            ServletContainer container,
            @Nullable Supplier<ServerBuilder> settings,
            List<String> schemes,
            Shutdown shutdown) {
        this.container = container;
        this.settings = settings;
        this.schemes = schemes;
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
            if (server == null && settings != null) {
                server = settings.get()
                        .stopOnExit(false)
                        .stopGrace(UNTIL_STOPPED)
                        .start();
                LOG.info(startedMessage());
            }
        } catch (IOException | ServletException | RuntimeException e) {
            PortInUseException.ifPortBindingException(e, cause -> {
                Matcher port = PORT.matcher(String.valueOf(cause.getMessage()));
                if (port.find()) {
                    throw new PortInUseException(Integer.parseInt(port.group(1)), e);
                }
            });
            throw new WebServerException("Unable to start Treadle: " + e.getMessage(), e);
        }
        keepAlive();
    }

    /** In the words of Boot's other servers, which people and scripts look for. */
    private String startedMessage() {
        List<SocketAddress> addresses = server().orElseThrow().addresses();
        StringJoiner ports = new StringJoiner(", ");
        for (int i = 0; i < schemes.size(); i++) {
            ports.add(((InetSocketAddress) addresses.get(i)).getPort() + " (" + schemes.get(i) + ")");
        }
        String path = container.context().getContextPath();
        return "Treadle started on " + (schemes.size() == 1 ? "port " : "ports ") + ports + " with context path '"
                + (path.isEmpty() ? "/" : path) + "'";
    }

    /** Virtual threads are daemons, so with no port, or between a stop and a start, nothing else holds the JVM. */
    private void keepAlive() {
        if (!keptAlive) {
            keptAlive = true;
            Thread.ofPlatform().name("treadle-keep-alive").daemon(false).start(destroyed::join);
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
        LOG.info("Commencing graceful shutdown. Waiting for active requests to complete");
        running.shutdown();
        Thread.ofPlatform().name("treadle-shutdown").start(() -> {
            running.close();
            boolean idle = running.equals(server);
            LOG.info(idle ? "Graceful shutdown complete" : "Graceful shutdown aborted with requests still active");
            callback.shutdownComplete(idle ? GracefulShutdownResult.IDLE : GracefulShutdownResult.REQUESTS_ACTIVE);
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
        try {
            stop();
            container.close();
        } finally {
            destroyed.complete(null);
        }
    }
}
