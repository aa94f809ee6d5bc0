package dev.treadle.spring;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code treadle.limits} properties.
 *
 * @param paths Limits on requests, each by a name of its own.
 * @param dataSources Limits on open connections, by the name of the DataSource bean.
 */
@ConfigurationProperties(prefix = "treadle.limits", ignoreUnknownFields = false)
record LimitSettings(
        @DefaultValue Map<String, OfPath> paths,
        @DefaultValue Map<String, OfDataSource> dataSources) {
    /**
     * A limit on requests.
     *
     * @param patterns Paths within the application, such as /reports/**.
     * @param concurrency How many run at once.
     * @param queue How many more can wait, before a 503.
     * @param maxWait The longest wait, before a 503.
     */
    record OfPath(
            @DefaultValue List<String> patterns,
            int concurrency,
            @DefaultValue("1000") int queue,
            @DefaultValue("5s") Duration maxWait) {
        OfPath {
            if (patterns.isEmpty() || !patterns.stream().allMatch(pattern -> pattern.startsWith("/"))) {
                throw new IllegalArgumentException(
                        "patterns must name paths that start with a slash, such as /reports/**");
            }
            if (concurrency < 1) {
                throw new IllegalArgumentException("concurrency must be set, to at least 1");
            }
        }
    }

    /**
     * A limit on open connections.
     *
     * @param enabled Whether the DataSource gets a limit.
     * @param concurrency How many are open at once. By default, the size of a Hikari pool.
     * @param queue How many callers can wait, before a 503. By default, as many as can be served within max-wait, from 200 to 8,192.
     * @param maxWait The longest wait, before a 503. By default, a Hikari pool's connection timeout, or else 30s.
     */
    record OfDataSource(
            @DefaultValue("true") boolean enabled,
            @Nullable Integer concurrency,
            @Nullable Integer queue,
            @Nullable Duration maxWait) {}
}
