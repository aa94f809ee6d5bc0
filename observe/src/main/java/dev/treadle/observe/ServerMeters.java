package dev.treadle.observe;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.PinReport;
import dev.treadle.concurrent.Registration;
import dev.treadle.concurrent.Watchdog;
import dev.treadle.server.Server;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.management.ManagementFactory;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import jdk.management.VirtualThreadSchedulerMXBean;

/** The meters of a server, of every limit and of the virtual threads' scheduler. It needs only Micrometer's core. */
public final class ServerMeters {
    static final VirtualThreadSchedulerMXBean SCHEDULER =
            ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);

    final LimitMeters limits;

    private final MeterRegistry registry;
    private final Supplier<Optional<Server>> server;

    ServerMeters(MeterRegistry registry, Supplier<Optional<Server>> server) {
        this(registry, server, _ -> true);
    }

    private ServerMeters(MeterRegistry registry, Supplier<Optional<Server>> server, Predicate<Limit> counted) {
        this.registry = registry;
        this.server = server;
        limits = new LimitMeters(registry, counted);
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
                        registry,
                        _ -> ofServer(
                                own -> own.pins().stream().mapToDouble(value).sum()))
                .description(description)
                .register(registry);
    }

    private double ofServer(ToDoubleFunction<Server> value) {
        return server.get().map(value::applyAsDouble).orElse(0.0);
    }

    private void gauge(String name, String description, Supplier<Number> value) {
        Gauge.builder(name, value).description(description).register(registry);
    }

    /** Registers them for a framework that has its own registry and times requests itself. Closing the result stops their updates. */
    public static Registration bind(MeterRegistry registry, Supplier<Optional<Server>> server) {
        LimitMeters limits = new ServerMeters(registry, server, limit -> !isAnotherServers(limit, server)).limits;
        limits.refresh();
        return eachSecond(limits::refresh);
    }

    /** An idle management server's room would hide that the main one is full. */
    private static boolean isAnotherServers(Limit limit, Supplier<Optional<Server>> server) {
        return (limit.name().equals("requests") || limit.name().equals("streams"))
                && server.get()
                        .filter(own -> limit.equals(own.requests()) || limit.equals(own.streams()))
                        .isEmpty();
    }

    static Registration eachSecond(Runnable sample) {
        ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor(Thread.ofPlatform()
                .daemon()
                .name("treadle-observe")
                .inheritInheritableThreadLocals(false)
                .factory());
        var _ = sampler.scheduleWithFixedDelay(sample, 1, 1, TimeUnit.SECONDS);
        return sampler::shutdownNow;
    }
}
