package dev.treadle.config;

import static dev.treadle.config.Setting.Type.COUNT;
import static dev.treadle.config.Setting.Type.DURATION;
import static dev.treadle.config.Setting.Type.FLAG;
import static dev.treadle.config.Setting.Type.LIST;
import static dev.treadle.config.Setting.Type.PATH;
import static dev.treadle.config.Setting.Type.SIZE;
import static dev.treadle.config.Setting.Type.SMALL_SIZE;
import static dev.treadle.config.Setting.Type.TEXT;
import static dev.treadle.config.Setting.Type.oneOf;

import dev.treadle.concurrent.Execution;
import dev.treadle.server.Listener;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.web.AccessLog;
import dev.treadle.web.TrustedProxies;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings of a server, and a builder on its way through them. They are applied in the order that they stand in. */
final class ServerDraft {
    static final List<Setting<ServerDraft>> SETTINGS = Stream.concat(
                    own(), TlsDraft.settings(true).map(setting -> setting.<ServerDraft>within(draft -> draft.tls)))
            .toList();

    final ServerBuilder builder = Server.builder();
    private final TlsDraft tls = new TlsDraft();
    private boolean standardForwarding;
    private boolean platform;
    private int threads = 200;
    private boolean logToStdout;
    private @Nullable Path logFile;
    private AccessLog.Format logFormat = AccessLog.Format.COMBINED;

    private static Stream<Setting<ServerDraft>> own() {
        return Stream.of(
                plain(
                        "host",
                        TEXT,
                        "127.0.0.1",
                        "The address to listen on; 0.0.0.0 serves other machines.",
                        (builder, host) -> builder.host(checkHost(host))),
                plain(
                        "port",
                        COUNT,
                        "8080",
                        "The port; 0 picks a free one.",
                        (builder, port) -> builder.port(checkPort(port))),
                plain(
                        "unix-socket",
                        PATH,
                        "none",
                        "A Unix socket to listen on: beside the port if that is set, or else alone.",
                        (builder, path) -> builder.listener(Listener.unix(path))),
                Setting.of(
                        "threads",
                        COUNT,
                        "200",
                        "The size of the pool, for platform execution.",
                        (draft, count) -> draft.threads = checkThreads(count)),
                Setting.of(
                        "execution",
                        oneOf("virtual", "platform"),
                        "virtual",
                        "The kind of thread that handlers run on.",
                        (draft, model) -> draft.platform = model.equals("platform")),
                plain("http2", FLAG, "true", "Whether HTTP/2 is spoken.", ServerBuilder::http2),
                plain(
                        "proxy-protocol",
                        FLAG,
                        "false",
                        "Whether each connection begins with a PROXY header.",
                        (builder, on) -> {
                            if (on) {
                                builder.proxyProtocol();
                            }
                        }),
                Setting.of(
                        "forwarded-headers",
                        oneOf("x-forwarded", "forwarded"),
                        "x-forwarded",
                        "The headers that the trusted proxies write.",
                        (draft, family) -> draft.standardForwarding = family.equals("forwarded")),
                Setting.of(
                        "trusted-proxies",
                        LIST,
                        "none",
                        "The addresses and ranges whose forwarding headers are believed.",
                        (draft, proxies) -> draft.builder.trustedProxies(
                                draft.standardForwarding
                                        ? TrustedProxies.forwarded(proxies)
                                        : TrustedProxies.xForwarded(proxies))),
                Setting.of(
                        "access-log-format",
                        oneOf("common", "combined", "json"),
                        "combined",
                        "The layout of the access log.",
                        (draft, name) -> draft.logFormat = AccessLog.Format.valueOf(name.toUpperCase(Locale.ROOT))),
                Setting.of(
                        "access-log",
                        TEXT,
                        "none",
                        "A file to append the access log to, or stdout.",
                        ServerDraft::logTo),
                plain(
                        "max-requests",
                        COUNT,
                        "10000, or fewer on a small heap",
                        "Requests that run at once.",
                        ServerBuilder::maxRequests),
                plain(
                        "max-queued-requests",
                        COUNT,
                        "10000, or fewer on a small heap",
                        "Requests that wait their turn, before a 503.",
                        ServerBuilder::maxQueuedRequests),
                plain(
                        "queue-timeout",
                        DURATION,
                        "5s",
                        "The longest wait for a turn or for buffer space.",
                        ServerBuilder::queueTimeout),
                plain(
                        "max-streams",
                        COUNT,
                        "100000, or fewer on a small heap",
                        "Open WebSockets, event streams and gRPC streams.",
                        ServerBuilder::maxStreams),
                plain(
                        "max-concurrent-streams",
                        COUNT,
                        "1000",
                        "Streams of one HTTP/2 connection.",
                        ServerBuilder::maxConcurrentStreams),
                plain(
                        "max-buffered-bytes",
                        SIZE,
                        "a quarter of the heap",
                        "All that clients have sent and is in memory.",
                        ServerBuilder::maxBufferedBytes),
                plain(
                        "max-request-line-bytes",
                        SMALL_SIZE,
                        "32KiB",
                        "The longest request line, or 414.",
                        ServerBuilder::maxRequestLineBytes),
                plain("max-head-bytes", SMALL_SIZE, "128KiB", "The largest head, or 431.", ServerBuilder::maxHeadBytes),
                plain("max-header-count", COUNT, "500", "The most headers, or 431.", ServerBuilder::maxHeaderCount),
                plain(
                        "max-body-bytes",
                        SIZE,
                        "64MiB",
                        "The largest body that is read into memory, or 413.",
                        ServerBuilder::maxBodyBytes),
                plain(
                        "deadline",
                        DURATION,
                        "none",
                        "The longest that a request takes, or 504.",
                        ServerBuilder::deadline),
                plain(
                        "handshake-timeout",
                        DURATION,
                        "15s",
                        "For the PROXY header and the TLS handshake.",
                        ServerBuilder::handshakeTimeout),
                plain(
                        "head-timeout",
                        DURATION,
                        "30s",
                        "From a request's first byte to the end of its head.",
                        ServerBuilder::headTimeout),
                plain(
                        "read-timeout",
                        DURATION,
                        "60s",
                        "A read of a body with no progress.",
                        ServerBuilder::readTimeout),
                plain(
                        "write-timeout",
                        DURATION,
                        "60s",
                        "A write of a reply with no progress.",
                        ServerBuilder::writeTimeout),
                plain(
                        "min-body-bytes-per-second",
                        SIZE,
                        "240",
                        "The slowest body; 0 for no check.",
                        ServerBuilder::minBodyBytesPerSecond),
                plain(
                        "idle-timeout",
                        DURATION,
                        "620s",
                        "How long an unused connection stays open.",
                        ServerBuilder::idleTimeout),
                plain(
                        "max-discard-bytes",
                        SIZE,
                        "16MiB",
                        "How much of an unread body is skipped to keep its connection.",
                        ServerBuilder::maxDiscardBytes),
                plain("discard-timeout", DURATION, "5s", "How long that may take.", ServerBuilder::discardTimeout),
                plain(
                        "watchdog",
                        DURATION,
                        "2s",
                        "How long all carriers may be held before that is logged; 0 for never.",
                        ServerBuilder::watchdog),
                plain(
                        "report-pins",
                        DURATION,
                        "off",
                        "Reports the pins that last at least this long.",
                        ServerBuilder::reportPins),
                plain(
                        "stop-grace",
                        DURATION,
                        "25s",
                        "How long a stop waits for running requests.",
                        ServerBuilder::stopGrace),
                plain(
                        "exit-delay",
                        DURATION,
                        "2s",
                        "How long the server goes on serving after SIGTERM.",
                        ServerBuilder::exitDelay),
                plain(
                        "stop-on-exit",
                        FLAG,
                        "true",
                        "Whether the JVM's exit stops the server gracefully.",
                        ServerBuilder::stopOnExit));
    }

    private static <V> Setting<ServerDraft> plain(
            String name, Setting.Type<V> type, String byDefault, String meaning, BiConsumer<ServerBuilder, V> set) {
        return Setting.of(name, type, byDefault, meaning, set).within(draft -> draft.builder);
    }

    private static String checkHost(String host) {
        if (!host.matches("[\\p{L}\\p{N}_.-]+|\\[?[\\p{XDigit}.]*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*(%[\\w.-]+)?]?")) {
            throw Values.invalid(host, "a name or an address, with no port");
        }
        return host;
    }

    private static int checkPort(int port) {
        if (port < 0 || port > 65_535) {
            throw new IllegalArgumentException(port + " is not between 0 and 65535");
        }
        return port;
    }

    private static int checkThreads(int count) {
        if (count < 1) {
            throw new IllegalArgumentException(count + " is not at least 1");
        }
        return count;
    }

    private void logTo(String place) {
        logToStdout = place.equalsIgnoreCase("stdout");
        if (place.matches("(?i)true|false|yes|no|on|stderr|console|-")) {
            throw Values.invalid(place, "a file, stdout or none");
        }
        if (!logToStdout) {
            Path file = Values.path(place).toAbsolutePath();
            Path written = Files.exists(file) ? file : file.resolveSibling(".");
            if (Files.isDirectory(file) || !Files.isWritable(written)) {
                throw new IllegalArgumentException(file + " cannot be written");
            }
            logFile = file;
        }
    }

    /** All that can be done without making a file or a pool. */
    ServerBuilder check() {
        tls.finish(true).ifPresent(builder::tls);
        return builder;
    }

    ServerBuilder finish() {
        check();
        if (platform) {
            builder.execution(Execution.pool("treadle-handler", threads));
        }
        if (logToStdout) {
            builder.observer(AccessLog.to(System.out, logFormat));
        } else if (logFile != null) {
            try {
                builder.observer(AccessLog.toFile(logFile, logFormat));
            } catch (IOException e) {
                throw new Conflict("access-log", "it cannot be written: " + e);
            }
        }
        return builder;
    }
}
