package dev.treadle.observe;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Registration;
import dev.treadle.http.Filter;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.server.Server;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The meters of a server and its clients. No label takes its value from what a peer sent, so their number is bounded. */
final class Metrics implements Observer {

    final MeterRegistry registry;
    final LimitMeters limits;
    final History history = new History();

    private final PrometheusMeterRegistry prometheus = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Timers served;
    private final Timers called;
    private final PoolMeters pools;
    private final Observation observation = this::record;
    private volatile @Nullable Server server;

    Metrics(List<MeterRegistry> others) {
        registry = others.isEmpty()
                ? prometheus
                : new CompositeMeterRegistry(io.micrometer.core.instrument.Clock.SYSTEM, others).add(prometheus);
        limits = new ServerMeters(registry, () -> Optional.ofNullable(server)).limits;
        pools = new PoolMeters(registry);
        served = new Timers(registry, "http.server.requests", "route", Integer.MAX_VALUE);
        called = new Timers(registry, "http.client.requests", "host", PoolMeters.MAX_HOSTS);
        new JvmMemoryMetrics().bindTo(registry);
        new ProcessorMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
    }

    void watch(Server started) {
        server = started;
        refresh();
    }

    @Nullable
    Server server() {
        return server;
    }

    @Override
    public Observation begin(Request request) {
        return observation;
    }

    private void record(Outcome outcome) {
        Request request = outcome.request();
        if (Endpoints.isOwn(request)) {
            return;
        }
        Result result = Result.ofServed(outcome);
        long nanos = outcome.duration().toNanos();
        served.get(request.method(), request.route().orElse("none"), result).record(nanos, TimeUnit.NANOSECONDS);
        // How long a WebSocket stayed open is no latency. The first test spares the others a look at their headers.
        if (outcome.duration().toSeconds() == 0 || !Result.isOpenEnded(outcome)) {
            history.record(nanos, result.isServerFault());
        }
    }

    /** The filter holds the client, so its pools are measured for as long as any view of it can be used. */
    Filter watch(Client client) {
        pools.add(client);
        return (request, next) -> {
            long start = System.nanoTime();
            String host = Target.of(client, request).origin();
            return Result.ofCall(
                    request,
                    next,
                    result -> called.get(request.method(), host, result)
                            .record(System.nanoTime() - start, TimeUnit.NANOSECONDS));
        };
    }

    /** A platform thread looks each second, so that the history has no gap where it matters most. */
    @Override
    public Registration start() {
        return ServerMeters.eachSecond(this::sample);
    }

    private void sample() {
        try {
            refresh();
            Server watched = server;
            Map<String, Long> waiting = new TreeMap<>();
            limits.counts().values().stream()
                    .filter(limit -> limit.waiting() > 0)
                    .forEach(limit -> waiting.put(limit.name(), limit.waiting()));
            history.tick(
                    watched == null ? 0 : watched.requests().running(),
                    ServerMeters.SCHEDULER.getQueuedVirtualThreadCount(),
                    waiting);
        } catch (RuntimeException e) {
            System.getLogger("dev.treadle.observe").log(Level.WARNING, "sampling the metrics failed", e);
        }
    }

    private void refresh() {
        limits.refresh();
        pools.refresh();
    }

    String scrape() {
        refresh();
        return prometheus.scrape();
    }
}
