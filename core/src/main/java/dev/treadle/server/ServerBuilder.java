package dev.treadle.server;

import dev.treadle.http.Handler;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.exchange.OpenConnections;
import dev.treadle.internal.exchange.ServerSettings;
import dev.treadle.internal.exchange.Service;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The settings of a server. Every limit is on by default, and a refusal names the method here that sets it. */
public final class ServerBuilder {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * KIB;
    private static final long SECOND = 1_000_000_000;

    private @Nullable String host;
    private @Nullable Integer port;
    private @Nullable Handler handler;
    private final List<Listener> listeners = new ArrayList<>();

    private int maxRequestLineBytes = 32 * KIB;
    private int maxHeadBytes = 128 * KIB;
    private int maxHeaderCount = 500;
    private int maxBodyBytes = 64 * MIB;
    private long headTimeout = 30 * SECOND;
    private long readTimeout = 60 * SECOND;
    private long writeTimeout = 60 * SECOND;
    private long minBodyBytesPerSecond = 240;
    private long idleTimeout = 620 * SECOND;
    private long maxDiscardBytes = 16 * MIB;
    private long discardTimeout = 5 * SECOND;
    private long stopGrace = 25 * SECOND;
    private long exitDelay = 2 * SECOND;
    private boolean stopOnExit = true;

    ServerBuilder() {}

    /** The host to listen on, as in {@link Listener#tcp}. The default is 127.0.0.1, which no other machine reaches. */
    public ServerBuilder host(String name) {
        host = Objects.requireNonNull(name);
        return this;
    }

    /** The port to listen on; 0 picks a free one. The default is 8080. */
    public ServerBuilder port(int number) {
        port = number;
        return this;
    }

    /** Adds a listener. If neither {@link #host} nor {@link #port} is set, the added ones are the only ones. */
    public ServerBuilder listener(Listener listener) {
        listeners.add(Objects.requireNonNull(listener));
        return this;
    }

    /** The handler for every listener that has none of its own. */
    public ServerBuilder handler(Handler app) {
        handler = Objects.requireNonNull(app);
        return this;
    }

    /** The longest request line, or 414. The default is 32 KiB. */
    public ServerBuilder maxRequestLineBytes(int bytes) {
        maxRequestLineBytes = (int) check("maxRequestLineBytes", bytes, 16, 256 * MIB);
        return this;
    }

    /** The largest request line and headers together, and the largest trailers, or 431. The default is 128 KiB. */
    public ServerBuilder maxHeadBytes(int bytes) {
        maxHeadBytes = (int) check("maxHeadBytes", bytes, 32, 256 * MIB);
        return this;
    }

    /** The most headers, and the most trailers, or 431. The default is 500. */
    public ServerBuilder maxHeaderCount(int count) {
        maxHeaderCount = (int) check("maxHeaderCount", count, 1, Integer.MAX_VALUE);
        return this;
    }

    /** The largest body that {@code bytes()} and {@code text()} read, or 413. Streams have no cap. The default is 64 MiB. */
    public ServerBuilder maxBodyBytes(long bytes) {
        maxBodyBytes = (int) check("maxBodyBytes", bytes, 0, Integer.MAX_VALUE - 8);
        return this;
    }

    /** The time from the first byte of a request to the end of its head, or 408. The default is 30 s. */
    public ServerBuilder headTimeout(Duration timeout) {
        headTimeout = nanos("headTimeout", timeout, 1);
        return this;
    }

    /** How long a read of the request's body waits with no progress, or 408. The default is 60 s. */
    public ServerBuilder readTimeout(Duration timeout) {
        readTimeout = nanos("readTimeout", timeout, 1);
        return this;
    }

    /** How long a write of the reply waits with no progress before the connection is reset. The default is 60 s. */
    public ServerBuilder writeTimeout(Duration timeout) {
        writeTimeout = nanos("writeTimeout", timeout, 1);
        return this;
    }

    /**
     * The rate that a body must average over the time that a handler waits for it. One that falls a whole
     * {@link #readTimeout} behind gets 408. The default is 240; 0 turns the check off.
     */
    public ServerBuilder minBodyBytesPerSecond(long rate) {
        minBodyBytesPerSecond = check("minBodyBytesPerSecond", rate, 0, Long.MAX_VALUE);
        return this;
    }

    /**
     * How long a connection with no request stays open. The default, 620 s, outlasts cloud load balancers, so that they
     * close first and never send a request into a closing connection.
     */
    public ServerBuilder idleTimeout(Duration timeout) {
        idleTimeout = nanos("idleTimeout", timeout, 1);
        return this;
    }

    /** How much of an unread body is skipped after a reply, to keep the connection. The default is 16 MiB. */
    public ServerBuilder maxDiscardBytes(long bytes) {
        maxDiscardBytes = check("maxDiscardBytes", bytes, 0, Long.MAX_VALUE);
        return this;
    }

    /** How long an unread body is skipped after a reply. The default is 5 s. */
    public ServerBuilder discardTimeout(Duration timeout) {
        discardTimeout = nanos("discardTimeout", timeout, 0);
        return this;
    }

    /** How long a stop waits for running requests before it cancels them. The default is 25 s. */
    public ServerBuilder stopGrace(Duration grace) {
        stopGrace = nanos("stopGrace", grace, 0);
        return this;
    }

    /**
     * How long the server goes on serving after SIGTERM, not ready and with {@code Connection: close}, so that a load
     * balancer has time to notice. The default is 2 s.
     */
    public ServerBuilder exitDelay(Duration delay) {
        exitDelay = nanos("exitDelay", delay, 0);
        return this;
    }

    /** Whether a shutdown hook stops the server gracefully. On by default; turn it off where a framework does that. */
    public ServerBuilder stopOnExit(boolean enabled) {
        stopOnExit = enabled;
        return this;
    }

    /**
     * Binds every listener and starts to serve. Request threads get the caller's context class loader.
     *
     * @throws java.net.BindException if an address is taken or cannot be used; nothing is left open then
     */
    public Server start() throws IOException {
        List<Listener> all = new ArrayList<>(listeners);
        if (host != null || port != null || all.isEmpty()) {
            all.addFirst(Listener.tcp(host == null ? "127.0.0.1" : host, port == null ? 8080 : port));
        }
        OpenConnections connections = new OpenConnections();
        List<Service> services = new ArrayList<>();
        for (Listener listener : all) {
            services.add(service(listener, connections));
        }
        Supervisor supervisor = new Supervisor(connections, exitDelay, stopGrace);
        try {
            List<SocketAddress> addresses = new ArrayList<>();
            for (Listener listener : all) {
                addresses.add(supervisor.bind(listener.address()));
            }
            supervisor.serve(services); // Only now, so that a start that fails has run no request.
            supervisor.start(announcement(addresses, host == null && all.size() > listeners.size()), stopOnExit);
            return new Server(supervisor, connections, addresses, stopGrace);
        } catch (IOException | RuntimeException e) {
            supervisor.requestStop(0, 0);
            supervisor.stop();
            throw e;
        }
    }

    private Service service(Listener listener, OpenConnections connections) {
        Handler app = listener.handler() == null ? handler : listener.handler();
        if (app == null) {
            throw new IllegalStateException(
                    "no handler for " + ListenSocket.describe(listener.address()) + ": call handler(...)");
        }
        ServerSettings settings = new ServerSettings(
                new HeadLimits(Math.min(maxRequestLineBytes, maxHeadBytes), maxHeadBytes, maxHeaderCount),
                maxBodyBytes,
                headTimeout,
                readTimeout,
                writeTimeout,
                minBodyBytesPerSecond,
                idleTimeout,
                maxDiscardBytes,
                discardTimeout);
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        return new Service(app, settings, connections, loader == null ? ClassLoader.getSystemClassLoader() : loader);
    }

    private static String announcement(List<SocketAddress> addresses, boolean defaultHost) {
        StringJoiner line = new StringJoiner(", ", "listening on ", "");
        for (SocketAddress address : addresses) {
            line.add((address instanceof InetSocketAddress ? "http://" : "") + ListenSocket.describe(address));
        }
        return defaultHost ? line + " (loopback only; set host to 0.0.0.0 to serve other machines)" : line.toString();
    }

    private static long check(String setting, long value, long min, long max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(
                    setting + " is " + value + ", but must be " + (value < min ? "at least " + min : "at most " + max));
        }
        return value;
    }

    static long nanos(String setting, Duration value, long min) {
        long nanos = TimeUnit.NANOSECONDS.convert(value);
        if (nanos < min) {
            throw new IllegalArgumentException(
                    setting + " is " + value + ", but must " + (min > 0 ? "be positive" : "not be negative"));
        }
        return nanos;
    }
}
