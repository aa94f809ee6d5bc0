package dev.treadle.observe;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;

/** The timers of one name, kept here because Micrometer's own lookup builds and sorts tags each time. */
final class Timers {
    private static final int MAX_TIMERS = 5000;

    /** OpenTelemetry's advice for HTTP, and below it what a fast handler needs. */
    private static final Duration[] BUCKETS = LongStream.of(
                    1, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private record Key(String method, String place, int status, int grpcStatus) {}

    private final MeterRegistry registry;
    private final String name;
    private final String placeLabel;
    private final Map<Key, Timer> timers = new ConcurrentHashMap<>();

    Timers(MeterRegistry registry, String name, String placeLabel) {
        this.registry = registry;
        this.name = name;
        this.placeLabel = placeLabel;
    }

    /** A peer can make any method up. */
    static String known(String method) {
        return switch (method) {
            case "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT", "QUERY" -> method;
            default -> "_OTHER";
        };
    }

    Timer get(String method, String place, Result result) {
        Key key = new Key(known(method), place, result.status(), result.grpcStatus());
        Timer timer = timers.get(key);
        return timer != null
                ? timer
                : timers.computeIfAbsent(
                        timers.size() < MAX_TIMERS ? key : new Key(key.method, "other", key.status, key.grpcStatus),
                        this::register);
    }

    private Timer register(Key key) {
        return Timer.builder(name)
                .tags(
                        "method",
                        key.method,
                        placeLabel,
                        key.place,
                        "status",
                        key.status == 0 ? "none" : Integer.toString(key.status),
                        "grpc_status",
                        key.grpcStatus < 0 ? "" : Result.GRPC_CODES.get(key.grpcStatus))
                .serviceLevelObjectives(BUCKETS)
                .register(registry);
    }
}
