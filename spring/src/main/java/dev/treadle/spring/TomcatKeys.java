package dev.treadle.spring;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.web.AccessLog;
import dev.treadle.web.FormLimits;
import dev.treadle.web.TrustedProxies.Header;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.server.ForwardedRequestHeaders;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;

/** The {@code server.tomcat} properties that an application brings along. Reading one is what honours it. */
final class TomcatKeys {
    private static final String PREFIX = "server.tomcat.";

    /** For Tomcat's -1, where Treadle has no "never". */
    private static final Duration FOR_EVER = Duration.ofDays(365);

    private final Binder binder;
    private final Set<String> read = new HashSet<>();

    TomcatKeys(Binder binder) {
        this.binder = binder;
    }

    private <T> Optional<T> get(String key, Class<T> type) {
        read.add(plain(key));
        return Optional.ofNullable(binder.bind(PREFIX + key, type).orElse(null));
    }

    /** Empty for a value that has no equivalent, which then counts as unread. */
    private <T> Optional<T> get(String key, Class<T> type, Predicate<T> hasEquivalent) {
        Optional<T> value = get(key, type).filter(hasEquivalent);
        if (value.isEmpty()) {
            read.remove(plain(key));
        }
        return value;
    }

    /** Honours a key whose value asks for what Treadle does anyway. */
    private <T> void accept(String key, Class<T> type, Predicate<T> isSoAlready) {
        var _ = get(key, type, isSoAlready);
    }

    /** Tomcat takes zero or less as not set. */
    private Optional<Integer> positive(String key) {
        return get(key, Integer.class).filter(count -> count > 0);
    }

    /** The same for every spelling of a key, an environment variable's included. */
    private static String plain(String key) {
        return key.replaceAll("\\.\\d+$|[^A-Za-z0-9]", "").toLowerCase(Locale.ROOT);
    }

    /** The keys that are set, and that nothing has read. */
    List<String> unread() {
        return binder
                .bind("server.tomcat", Bindable.mapOf(String.class, String.class))
                .orElseGet(Map::of)
                .keySet()
                .stream()
                .filter(key -> !read.contains(plain(key)))
                .map(key -> PREFIX + key)
                .sorted()
                .toList();
    }

    Execution pool() {
        return Execution.pool(Limit.builder("treadle-http")
                .concurrency(positive("threads.max").orElse(200))
                .queue(positive("threads.max-queue-capacity")
                        .orElse(Integer.MAX_VALUE)) // The server's maxRequests bounds it.
                .maxWait(FOR_EVER)
                .build());
    }

    void applyTo(TreadleServletWebServerFactory factory) {
        get("connection-timeout", Duration.class)
                .map(TomcatKeys::bounded)
                .ifPresent(time -> factory.addServerCustomizer(
                        server -> server.headTimeout(time).readTimeout(time).writeTimeout(time)));
        get("keep-alive-timeout", Duration.class)
                .or(() -> get("connection-timeout", Duration.class))
                .map(TomcatKeys::bounded)
                .ifPresent(time -> factory.addServerCustomizer(server -> server.idleTimeout(time)));
        get("max-swallow-size", DataSize.class)
                .map(DataSize::toBytes)
                .ifPresent(bytes -> factory.addServerCustomizer(
                        server -> server.maxDiscardBytes(bytes < 0 ? Long.MAX_VALUE / 2 : bytes)));
        servletFlag("redirect-context-root")
                .ifPresent(on -> factory.addContainerCustomizer(container -> container.redirectContextRoot(on)));
        servletFlag("use-relative-redirects")
                .ifPresent(on -> factory.addContainerCustomizer(container -> container.relativeRedirects(on)));
        // What a bound on connections guards is the work that they bring. An idle one costs Treadle next to nothing.
        positive("max-connections")
                .ifPresent(count -> factory.addServerCustomizer(server -> server.maxRequests(count)));
        accept("max-keep-alive-requests", Integer.class, count -> count < 0);
        accept("uri-encoding", Charset.class, StandardCharsets.UTF_8::equals);
        accept("relaxed-query-chars", Character[].class, _ -> true);
        accept("relaxed-path-chars", Character[].class, chars -> !List.of(chars).contains('\\'));
    }

    private Optional<Boolean> servletFlag(String key) {
        return get("servlet." + key, Boolean.class).or(() -> get(key, Boolean.class));
    }

    private static Duration bounded(Duration time) {
        return time.isPositive() ? time : FOR_EVER;
    }

    private static int bounded(int count) {
        return count < 0 ? Integer.MAX_VALUE : Math.max(1, count);
    }

    void applyProxies(TreadleServletWebServerFactory factory) {
        get("remoteip.internal-proxies", String.class).ifPresent(proxies -> {
            factory.setTrustedProxies(List.of());
            trust(proxies, factory);
        });
        get("remoteip.trusted-proxies", String.class).ifPresent(proxies -> trust(proxies, factory));
    }

    /** Tomcat tells a list of ranges from a regular expression by a slash. */
    private static void trust(String proxies, TreadleServletWebServerFactory factory) {
        if (proxies.contains("/")) {
            factory.setTrustedProxies(Stream.concat(factory.getTrustedProxies().stream(), Stream.of(proxies.split(",")))
                    .toList());
        } else {
            Predicate<String> listed = Pattern.compile(proxies).asMatchPredicate();
            factory.addProxiesCustomizer(trusted -> trusted.or(address -> listed.test(address.getHostAddress())));
        }
    }

    void applyForwardedHeaders(TreadleServletWebServerFactory factory) {
        Map<Header, String> names = new EnumMap<>(Header.class);
        get("remoteip.remote-ip-header", String.class)
                .filter(StringUtils::hasText)
                .ifPresent(name -> names.put(Header.FOR, name));
        get("remoteip.protocol-header", String.class)
                .filter(StringUtils::hasText)
                .ifPresent(name -> names.put(Header.PROTO, name));
        // Naming either of those turns Tomcat's valve on.
        if (!names.isEmpty() && factory.getForwardedRequestHeaders() == null) {
            factory.setForwardedRequestHeaders(ForwardedRequestHeaders.X_FORWARDED_WITHOUT_PREFIX);
        }
        get("remoteip.host-header", String.class).ifPresent(name -> names.put(Header.HOST, name));
        get("remoteip.port-header", String.class).ifPresent(name -> names.put(Header.PORT, name));
        names.forEach((header, name) -> factory.addProxiesCustomizer(proxies -> proxies.withName(header, name)));
        accept("remoteip.protocol-header-https-value", String.class, "https"::equalsIgnoreCase);
    }

    FormLimits applyTo(FormLimits usual) {
        int most = 1 << 30;
        int bytes = get("max-http-form-post-size", DataSize.class)
                .filter(size -> size.toBytes() != 0)
                .map(size -> size.isNegative() ? most : Math.clamp(size.toBytes(), 1, most))
                .orElse(usual.maxFormBytes());
        int fields = get("max-parameter-count", Integer.class)
                .map(TomcatKeys::bounded)
                .orElse(usual.maxFields());
        int parts =
                get("max-part-count", Integer.class).map(TomcatKeys::bounded).orElse(usual.maxParts());
        return usual.withMaxFormBytes(bytes).withMaxFields(fields).withMaxParts(parts);
    }

    Optional<Path> accessLog(boolean management) {
        if (!get("accesslog.enabled", Boolean.class).orElse(false)) {
            return Optional.empty();
        }
        accept("accesslog.rotate", Boolean.class, on -> !on);
        accept("accesslog.buffered", Boolean.class, on -> on);
        accept("accesslog.request-attributes-enabled", Boolean.class, on -> on);
        String own = management
                ? binder.bind("management.server.tomcat.accesslog.prefix", String.class)
                        .orElse("management_")
                : "";
        return Optional.of(Path.of(get("basedir", String.class).orElse(""))
                .resolve(get("accesslog.directory", String.class).orElse("logs"))
                .resolve(own
                        + get("accesslog.prefix", String.class).orElse("access_log")
                        + get("accesslog.suffix", String.class).orElse(".log")));
    }

    /** A pattern of the application's own is not honoured. */
    AccessLog.Format accessLogFormat() {
        boolean common = get("accesslog.pattern", String.class).orElse("common").equals("common");
        accept("accesslog.pattern", String.class, Set.of("common", "combined")::contains);
        return common ? AccessLog.Format.COMMON : AccessLog.Format.COMBINED;
    }
}
