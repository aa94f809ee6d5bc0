package dev.treadle.server;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.PinReport;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.http.Handler;
import dev.treadle.http.Observer;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.exchange.Bounds;
import dev.treadle.internal.exchange.OpenConnections;
import dev.treadle.internal.exchange.RequestThreads;
import dev.treadle.internal.exchange.ServerSettings;
import dev.treadle.internal.exchange.Service;
import dev.treadle.tls.Tls;
import dev.treadle.web.TrustedProxies;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The settings of a server. Every limit is on by default, and a refusal names the method here that sets it. */
public final class ServerBuilder {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * KIB;
    private static final long SECOND = 1_000_000_000;
    private static final int MOST_REQUESTS = 10_000;
    private static final int MOST_STREAMS = 100_000;

    private @Nullable String host;
    private @Nullable Integer port;
    private @Nullable Handler handler;
    private final List<Listener> listeners = new ArrayList<>();

    /** What was asked of the first listener. */
    private final List<UnaryOperator<Listener>> changesToFirst = new ArrayList<>();

    private final List<Observer> observers = new ArrayList<>();
    private final List<Consumer<Server>> startHooks = new ArrayList<>();
    private @Nullable TrustedProxies trustedProxies;

    private boolean http2 = true;
    private int maxConcurrentStreams = 1000;
    private long handshakeTimeout = 15 * SECOND;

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
    private int maxRequests = fitting(MOST_REQUESTS, 64 * KIB);
    private int maxQueuedRequests = maxRequests;
    private long queueTimeout = 5 * SECOND;
    private int maxStreams = fitting(MOST_STREAMS, 16 * KIB);
    private long maxBufferedBytes = Runtime.getRuntime().maxMemory() / 4;
    private long deadline = Clock.NEVER;
    private @Nullable Execution execution;
    private Duration watchdog = Duration.ofSeconds(2);
    private @Nullable Duration pinThreshold;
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

    /** Makes the first listener speak only TLS: the one on {@link #port}, or without that the first one added. */
    public ServerBuilder tls(Tls tls) {
        Objects.requireNonNull(tls);
        changesToFirst.add(listener -> listener.withTls(tls));
        return this;
    }

    /** Makes the first listener expect a PROXY header: see {@link Listener#withProxyProtocol}. */
    public ServerBuilder proxyProtocol() {
        changesToFirst.add(Listener::withProxyProtocol);
        return this;
    }

    /** Serves one more protocol beside HTTP on the first listener. */
    public ServerBuilder protocol(Protocol protocol) {
        Objects.requireNonNull(protocol);
        changesToFirst.add(listener -> listener.withProtocol(protocol));
        return this;
    }

    /** Whether HTTP/2 is spoken, by ALPN, prior knowledge and {@code Upgrade: h2c}. On by default. */
    public ServerBuilder http2(boolean enabled) {
        http2 = enabled;
        return this;
    }

    /** How many streams one HTTP/2 connection has open, and how many handlers it has running. The default is 1,000. */
    public ServerBuilder maxConcurrentStreams(int count) {
        maxConcurrentStreams = Settings.atLeast("maxConcurrentStreams", count, 1);
        return this;
    }

    /** How long the PROXY header and the TLS handshake may take to begin, and then to end. The default is 15 s. */
    public ServerBuilder handshakeTimeout(Duration timeout) {
        handshakeTimeout = Settings.positive("handshakeTimeout", timeout);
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

    /**
     * Adds something that sees every exchange, such as an access log. The first is outermost. A listener on platform
     * threads, which is for probes and diagnosis, is not observed.
     */
    public ServerBuilder observer(Observer observer) {
        observers.add(Objects.requireNonNull(observer));
        return this;
    }

    /**
     * Runs a hook once the server's addresses are bound, before it accepts anything. An exception fails the start.
     * The hook must not wait for the server, as {@code close} and {@code await} do.
     */
    public ServerBuilder onStart(Consumer<Server> hook) {
        startHooks.add(Objects.requireNonNull(hook));
        return this;
    }

    /** The proxies whose word on a request's client, scheme, host and id is believed. By default, none. */
    public ServerBuilder trustedProxies(TrustedProxies proxies) {
        trustedProxies = Objects.requireNonNull(proxies);
        return this;
    }

    /** The longest request line, or 414. The default is 32 KiB. */
    public ServerBuilder maxRequestLineBytes(int bytes) {
        maxRequestLineBytes = (int) Settings.between("maxRequestLineBytes", bytes, 16, 256 * MIB);
        return this;
    }

    /** The largest request line and headers together, and the largest trailers, or 431. The default is 128 KiB. */
    public ServerBuilder maxHeadBytes(int bytes) {
        maxHeadBytes = (int) Settings.between("maxHeadBytes", bytes, 32, 256 * MIB);
        return this;
    }

    /** The most headers, and the most trailers, or 431. The default is 500. */
    public ServerBuilder maxHeaderCount(int count) {
        maxHeaderCount = (int) Settings.between("maxHeaderCount", count, 1, Integer.MAX_VALUE);
        return this;
    }

    /** The largest body that {@code bytes()} and {@code text()} read, or 413. Streams have no cap. The default is 64 MiB. */
    public ServerBuilder maxBodyBytes(long bytes) {
        maxBodyBytes = (int) Settings.between("maxBodyBytes", bytes, 0, Integer.MAX_VALUE - 8);
        return this;
    }

    /** The time from the first byte of a request to the end of its head, or 408. The default is 30 s. */
    public ServerBuilder headTimeout(Duration timeout) {
        headTimeout = Settings.positive("headTimeout", timeout);
        return this;
    }

    /** How long a read of the request's body waits with no progress, or 408. The default is 60 s. */
    public ServerBuilder readTimeout(Duration timeout) {
        readTimeout = Settings.positive("readTimeout", timeout);
        return this;
    }

    /** How long a write of the reply waits with no progress before the connection is reset. The default is 60 s. */
    public ServerBuilder writeTimeout(Duration timeout) {
        writeTimeout = Settings.positive("writeTimeout", timeout);
        return this;
    }

    /**
     * The rate that a body must average over the time that a handler waits for it. One that falls a whole
     * {@link #readTimeout} behind gets 408. The default is 240; 0 turns the check off.
     */
    public ServerBuilder minBodyBytesPerSecond(long rate) {
        minBodyBytesPerSecond = Settings.between("minBodyBytesPerSecond", rate, 0, Long.MAX_VALUE);
        return this;
    }

    /**
     * How long a connection with no request stays open. The default, 620 s, outlasts cloud load balancers, so that they
     * close first and never send a request into a closing connection.
     */
    public ServerBuilder idleTimeout(Duration timeout) {
        idleTimeout = Settings.positive("idleTimeout", timeout);
        return this;
    }

    /** How much of an unread body is skipped after a reply, to keep the connection. The default is 16 MiB. */
    public ServerBuilder maxDiscardBytes(long bytes) {
        maxDiscardBytes = Settings.between("maxDiscardBytes", bytes, 0, Long.MAX_VALUE);
        return this;
    }

    /** How long an unread body is skipped after a reply. The default is 5 s. */
    public ServerBuilder discardTimeout(Duration timeout) {
        discardTimeout = Settings.notNegative("discardTimeout", timeout);
        return this;
    }

    /** How many requests run at once. The default is 10,000, or one for each 64 KiB of a smaller heap. */
    public ServerBuilder maxRequests(int count) {
        maxRequests = Settings.atLeast("maxRequests", count, 1);
        return this;
    }

    /** How many more wait their turn, before the next gets 503. The default is the default of {@link #maxRequests}. */
    public ServerBuilder maxQueuedRequests(int count) {
        maxQueuedRequests = Settings.atLeast("maxQueuedRequests", count, 0);
        return this;
    }

    /** How long a request waits for its turn, or its body for buffer space, before it gets 503. The default is 5 s. */
    public ServerBuilder queueTimeout(Duration timeout) {
        queueTimeout = Settings.notNegative("queueTimeout", timeout);
        return this;
    }

    /**
     * How many {@linkplain dev.treadle.http.Request#markLongLived long-lived} replies are open at once, apart from the
     * requests, or 503. The default is 100,000, or one for each 16 KiB of a smaller heap.
     */
    public ServerBuilder maxStreams(int count) {
        maxStreams = Settings.atLeast("maxStreams", count, 1);
        return this;
    }

    /**
     * Sets {@link #maxRequests} and {@link #maxStreams} as their defaults do, but with this much heap for each. It is for a framework
     * whose requests have deep stacks and buffers of their own. One that waits has neither, so the queue gets half as much for each.
     */
    public ServerBuilder heapForEach(int requestBytes, int streamBytes) {
        maxRequests = fitting(MOST_REQUESTS, Settings.atLeast("requestBytes", requestBytes, 1));
        maxQueuedRequests = fitting(MOST_REQUESTS, Math.ceilDiv(requestBytes, 2));
        maxStreams = fitting(MOST_STREAMS, Settings.atLeast("streamBytes", streamBytes, 1));
        return this;
    }

    /**
     * How much of what clients send is in memory at once, beyond 16 KiB each: three quarters for bodies that are read
     * whole, and the rest for input that is not consumed yet. The default is a quarter of the heap.
     */
    public ServerBuilder maxBufferedBytes(long bytes) {
        maxBufferedBytes = Settings.between("maxBufferedBytes", bytes, 64 * KIB, Long.MAX_VALUE / 2);
        return this;
    }

    /**
     * The time from the end of a request's head to the end of its reply. Then the request is cancelled, and answered
     * with 504 whatever its handler is doing. By default there is none.
     */
    public ServerBuilder deadline(Duration time) {
        deadline = Settings.positive("deadline", time);
        return this;
    }

    /** Where filters and handlers run, unless their route says otherwise. The default is a virtual thread for each. */
    public ServerBuilder execution(Execution model) {
        execution = model.equals(Execution.virtual()) ? null : model;
        return this;
    }

    /** How long every carrier may be held before the {@link Watchdog} logs why. The default is 2 s; zero turns it off. */
    public ServerBuilder watchdog(Duration patience) {
        Settings.notNegative("watchdog", patience);
        watchdog = patience;
        return this;
    }

    /** Turns on a {@link PinReport} of the pins that last at least this long. It is off because it slows the launch. */
    public ServerBuilder reportPins(Duration threshold) {
        Settings.notNegative("reportPins", threshold);
        pinThreshold = threshold;
        return this;
    }

    /** How long a stop waits for running requests before it cancels them. The default is 25 s. */
    public ServerBuilder stopGrace(Duration grace) {
        stopGrace = Settings.notNegative("stopGrace", grace);
        return this;
    }

    /**
     * How long the server goes on serving after SIGTERM, not ready and with {@code Connection: close}, so that a load
     * balancer has time to notice. The default is 2 s.
     */
    public ServerBuilder exitDelay(Duration delay) {
        exitDelay = Settings.notNegative("exitDelay", delay);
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
        for (UnaryOperator<Listener> change : changesToFirst) {
            all.set(0, change.apply(all.getFirst()));
        }
        OpenConnections connections = new OpenConnections();
        Bounds bounds = bounds();
        boolean defaultHost = host == null && all.size() > listeners.size();
        return new Startup(
                        watchdog,
                        pinThreshold,
                        exitDelay,
                        stopGrace,
                        stopOnExit,
                        defaultHost,
                        List.copyOf(observers),
                        List.copyOf(startHooks))
                .run(all, listener -> service(listener, bounds, connections));
    }

    private Bounds bounds() {
        Limit requests = Limit.builder("requests")
                .settingNames("maxRequests", "maxQueuedRequests", "queueTimeout")
                .concurrency(maxRequests)
                .queue(maxQueuedRequests)
                .maxWait(Duration.ofNanos(queueTimeout))
                .build();
        Limit streams = Limit.builder("streams")
                .settingNames("maxStreams", "queue", "maxWait")
                .concurrency(maxStreams)
                .queue(0)
                .build();
        return Bounds.of(requests, streams, maxBufferedBytes, queueTimeout);
    }

    private Service service(Listener listener, Bounds bounds, OpenConnections connections) {
        Handler app = listener.handler() == null ? handler : listener.handler();
        if (app == null) {
            throw new IllegalStateException("no handler for " + listener + ": call handler(...)");
        }
        listener.steps().check(listener);
        ServerSettings settings = new ServerSettings(
                new HeadLimits(Math.min(maxRequestLineBytes, maxHeadBytes), maxHeadBytes, maxHeaderCount),
                maxBodyBytes,
                headTimeout,
                readTimeout,
                writeTimeout,
                minBodyBytesPerSecond,
                idleTimeout,
                maxDiscardBytes,
                discardTimeout,
                deadline,
                execution,
                http2,
                maxConcurrentStreams,
                handshakeTimeout,
                trustedProxies,
                listener.isOnPlatformThreads() ? List.of() : List.copyOf(observers));
        ClassLoader loader = Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());
        return new Service(
                app, settings, bounds, connections, new RequestThreads(loader, listener.isOnPlatformThreads()));
    }

    /** A default count, or as many as have this much heap each. */
    private static int fitting(int count, int heapEach) {
        return Math.clamp(Runtime.getRuntime().maxMemory() / heapEach, 1, count);
    }
}
