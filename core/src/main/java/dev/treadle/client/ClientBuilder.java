package dev.treadle.client;

import dev.treadle.concurrent.Limit;
import dev.treadle.http.Filter;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.base.UriPath;
import dev.treadle.internal.call.PoolSettings;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.net.ByteBudget;
import dev.treadle.internal.net.ConnectionSettings;
import dev.treadle.tls.Tls;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The settings of a client. Not thread-safe. */
public final class ClientBuilder {
    private @Nullable URI baseUri;
    private final List<Filter> filters = new ArrayList<>();
    private Headers headers = Headers.of("User-Agent", "Treadle");
    private @Nullable Version version;
    private @Nullable Tls tls;
    private @Nullable Path unixSocket;
    private @Nullable ProxySelector proxy = ProxySelector.getDefault();
    private Headers proxyHeaders = Headers.EMPTY;
    private Resolver resolver = host -> List.of(InetAddress.getAllByName(host));
    private @Nullable Predicate<? super InetSocketAddress> allowedAddresses;
    private @Nullable CookieJar cookies;
    private boolean gzip = true;
    private int maxRedirects = 10;

    private long timeout = Clock.NEVER;
    private long connectTimeout = TimeUnit.SECONDS.toNanos(10);
    private long readTimeout = TimeUnit.SECONDS.toNanos(60);
    private long writeTimeout = TimeUnit.SECONDS.toNanos(60);
    private long idleTimeout = TimeUnit.SECONDS.toNanos(50);
    private long maxConnectionAge = TimeUnit.MINUTES.toNanos(5);
    private long pingInterval = TimeUnit.MINUTES.toNanos(5);
    private Duration queueTimeout = Duration.ofSeconds(30);

    private int maxCallsPerHost = 512;
    private int maxQueuedCalls = 10_000;
    private int maxStreamsPerHost = 10_000;
    private int minAdaptiveCalls;
    private int maxHeadBytes = 128 * 1024;
    private int maxHeaderCount = 500;
    private int maxBodyBytes = 64 << 20;
    private long maxBufferedBytes = Runtime.getRuntime().maxMemory() / 4;

    ClientBuilder() {}

    /** What a request's path is appended to, such as {@code https://example.com/api}. An absolute target ignores it. */
    public ClientBuilder baseUri(String uri) {
        String text = uri.strip();
        if (UriPath.authorityStart(text) == 0 || text.contains("?") || text.contains("#")) {
            throw new IllegalArgumentException(
                    "baseUri must start with http:// or https://, and have no query or fragment");
        }
        String escaped = Request.get(text).target();
        Origin origin = Origin.of(escaped);
        baseUri = URI.create(
                origin + escaped.substring(UriPath.authorityEnd(escaped)).replaceFirst("/+$", ""));
        return this;
    }

    public ClientBuilder baseUri(URI uri) {
        return baseUri(uri.toString());
    }

    /** Adds a filter around each call, with its redirects. The first is outermost, and failures reach it as exceptions. */
    public ClientBuilder filter(Filter filter) {
        filters.add(Objects.requireNonNull(filter));
        return this;
    }

    /** Sets a header of every request that has none of that name, whichever host the request names. */
    public ClientBuilder header(String name, String value) {
        headers = headers.with(name, value);
        return this;
    }

    /**
     * Speaks only one version. By default TLS settles it, and cleartext is HTTP/1.1. HTTP/2 in cleartext needs a server
     * that takes it with no upgrade.
     */
    public ClientBuilder version(Version only) {
        version = CallSettings.checkVersion(only);
        return this;
    }

    /** Whom to trust, and a key for servers that ask. By default, the JDK's trust. Host names are always checked. */
    public ClientBuilder tls(Tls settings) {
        tls = Objects.requireNonNull(settings);
        return this;
    }

    /** Sends every call to a Unix socket, whatever its host. The base URI is then {@code http://localhost} by default. */
    public ClientBuilder unixSocket(Path socket) {
        unixSocket = Objects.requireNonNull(socket);
        return this;
    }

    /**
     * Chooses the HTTP proxies for a scheme, host and port, at each new connection. The default is the JVM's, which reads
     * {@code https.proxyHost} and the like. {@code ProxySelector.of(null)} uses none.
     */
    public ClientBuilder proxy(ProxySelector selector) {
        proxy = Objects.requireNonNull(selector);
        return this;
    }

    /** Basic credentials, which go to proxies and to nothing else. */
    public ClientBuilder proxyCredentials(String user, String password) {
        if (user.contains(":")) {
            throw new IllegalArgumentException("the user of proxyCredentials cannot have a colon");
        }
        byte[] pair = (user + ":" + password).getBytes(StandardCharsets.UTF_8);
        proxyHeaders =
                Headers.of("Proxy-Authorization", "Basic " + Base64.getEncoder().encodeToString(pair));
        return this;
    }

    /** Looks names up, in place of the JDK. */
    public ClientBuilder resolver(Resolver names) {
        resolver = Objects.requireNonNull(names);
        return this;
    }

    /**
     * Connects only to addresses that pass a test, made after each lookup, so no name or redirect gets around it. Through
     * a proxy, which makes its own lookup, all of the host's addresses must pass.
     */
    public ClientBuilder allowedAddresses(Predicate<? super InetSocketAddress> test) {
        allowedAddresses = Objects.requireNonNull(test);
        return this;
    }

    /** Keeps the cookies that servers set, and sends them back. By default none is kept. */
    public ClientBuilder cookies(CookieJar jar) {
        cookies = Objects.requireNonNull(jar);
        return this;
    }

    /** Whether to ask for gzip and decode it, where a request has no {@code Accept-Encoding} or {@code Range}. On by default. */
    public ClientBuilder gzip(boolean enabled) {
        gzip = enabled;
        return this;
    }

    /** How many redirects one call follows: 10 by default. With 0, a redirect is a reply like any other. */
    public ClientBuilder maxRedirects(int count) {
        maxRedirects = Settings.atLeast("maxRedirects", count, 0);
        return this;
    }

    /** The longest that a call takes, from its first filter to the end of its reply's body. Zero, the default, is no bound. */
    public ClientBuilder timeout(Duration time) {
        timeout = Settings.orNever("timeout", time);
        return this;
    }

    /** For the lookup, all addresses, a proxy's tunnel and TLS together: 10 s by default. */
    public ClientBuilder connectTimeout(Duration time) {
        connectTimeout = Settings.positive("connectTimeout", time);
        return this;
    }

    /** How long a call waits for its reply with no progress either way: 60 s by default, and zero for ever. */
    public ClientBuilder readTimeout(Duration time) {
        readTimeout = Settings.orNever("readTimeout", time);
        return this;
    }

    /** How long a server may read nothing of a request, or leave a ping unanswered: 60 s by default. */
    public ClientBuilder writeTimeout(Duration time) {
        writeTimeout = Settings.positive("writeTimeout", time);
        return this;
    }

    /** How long an unused connection is kept: by default 50 s, which is less than common load balancers allow. */
    public ClientBuilder idleTimeout(Duration time) {
        idleTimeout = Settings.positive("idleTimeout", time);
        return this;
    }

    /** A connection this old takes no new call, so that changes in DNS apply: 5 minutes by default, and zero for never. */
    public ClientBuilder maxConnectionAge(Duration age) {
        maxConnectionAge = Settings.orNever("maxConnectionAge", age);
        return this;
    }

    /**
     * How long an HTTP/2 connection with open streams may be silent before it is pinged; zero for never. The default is
     * 5 minutes, the least that gRPC servers put up with.
     */
    public ClientBuilder pingInterval(Duration interval) {
        pingInterval = Settings.orNever("pingInterval", interval);
        return this;
    }

    /** How many calls to one host run at once, in any HTTP version: 512 by default. */
    public ClientBuilder maxCallsPerHost(int calls) {
        maxCallsPerHost = Settings.atLeast("maxCallsPerHost", calls, 1);
        return this;
    }

    /** Lets each host's limit {@linkplain Limit.Builder#adaptive find its own bound}, from this up to {@link #maxCallsPerHost}. */
    public ClientBuilder adaptiveCalls(int minCallsPerHost) {
        minAdaptiveCalls = Settings.atLeast("minCallsPerHost", minCallsPerHost, 1);
        return this;
    }

    /** How many more calls to one host can wait: 10,000 by default. */
    public ClientBuilder maxQueuedCalls(int calls) {
        maxQueuedCalls = Settings.atLeast("maxQueuedCalls", calls, 0);
        return this;
    }

    /** The longest wait in that queue, or for an HTTP/2 stream: 30 s by default. */
    public ClientBuilder queueTimeout(Duration time) {
        Settings.positive("queueTimeout", time);
        queueTimeout = time;
        return this;
    }

    /** How many WebSockets, event streams and other long-lived calls to one host are open: 10,000 by default. */
    public ClientBuilder maxStreamsPerHost(int streams) {
        maxStreamsPerHost = Settings.atLeast("maxStreamsPerHost", streams, 1);
        return this;
    }

    /** The largest head of a reply: 128 KiB by default. */
    public ClientBuilder maxHeadBytes(int bytes) {
        maxHeadBytes = (int) Settings.between("maxHeadBytes", bytes, 256, 1 << 28);
        return this;
    }

    /** The most fields in a reply's head: 500 by default. */
    public ClientBuilder maxHeaderCount(int count) {
        maxHeaderCount = Settings.atLeast("maxHeaderCount", count, 1);
        return this;
    }

    /** The largest body, or event, that is read into memory, after decompression: 64 MiB by default. */
    public ClientBuilder maxBodyBytes(int bytes) {
        maxBodyBytes = (int) Settings.between("maxBodyBytes", bytes, 0, Integer.MAX_VALUE - 8);
        return this;
    }

    /** What all replies that are still arriving may hold together: a quarter of the heap by default. */
    public ClientBuilder maxBufferedBytes(long bytes) {
        maxBufferedBytes = Settings.between("maxBufferedBytes", bytes, 1 << 20, Long.MAX_VALUE / 2);
        return this;
    }

    /** Nothing connects, and no thread starts, until the first call. */
    public Client build() {
        Settings.between("minCallsPerHost", minAdaptiveCalls, 0, maxCallsPerHost);
        PoolSettings pool = new PoolSettings(
                new ConnectionSettings(writeTimeout, new ByteBudget(maxBufferedBytes / 4)),
                new HeadLimits(maxHeadBytes, maxHeadBytes, maxHeaderCount),
                connectTimeout,
                idleTimeout,
                maxConnectionAge,
                TimeUnit.NANOSECONDS.convert(queueTimeout),
                pingInterval);
        Lookup lookup = new Lookup(resolver, allowedAddresses);
        Transport transport = new Transport(
                baseUri == null && unixSocket != null ? URI.create("http://localhost") : baseUri,
                new Dialer(pool, lookup, tls, unixSocket, proxy, proxyHeaders.block()),
                new HostLimits(maxCallsPerHost, minAdaptiveCalls, maxQueuedCalls, queueTimeout, maxStreamsPerHost),
                new Conventions(headers, gzip, cookies),
                new Transport.Buffering(maxBodyBytes, new ByteBudget(maxBufferedBytes - maxBufferedBytes / 4)));
        return new Client(
                transport, new CallSettings(List.copyOf(filters), timeout, readTimeout, version, maxRedirects, false));
    }
}
