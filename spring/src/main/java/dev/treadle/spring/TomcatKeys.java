package dev.treadle.spring;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.web.AccessLog;
import dev.treadle.web.FormLimits;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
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

    <T> Optional<T> get(String key, Class<T> type) {
        read.add(plain(key));
        return Optional.ofNullable(binder.bind(PREFIX + key, type).orElse(null));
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
                .concurrency(get("threads.max", Integer.class).orElse(200))
                .queue(get("threads.max-queue-capacity", Integer.class)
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
        proxies(factory);
    }

    private Optional<Boolean> servletFlag(String key) {
        return get("servlet." + key, Boolean.class).or(() -> get(key, Boolean.class));
    }

    private static Duration bounded(Duration time) {
        return time.isPositive() ? time : FOR_EVER;
    }

    private void proxies(TreadleServletWebServerFactory factory) {
        get("remoteip.internal-proxies", String[].class).map(List::of).ifPresent(factory::setTrustedProxies);
        get("remoteip.trusted-proxies", String[].class)
                .ifPresent(more ->
                        factory.setTrustedProxies(Stream.concat(factory.getTrustedProxies().stream(), Stream.of(more))
                                .toList()));
        // Naming either header turns Tomcat's valve on.
        boolean address = namesHeader("remote-ip-header", "X-Forwarded-For");
        boolean scheme = namesHeader("protocol-header", "X-Forwarded-Proto");
        if ((address || scheme) && factory.getForwardedRequestHeaders() == null) {
            factory.setForwardedRequestHeaders(ForwardedRequestHeaders.X_FORWARDED_WITHOUT_PREFIX);
        }
    }

    /** To read the usual header in place of the one that the proxy sets would believe the client. */
    private boolean namesHeader(String key, String usual) {
        Optional<String> name = get("remoteip." + key, String.class).filter(StringUtils::hasText);
        if (name.isPresent() && !name.get().strip().equalsIgnoreCase(usual)) {
            throw new InvalidConfigurationPropertyValueException(
                    PREFIX + "remoteip." + key, name.get(), "Treadle reads only " + usual + ", or Forwarded.");
        }
        return name.isPresent();
    }

    FormLimits applyTo(FormLimits usual) {
        int most = 1 << 30;
        return usual.withMaxFormBytes(get("max-http-form-post-size", DataSize.class)
                        .map(size -> size.isNegative() ? most : Math.clamp(size.toBytes(), 1, most))
                        .orElse(usual.maxFormBytes()))
                .withMaxFields(get("max-parameter-count", Integer.class)
                        .map(count -> count < 0 ? Integer.MAX_VALUE : count)
                        .orElse(usual.maxFields()));
    }

    Optional<Path> accessLog() {
        if (!get("accesslog.enabled", Boolean.class).orElse(false)) {
            return Optional.empty();
        }
        return Optional.of(Path.of(get("basedir", String.class).orElse(""))
                .resolve(get("accesslog.directory", String.class).orElse("logs"))
                .resolve(get("accesslog.prefix", String.class).orElse("access_log")
                        + get("accesslog.suffix", String.class).orElse(".log")));
    }

    /** A pattern of the application's own is not honoured. */
    AccessLog.Format accessLogFormat() {
        String pattern = get("accesslog.pattern", String.class).orElse("common").strip();
        if (!pattern.equals("common") && !pattern.equals("combined")) {
            read.remove(plain("accesslog.pattern"));
        }
        return pattern.equals("common") ? AccessLog.Format.COMMON : AccessLog.Format.COMBINED;
    }
}
