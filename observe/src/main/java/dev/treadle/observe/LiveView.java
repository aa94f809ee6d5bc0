package dev.treadle.observe;

import static dev.treadle.observe.JsonText.object;

import dev.treadle.concurrent.PinReport;
import dev.treadle.concurrent.Snapshot;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.server.Server;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the live page asks for, each second. */
final class LiveView {
    private static final int MAX_GROUPS = 50;
    private static final int MAX_FRAMES = 100;
    private static final int MAX_LISTED = 20;

    /** A snapshot is kept for this many times as long as it took, so that watching costs a tenth of a core at most. */
    private static final int REST_FACTOR = 10;

    /** On a starved machine a snapshot takes long at little cost, and is then wanted most. */
    private static final Duration MAX_REST = Duration.ofSeconds(5);

    private record Look(Snapshot snapshot, List<Place> places, long takenAt) {}

    private final Metrics metrics;
    private final Health health;
    private final Map<String, String> info;
    private final Hogs hogs = new Hogs();

    // Guarded by this.
    private @Nullable Look latest;
    private long freshUntil;

    LiveView(Metrics metrics, Health health, Map<String, String> info) {
        this.metrics = metrics;
        this.health = health;
        this.info = info;
    }

    /** Of the application's requests, without those that observe it. */
    Snapshot snapshot() {
        return look().snapshot;
    }

    private synchronized Look look() {
        long start = System.nanoTime();
        if (latest == null || start - freshUntil > 0) {
            Snapshot snapshot = new Snapshot(Snapshot.take().requests().stream()
                    .filter(request -> !observes(request))
                    .toList());
            latest = new Look(snapshot, Place.of(snapshot), start);
            hogs.note(latest.places, start);
            freshUntil = start + Math.min((System.nanoTime() - start) * REST_FACTOR, MAX_REST.toNanos());
        }
        return latest;
    }

    /** By its stack, since the routes may be mounted under any prefix. */
    private static boolean observes(Snapshot.InFlight request) {
        return request.activity().stack().stream()
                .anyMatch(frame -> frame.getClassName().equals(Endpoints.class.getName()));
    }

    Map<String, @Nullable Object> state() {
        Server server = metrics.server();
        Look look = look();
        return object(
                "info", info,
                "ready", health.isServing(),
                "stalledMillis", Watchdog.stalledFor().toMillis(),
                "connections", server == null ? 0 : server.connectionCount(),
                "carriers", ServerMeters.SCHEDULER.getParallelism(),
                "history", metrics.history.seconds(),
                "limits",
                        metrics.limits.counts().values().stream()
                                .map(LiveView::limit)
                                .toList(),
                "requests", describe(look.snapshot, look.places),
                "snapshotAgeMillis", millisSince(look.takenAt),
                "hogs", first(MAX_LISTED, hogs.sites(), LiveView::hog),
                "pins", server == null ? List.of() : first(MAX_LISTED, server.pins(), LiveView::pin));
    }

    static Map<String, @Nullable Object> describe(Snapshot snapshot) {
        return describe(snapshot, Place.of(snapshot));
    }

    private static Map<String, @Nullable Object> describe(Snapshot snapshot, List<Place> places) {
        // A thousand that are alike would hide the next kind.
        Set<List<String>> kinds = new HashSet<>();
        List<Snapshot.InFlight> oldest = snapshot.requests().stream()
                .filter(request ->
                        kinds.add(List.of(request.route(), request.activity().waitingFor())))
                .toList();
        // The few that hold carriers can be why all the others wait, so they are never left out.
        List<Object> groups = IntStream.range(0, places.size())
                .filter(rank -> rank < MAX_GROUPS || places.get(rank).isBusy())
                .mapToObj(rank -> group(places.get(rank)))
                .toList();
        return object(
                "count", snapshot.requests().size(),
                "threads", places.stream().mapToInt(Place::threads).sum(),
                "oldest", first(MAX_LISTED, oldest, LiveView::request),
                "groups", groups,
                "moreGroups", places.size() - groups.size());
    }

    private static Object request(Snapshot.InFlight request) {
        return object(
                "route", request.route(),
                "ageMillis", request.age().toMillis(),
                "waitingFor", request.activity().waitingFor(),
                "pinned", request.activity().pinned());
    }

    private static Object group(Place place) {
        return object(
                "key", place.key(),
                "waitingFor", place.largest().waitingFor(),
                "pinned", place.largest().pinned(),
                "threads", place.threads(),
                "oldestMillis", place.oldest().toMillis(),
                "callSite", place.callSite(),
                "routes", first(MAX_LISTED, place.routes(), LiveView::route),
                "routeCount", place.routes().size(),
                "stack", first(MAX_FRAMES, place.largest().stack(), Place::text));
    }

    private static Object route(Map.Entry<String, Integer> route) {
        return object("route", route.getKey(), "threads", route.getValue());
    }

    private static Object limit(LimitMeters.Counts limit) {
        return object(
                "name", limit.name(),
                "running", limit.running(),
                "concurrency", limit.concurrency(),
                "waiting", limit.waiting(),
                "queue", limit.queue(),
                "refused", limit.refused());
    }

    private static Object hog(Hogs.Site site) {
        return object(
                "callSite", site.place().callSite(),
                "route", site.place().routes().getFirst().getKey(),
                "pinned", site.place().largest().pinned(),
                "heldMillis", site.held().toMillis(),
                "agoMillis", millisSince(site.seenAt()));
    }

    private static Object pin(PinReport.Site site) {
        return object(
                "callSite", site.callSite(),
                "reason", site.reason(),
                "count", site.count(),
                "totalMillis", site.total().toMillis(),
                "longestMillis", site.longest().toMillis());
    }

    private static <T> List<Object> first(int count, List<T> all, Function<T, Object> describe) {
        return all.stream().limit(count).map(describe).toList();
    }

    private static long millisSince(long nanoTime) {
        return Duration.ofNanos(System.nanoTime() - nanoTime).toMillis();
    }
}
