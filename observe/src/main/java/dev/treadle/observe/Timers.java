package dev.treadle.observe;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The timers of one name, kept here because Micrometer's own lookup builds and sorts tags each time. */
final class Timers {
    private static final int MAX_TIMERS = 5000;

    /** OpenTelemetry's advice for HTTP, and below it what a fast handler needs. */
    private static final Duration[] BUCKETS = LongStream.of(
                    1, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private record Key(
            String method,
            String place,
            int status,
            @Nullable GrpcCode grpc) {}

    private final MeterRegistry registry;
    private final String name;
    private final String placeLabel;
    private final int maxPlaces;
    private final Map<Key, Timer> timers = new ConcurrentHashMap<>();

    /** Guarded by this. */
    private final Set<String> places = new HashSet<>();

    /** A place is a route or a host. Those beyond the bounds share the label {@code other}. */
    Timers(MeterRegistry registry, String name, String placeLabel, int maxPlaces) {
        this.maxPlaces = maxPlaces;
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
        Key key = new Key(known(method), place, result.status(), result.grpc());
        Timer timer = timers.get(key);
        return timer != null
                ? timer
                : timers.computeIfAbsent(
                        admits(place) ? key : new Key(key.method, "other", key.status, key.grpc), this::register);
    }

    private synchronized boolean admits(String place) {
        return timers.size() < MAX_TIMERS
                && (places.contains(place) || (places.size() < maxPlaces && places.add(place)));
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
                        key.grpc == null ? "" : key.grpc.name())
                .description("From the head of a request to the end of its reply")
                .serviceLevelObjectives(BUCKETS)
                .register(registry);
    }
}
