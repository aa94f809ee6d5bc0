package dev.treadle.observe;

import dev.treadle.client.Client;
import dev.treadle.concurrent.PinReport;
import dev.treadle.concurrent.Registration;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.http.Filter;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.server.Server;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import jdk.management.VirtualThreadSchedulerMXBean;
import org.jspecify.annotations.Nullable;

/** The meters of a server and its clients. No label takes its value from what a peer sent, so their number is bounded. */
final class Metrics implements Observer {
    static final VirtualThreadSchedulerMXBean SCHEDULER =
            ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);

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
        limits = new LimitMeters(registry);
        pools = new PoolMeters(registry);
        served = new Timers(registry, "http.server.requests", "route", Integer.MAX_VALUE);
        called = new Timers(registry, "http.client.requests", "host", PoolMeters.MAX_HOSTS);
        new JvmMemoryMetrics().bindTo(registry);
        new ProcessorMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
        gauge(
                "treadle.scheduler.queued",
                "Virtual threads that are ready and have no carrier",
                SCHEDULER::getQueuedVirtualThreadCount);
        gauge("treadle.scheduler.mounted", "Virtual threads on a carrier", SCHEDULER::getMountedVirtualThreadCount);
        gauge("treadle.scheduler.parallelism", "The number of carriers", SCHEDULER::getParallelism);
        gauge(
                "treadle.scheduler.stalled.seconds",
                "How long no virtual thread has been able to start",
                () -> Watchdog.stalledFor().toMillis() / 1e3);
        gauge("treadle.server.connections", "Open connections", () -> ofServer(Server::connectionCount));
        gauge(
                "treadle.server.buffered.bytes",
                "What clients have sent that is in memory",
                () -> ofServer(Server::bufferedBytes));
        pinCounter("treadle.pins", "Times that a virtual thread blocked while pinned", PinReport.Site::count);
        pinCounter(
                "treadle.pinned.seconds",
                "How long pins held carriers",
                site -> site.total().toNanos() / 1e9);
    }

    private void pinCounter(String name, String description, ToDoubleFunction<PinReport.Site> value) {
        FunctionCounter.builder(
                        name,
                        this,
                        _ -> ofServer(
                                own -> own.pins().stream().mapToDouble(value).sum()))
                .description(description)
                .register(registry);
    }

    private double ofServer(ToDoubleFunction<Server> value) {
        Server watched = server;
        return watched == null ? 0 : value.applyAsDouble(watched);
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder(name, value).description(description).register(registry);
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
        ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor(Thread.ofPlatform()
                .daemon()
                .name("treadle-observe")
                .inheritInheritableThreadLocals(false)
                .factory());
        var _ = sampler.scheduleWithFixedDelay(this::sample, 1, 1, TimeUnit.SECONDS);
        return sampler::shutdownNow;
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
                    SCHEDULER.getQueuedVirtualThreadCount(),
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
