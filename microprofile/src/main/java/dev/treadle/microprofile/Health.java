package dev.treadle.microprofile;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.observe.Observe;
import dev.treadle.server.Server;
import io.smallrye.health.SmallRyeHealth;
import io.smallrye.health.SmallRyeHealthReporter;
import io.smallrye.health.api.AsyncHealthCheck;
import jakarta.enterprise.inject.Any;
import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.enterprise.inject.spi.Unmanaged;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import org.eclipse.microprofile.health.HealthCheck;
import org.jspecify.annotations.Nullable;

/** The application's checks, through SmallRye Health: in full under {@code /health}, and summed up under {@code /observe}. */
final class Health {
    private static final Response NO_CHECKS = json(Status.OK, "{\"status\":\"UP\",\"checks\":[]}");
    private static final Response STOPPING = json(
            Status.SERVICE_UNAVAILABLE, "{\"status\":\"DOWN\",\"checks\":[{\"name\":\"server\",\"status\":\"DOWN\"}]}");

    private enum Kind {
        ALL,
        LIVE,
        READY,
        STARTED
    }

    /** A class of its own, so that an application with no checks loads nothing of SmallRye's. */
    private record Checks(SmallRyeHealthReporter reporter, RequestScope.Opener scope) {
        static Checks of(BeanManager beans, RequestScope.Opener scope) {
            SmallRyeHealthReporter reporter = new Unmanaged<>(beans, SmallRyeHealthReporter.class)
                    .newInstance()
                    .produce()
                    .inject()
                    .postConstruct()
                    .get();
            // Runs no check, but loads the classes, which could take a first probe past its timeout.
            var _ = reporter.getWellness();
            return new Checks(reporter, scope);
        }

        Response answer(Kind kind) {
            SmallRyeHealth health = scope.call(() -> switch (kind) {
                case ALL -> reporter.getHealth();
                case LIVE -> reporter.getLiveness();
                case READY -> reporter.getReadiness();
                case STARTED -> reporter.getStartup();
            });
            ByteArrayOutputStream text = new ByteArrayOutputStream();
            reporter.reportHealth(text, health);
            return json(
                    health.isDown() ? Status.SERVICE_UNAVAILABLE : Status.OK, text.toString(StandardCharsets.UTF_8));
        }
    }

    private volatile @Nullable Checks checks;
    private volatile @Nullable Server server;

    void addTo(Observe.Builder observe) {
        observe.liveness("application-live", () -> isUp(Kind.LIVE))
                .readiness("application-ready", () -> isUp(Kind.STARTED) && isUp(Kind.READY));
    }

    void find(BeanManager beans, RequestScope.Opener scope) {
        if (!beans.getBeans(HealthCheck.class, Any.Literal.INSTANCE).isEmpty()
                || !beans.getBeans(AsyncHealthCheck.class, Any.Literal.INSTANCE).isEmpty()) {
            checks = Checks.of(beans, scope);
        }
    }

    void watch(Server started) {
        server = started;
    }

    Router routes() {
        return Router.builder()
                .options(RouteOptions.exempt())
                .get("/health", _ -> isServing() ? answer(Kind.ALL) : STOPPING)
                .get("/health/live", _ -> answer(Kind.LIVE))
                .get("/health/ready", _ -> isServing() ? answer(Kind.READY) : STOPPING)
                .get("/health/started", _ -> answer(Kind.STARTED))
                .build();
    }

    private boolean isServing() {
        Server watched = server;
        return watched != null && watched.isReady();
    }

    private boolean isUp(Kind kind) {
        return answer(kind).status().isSuccess();
    }

    private Response answer(Kind kind) {
        Checks found = checks;
        return found == null ? NO_CHECKS : found.answer(kind);
    }

    private static Response json(Status status, String text) {
        return Response.of(
                status, Headers.of("Content-Type", "application/json", "Cache-Control", "no-store"), Body.of(text));
    }
}
