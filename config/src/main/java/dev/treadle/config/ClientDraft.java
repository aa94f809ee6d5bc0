package dev.treadle.config;

import static dev.treadle.config.Setting.Type.COUNT;
import static dev.treadle.config.Setting.Type.DURATION;
import static dev.treadle.config.Setting.Type.FLAG;
import static dev.treadle.config.Setting.Type.PATH;
import static dev.treadle.config.Setting.Type.SECRET;
import static dev.treadle.config.Setting.Type.SIZE;
import static dev.treadle.config.Setting.Type.SMALL_SIZE;
import static dev.treadle.config.Setting.Type.TEXT;
import static dev.treadle.config.Setting.Type.oneOf;

import dev.treadle.client.Client;
import dev.treadle.client.ClientBuilder;
import dev.treadle.client.CookieJar;
import dev.treadle.http.Version;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of a client, and a builder on its way through them. */
final class ClientDraft {
    static final List<Setting<ClientDraft>> SETTINGS = Stream.concat(
                    own(), TlsDraft.settings(false).map(setting -> setting.<ClientDraft>within(draft -> draft.tls)))
            .toList();

    private final ClientBuilder builder = Client.builder();
    private final TlsDraft tls = new TlsDraft();
    private String version = "auto";
    private boolean cookies;
    private @Nullable String proxyUser;
    private String proxyPassword = "";

    private static Stream<Setting<ClientDraft>> own() {
        return Stream.of(
                plain("base-uri", TEXT, "none", "What a request's path is appended to.", ClientBuilder::baseUri),
                plain("unix-socket", PATH, "none", "A Unix socket that takes every call.", ClientBuilder::unixSocket),
                Setting.of(
                        "version",
                        oneOf("auto", "http/1.1", "http/2"),
                        "auto",
                        "The version of HTTP to speak.",
                        (draft, name) -> draft.version = name),
                plain(
                        "user-agent",
                        TEXT,
                        "Treadle",
                        "The User-Agent of a request that has none.",
                        (builder, agent) -> builder.header("User-Agent", agent)),
                plain(
                        "proxy",
                        TEXT,
                        "the JVM's",
                        "An HTTP proxy as host:port, or none.",
                        (builder, proxy) -> builder.proxy(selector(proxy))),
                Setting.of(
                        "proxy-user",
                        SECRET,
                        "none",
                        "The user for the proxy.",
                        (draft, user) -> draft.proxyUser = user.strip()),
                Setting.of(
                        "proxy-password",
                        SECRET,
                        "none",
                        "That user's password.",
                        (draft, password) -> draft.proxyPassword = password),
                plain("gzip", FLAG, "true", "Whether to ask for gzip and decode it.", ClientBuilder::gzip),
                Setting.of(
                        "cookies",
                        FLAG,
                        "false",
                        "Whether to keep cookies in a jar of its own.",
                        (draft, on) -> draft.cookies = on),
                plain("max-redirects", COUNT, "10", "Redirects that one call follows.", ClientBuilder::maxRedirects),
                plain(
                        "timeout",
                        DURATION,
                        "none",
                        "The longest that a call takes, body included.",
                        ClientBuilder::timeout),
                plain(
                        "connect-timeout",
                        DURATION,
                        "10s",
                        "For the lookup, the connection and TLS together.",
                        ClientBuilder::connectTimeout),
                plain(
                        "read-timeout",
                        DURATION,
                        "60s",
                        "A wait for the reply with no progress; 0 for none.",
                        ClientBuilder::readTimeout),
                plain(
                        "write-timeout",
                        DURATION,
                        "60s",
                        "A write of the request with no progress.",
                        ClientBuilder::writeTimeout),
                plain(
                        "idle-timeout",
                        DURATION,
                        "50s",
                        "How long an unused connection is kept.",
                        ClientBuilder::idleTimeout),
                plain(
                        "max-connection-age",
                        DURATION,
                        "5m",
                        "When a connection takes its last call; 0 for never.",
                        ClientBuilder::maxConnectionAge),
                plain(
                        "ping-interval",
                        DURATION,
                        "5m",
                        "The silence after which a busy HTTP/2 connection is pinged.",
                        ClientBuilder::pingInterval),
                plain(
                        "max-calls-per-host",
                        COUNT,
                        "512",
                        "Calls to one host that run at once.",
                        ClientBuilder::maxCallsPerHost),
                plain(
                        "adaptive-calls",
                        COUNT,
                        "off",
                        "Lets that bound adapt, down to this many.",
                        ClientBuilder::adaptiveCalls),
                plain(
                        "max-queued-calls",
                        COUNT,
                        "10000",
                        "Calls to one host that wait their turn.",
                        ClientBuilder::maxQueuedCalls),
                plain("queue-timeout", DURATION, "30s", "The longest wait for a turn.", ClientBuilder::queueTimeout),
                plain(
                        "max-streams-per-host",
                        COUNT,
                        "10000",
                        "Long-lived calls to one host.",
                        ClientBuilder::maxStreamsPerHost),
                plain(
                        "max-head-bytes",
                        SMALL_SIZE,
                        "128KiB",
                        "The largest head of a reply.",
                        ClientBuilder::maxHeadBytes),
                plain("max-header-count", COUNT, "500", "The most headers of a reply.", ClientBuilder::maxHeaderCount),
                plain(
                        "max-body-bytes",
                        SMALL_SIZE,
                        "64MiB",
                        "The largest body that is read into memory.",
                        ClientBuilder::maxBodyBytes),
                plain(
                        "max-buffered-bytes",
                        SIZE,
                        "a quarter of the heap",
                        "All replies that are still arriving.",
                        ClientBuilder::maxBufferedBytes));
    }

    private static <V> Setting<ClientDraft> plain(
            String name, Setting.Type<V> type, String byDefault, String meaning, BiConsumer<ClientBuilder, V> set) {
        return Setting.of(name, type, byDefault, meaning, set).within(draft -> draft.builder);
    }

    /** The text is not quoted, since people put passwords in it. */
    private static ProxySelector selector(String proxy) {
        if (proxy.equalsIgnoreCase("none")) {
            return ProxySelector.of(null);
        }
        Matcher place = Pattern.compile("(?i)(?:http://)?([\\w.-]+|\\[[0-9a-f:.]+]):(\\d{1,5})/?")
                .matcher(proxy);
        if (!place.matches()) {
            throw new IllegalArgumentException(
                    "it is not host:port or none; credentials go in proxy-user and proxy-password");
        }
        return ProxySelector.of(InetSocketAddress.createUnresolved(place.group(1), Integer.parseInt(place.group(2))));
    }

    ClientBuilder finish() {
        if (!version.equals("auto")) {
            builder.version(version.equals("http/2") ? Version.HTTP_2 : Version.HTTP_1_1);
        }
        if (cookies) {
            builder.cookies(new CookieJar());
        }
        tls.finish(false).ifPresent(builder::tls);
        if (proxyUser == null ? !proxyPassword.isEmpty() : proxyUser.contains(":")) {
            throw new Conflict("proxy-.*", "proxy-user must be set, and have no colon");
        }
        if (proxyUser != null) {
            builder.proxyCredentials(proxyUser, proxyPassword);
        }
        try {
            builder.build().close(); // It starts nothing.
        } catch (IllegalArgumentException e) {
            throw new Conflict("adaptive-calls|max-calls-per-host", String.valueOf(e.getMessage()));
        }
        return builder;
    }
}
