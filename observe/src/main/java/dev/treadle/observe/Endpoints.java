package dev.treadle.observe;

import dev.treadle.http.Attribute;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.web.Negotiation;
import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The routes under {@code /observe}. They are exempt from the server's bounds, so they answer during overload. */
final class Endpoints {
    private static final Pattern BY_ADDRESS = Pattern.compile("(?i)(localhost|[\\d.]+|\\[[0-9a-f:.]+])(:\\d+)?");
    private static final Attribute<Boolean> OWN = Attribute.named("observe");
    private static final Set<String> PATHS = Set.of(
            "/observe",
            "/observe/",
            "/observe/config",
            "/observe/health",
            "/observe/health/live",
            "/observe/health/ready",
            "/observe/info",
            "/observe/live",
            "/observe/metrics",
            "/observe/requests");

    private final Health health;
    private final Metrics metrics;
    private final Map<String, String> info;
    private final Map<String, Optional<String>> config;
    private final LiveView live;

    Endpoints(Health health, Metrics metrics, Map<String, String> info, Map<String, Optional<String>> config) {
        this.health = health;
        this.metrics = metrics;
        this.info = info;
        this.config = config;
        this.live = new LiveView(metrics, health, info);
    }

    /** Whether one of these routes has taken a request, under whatever prefix. Such a one is neither counted nor traced. */
    static boolean isOwn(Request routed) {
        return routed.attribute(OWN).isPresent();
    }

    /** A guess at {@link #isOwn}, for where there is only the path. */
    static boolean isOwnPath(String path) {
        return PATHS.contains(path);
    }

    private static Router.Builder own() {
        return Router.builder()
                .options(RouteOptions.exempt())
                .filter((request, next) -> next.handle(request.withAttribute(OWN, true)));
    }

    /** Any site can point a name of its own at loopback, and its page could then read all of this through the user's browser. */
    static Response onlyByAddress(Request request, Handler next) throws Exception {
        return BY_ADDRESS.matcher(request.header("Host").orElse("localhost")).matches()
                ? next.handle(request)
                : Response.problem(Status.FORBIDDEN, "ask for this by localhost or by address");
    }

    Router health() {
        return own().get("/observe/health", _ -> health.answer(true, true))
                .get("/observe/health/live", _ -> health.answer(true, false))
                .get("/observe/health/ready", _ -> health.answer(false, true))
                .build();
    }

    Router all(Filter guard) {
        Router guarded = own().filter(guard)
                .get("/", Page::serve)
                .get("/live", _ -> JsonText.reply(live.state()))
                .get("/requests", this::requests)
                .get("/info", _ -> JsonText.reply(info()))
                .get("/config", _ -> JsonText.reply(config()))
                .get(
                        "/metrics",
                        _ -> Response.text(metrics.scrape())
                                .withHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8"))
                .build();
        return Router.builder().mount(health()).mount("/observe", guarded).build();
    }

    private Response requests(Request request) {
        Response response =
                Negotiation.mediaType(request, "text/plain", "application/json").equals("text/plain")
                        ? Response.text(live.snapshot().toString())
                                .withHeader("X-Content-Type-Options", "nosniff")
                                .withHeader("Cache-Control", "no-store")
                        : JsonText.reply(LiveView.describe(live.snapshot()));
        return response.varyingBy("Accept");
    }

    private Map<String, @Nullable Object> info() {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        return JsonText.object(
                "application", info,
                "startedAt", Instant.ofEpochMilli(runtime.getStartTime()),
                "uptimeSeconds", runtime.getUptime() / 1000,
                "java", Runtime.version(),
                "pid", runtime.getPid(),
                "processors", Runtime.getRuntime().availableProcessors(),
                "maxHeapBytes", Runtime.getRuntime().maxMemory());
    }

    private Map<String, String> config() {
        Map<String, String> shown = new LinkedHashMap<>();
        config.forEach((key, value) -> shown.put(key, value.orElse("(hidden)")));
        return shown;
    }
}
