package dev.treadle.observe;

import dev.treadle.client.Client;
import dev.treadle.http.Filter;
import dev.treadle.http.Observer;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.server.Listener;
import dev.treadle.server.ServerBuilder;
import io.micrometer.core.instrument.MeterRegistry;
import io.opentelemetry.api.OpenTelemetry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Health, metrics, tracing and the live page of one server.
 *
 * {@snippet :
 * Observe observe = Observe.builder().readiness("db", () -> pool.isValid()).build();
 * Router app = Router.builder().mount(observe.health()).get("/", home).build();
 * observe.watch(Server.builder()).port(8080).listener(observe.listener(9090)).handler(app).start();
 * }
 *
 * <p>Only health is meant for the public. The rest shows paths, stacks and settings, so it is served only on loopback or
 * behind a filter.
 */
public final class Observe {
    private final Health health;
    private final Metrics metrics;
    private final Endpoints endpoints;
    private final @Nullable Tracing tracing;
    private final @Nullable Observer loggingContext;
    private final AtomicBoolean watching = new AtomicBoolean();

    private Observe(Builder builder) {
        health = new Health(builder.liveness, builder.readiness, builder.checkTimeout, builder.freezeTimeout);
        metrics = new Metrics(builder.registries);
        tracing = builder.telemetry == null ? null : new Tracing(builder.telemetry);
        loggingContext = builder.mdc ? loggingContext() : null;
        endpoints = new Endpoints(health, metrics, new LinkedHashMap<>(builder.info), builder.config);
    }

    private static Observer loggingContext() {
        try {
            return new LoggingContext();
        } catch (LinkageError e) {
            throw new IllegalStateException("mdc() needs org.slf4j:slf4j-api, the module org.slf4j", e);
        }
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Attaches this to a server that is about to start, and returns its builder. Readiness is down until it has. */
    public ServerBuilder watch(ServerBuilder server) {
        if (!watching.compareAndSet(false, true)) {
            throw new IllegalStateException("this watches a server already; build another for each");
        }
        if (tracing != null) {
            server.observer(tracing);
        }
        if (loggingContext != null) {
            server.observer(loggingContext);
        }
        return server.observer(metrics).onStart(started -> {
            health.watch(started);
            metrics.watch(started);
        });
    }

    /** A view of a client whose calls are timed and traced, gRPC's included. Its pools are measured too. */
    public Client watch(Client client) {
        Client timed = client.withFilter(metrics.watch(client));
        return tracing == null ? timed : timed.withFilter(tracing.filter(client));
    }

    /** Only {@code /observe/health}, {@code /observe/health/live} and {@code /observe/health/ready}, to mount on the main port. */
    public Router health() {
        return endpoints.health();
    }

    /** Everything under {@code /observe}, to mount on the main port. All but health is behind the filter. */
    public Router routes(Filter guard) {
        return endpoints.all(Objects.requireNonNull(guard));
    }

    /** A listener on loopback with everything. It has platform threads, so it answers when every carrier is stuck. */
    public Listener listener(int port) {
        return listener("127.0.0.1", port, Endpoints::onlyByAddress);
    }

    /** Such a listener on another address, for probes and scrapers elsewhere. All but health is behind the filter. */
    public Listener listener(String host, int port, Filter guard) {
        Router router = Router.builder()
                .mount(routes(guard))
                .get("/", _ -> Response.redirect(Status.FOUND, "/observe"))
                .build();
        return Listener.tcp(host, port).withHandler(router).onPlatformThreads();
    }

    /** For the application's own meters, which then show in {@code /observe/metrics}. */
    public MeterRegistry registry() {
        return metrics.registry;
    }

    /** Not thread-safe. */
    public static final class Builder {
        private final Map<String, HealthCheck> liveness = new LinkedHashMap<>();
        private final Map<String, HealthCheck> readiness = new LinkedHashMap<>();
        private final Map<String, String> info = new LinkedHashMap<>();
        private final List<MeterRegistry> registries = new ArrayList<>();
        private Map<String, Optional<String>> config = Map.of();
        private Duration checkTimeout = Duration.ofMillis(800);
        private Duration freezeTimeout = Duration.ofSeconds(30);
        private @Nullable OpenTelemetry telemetry;
        private boolean mdc;

        private Builder() {}

        /** Adds a check whose failure says that only a restart will help. One that calls another service is not such. */
        public Builder liveness(String name, HealthCheck check) {
            return add(liveness, name, check);
        }

        /** Adds a check whose failure says that this instance should get no traffic for now. */
        public Builder readiness(String name, HealthCheck check) {
            return add(readiness, name, check);
        }

        private Builder add(Map<String, HealthCheck> checks, String name, HealthCheck check) {
            if (liveness.containsKey(name) || readiness.containsKey(name) || Health.BUILT_IN.contains(name)) {
                throw new IllegalArgumentException("there is a check named '" + name + "' already");
            }
            checks.put(name, Objects.requireNonNull(check));
            return this;
        }

        /** How long a check may take before it counts as down: by default 800 ms, within the 1 s that Kubernetes waits. */
        public Builder checkTimeout(Duration timeout) {
            checkTimeout = positive("checkTimeout", timeout);
            return this;
        }

        /** How long no virtual thread may be able to run before liveness fails: 30 s by default. It needs the server's watchdog. */
        public Builder freezeTimeout(Duration timeout) {
            freezeTimeout = positive("freezeTimeout", timeout);
            return this;
        }

        private static Duration positive(String setting, Duration value) {
            if (!value.isPositive()) {
                throw new IllegalArgumentException(setting + " is " + value + ", but must be positive");
            }
            return value;
        }

        /** Adds a fact to {@code /observe/info}, such as the version. */
        public Builder info(String name, String value) {
            info.put(name, Objects.requireNonNull(value));
            return this;
        }

        /** What {@code /observe/config} shows, as {@code Configuration.visible} gives it. An empty value is hidden. */
        public Builder config(Map<String, Optional<String>> values) {
            config = new TreeMap<>(values);
            return this;
        }

        /** Sends the metrics to another registry too, such as one that pushes them. */
        public Builder registry(MeterRegistry registry) {
            registries.add(Objects.requireNonNull(registry));
            return this;
        }

        /** Makes spans, propagated as W3C trace context and baggage unless the instance has propagators of its own. Off by default. */
        public Builder tracing(OpenTelemetry instance) {
            telemetry = Objects.requireNonNull(instance);
            return this;
        }

        /** Puts {@code requestId}, and in a trace {@code traceId} and {@code spanId}, in SLF4J's MDC, which subtasks keep. */
        public Builder mdc() {
            mdc = true;
            return this;
        }

        public Observe build() {
            return new Observe(this);
        }
    }
}
