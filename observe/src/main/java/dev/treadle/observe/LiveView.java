package dev.treadle.observe;

import static dev.treadle.observe.JsonText.object;

import dev.treadle.concurrent.PinReport;
import dev.treadle.concurrent.Snapshot;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.server.Server;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the live page asks for, each second. */
final class LiveView {
    private static final int MAX_GROUPS = 50;
    private static final int MAX_FRAMES = 40;
    private static final int MAX_LISTED = 20;

    /** A snapshot is kept for this many times as long as it took, so that watching costs a tenth of a core at most. */
    private static final int REST_FACTOR = 10;

    private final Metrics metrics;
    private final Health health;
    private final Map<String, String> info;
    private final Hogs hogs = new Hogs();

    // Guarded by this.
    private @Nullable Snapshot latest;
    private long freshUntil;

    LiveView(Metrics metrics, Health health, Map<String, String> info) {
        this.metrics = metrics;
        this.health = health;
        this.info = info;
    }

    /** Of the application's requests, without the one that asks. */
    synchronized Snapshot snapshot() {
        long start = System.nanoTime();
        if (latest == null || start - freshUntil > 0) {
            latest = new Snapshot(Snapshot.take().requests().stream()
                    .filter(request -> !request.route().startsWith("GET /observe"))
                    .toList());
            hogs.note(latest);
            freshUntil = start + (System.nanoTime() - start) * REST_FACTOR;
        }
        return latest;
    }

    Map<String, @Nullable Object> state() {
        Server server = metrics.server();
        return object(
                "info", info,
                "ready", health.isServing(),
                "stalledMillis", Watchdog.stalledFor().toMillis(),
                "connections", server == null ? 0 : server.connectionCount(),
                "carriers", Metrics.SCHEDULER.getParallelism(),
                "history", metrics.history.seconds(),
                "limits",
                        metrics.limits.counts().values().stream()
                                .map(LiveView::describe)
                                .toList(),
                "requests", describe(snapshot()),
                "hogs", hogs.sites(),
                "pins",
                        server == null
                                ? List.of()
                                : server.pins().stream()
                                        .limit(MAX_LISTED)
                                        .map(LiveView::describe)
                                        .toList());
    }

    static Map<String, @Nullable Object> describe(Snapshot snapshot) {
        List<Snapshot.Group> groups = snapshot.groups();
        return object(
                "count", snapshot.requests().size(),
                "oldest",
                        snapshot.requests().stream()
                                .limit(MAX_LISTED)
                                .map(request -> object(
                                        "route",
                                        request.route(),
                                        "ageMillis",
                                        request.age().toMillis(),
                                        "waitingFor",
                                        request.activity().waitingFor()))
                                .toList(),
                "groups",
                        groups.stream()
                                .limit(MAX_GROUPS)
                                .map(LiveView::describe)
                                .toList(),
                "moreGroups", Math.max(0, groups.size() - MAX_GROUPS));
    }

    private static Map<String, @Nullable Object> describe(Snapshot.Group group) {
        return object(
                "waitingFor", group.waitingFor(),
                "pinned", group.pinned(),
                "threads", group.threads(),
                "oldestMillis", group.oldest().toMillis(),
                "callSite", group.callSite(),
                "routes",
                        group.routes().entrySet().stream()
                                .sorted(Map.Entry.<String, Integer>comparingByValue()
                                        .reversed())
                                .limit(MAX_LISTED)
                                .map(route -> object("route", route.getKey(), "threads", route.getValue()))
                                .toList(),
                "stack", group.stack().stream().limit(MAX_FRAMES).toList());
    }

    private static Map<String, @Nullable Object> describe(LimitMeters.Counts limit) {
        return object(
                "name",
                limit.name(),
                "running",
                limit.running(),
                "concurrency",
                limit.concurrency(),
                "waiting",
                limit.waiting(),
                "queue",
                limit.queue(),
                "refused",
                limit.refused());
    }

    private static Map<String, @Nullable Object> describe(PinReport.Site site) {
        return object(
                "callSite",
                site.callSite(),
                "reason",
                site.reason(),
                "count",
                site.count(),
                "totalMillis",
                site.total().toMillis(),
                "longestMillis",
                site.longest().toMillis());
    }
}
