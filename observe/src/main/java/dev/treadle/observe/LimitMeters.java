package dev.treadle.observe;

import dev.treadle.concurrent.Limit;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** Meters for every limit of the process, which come and go with them. Limits of one name are added up. */
final class LimitMeters {
    /** A client has two for each host, and may call any number of hosts. */
    private static final int MAX_NAMES = 500;

    record Counts(String name, long running, long concurrency, long waiting, long queue, long refused) {
        static Counts of(Limit limit, long refused) {
            return new Counts(
                    limit.name(), limit.running(), limit.concurrency(), limit.waiting(), limit.queue(), refused);
        }

        Counts plus(Counts other) {
            return new Counts(
                    name,
                    running + other.running,
                    concurrency + other.concurrency,
                    waiting + other.waiting,
                    queue + other.queue,
                    refused + other.refused);
        }
    }

    private final MeterRegistry registry;
    private final Predicate<Limit> counted;

    // Guarded by this.
    private final Map<String, List<Meter>> meters = new HashMap<>();
    private final Map<Limit, Long> refusalsSeen = new WeakHashMap<>();

    private volatile Map<String, Counts> latest = Map.of();

    LimitMeters(MeterRegistry registry, Predicate<Limit> counted) {
        this.registry = registry;
        this.counted = counted;
    }

    /** As of the last refresh. */
    Map<String, Counts> counts() {
        return latest;
    }

    synchronized void refresh() {
        Map<String, Counts> counts = new TreeMap<>();
        for (Limit limit : Limit.all().stream().filter(counted).toList()) {
            // Only what is new is added, or the count would fall when one of several limits of a name is collected.
            long refused = limit.refused();
            long added = refused - Objects.requireNonNullElse(refusalsSeen.put(limit, refused), 0L);
            Counts before = counts.containsKey(limit.name()) ? null : latest.get(limit.name());
            counts.merge(limit.name(), Counts.of(limit, added + (before == null ? 0 : before.refused)), Counts::plus);
        }
        if (counts.size() > MAX_NAMES) {
            // Those that have meters keep them, and the application's own come before those of hosts.
            counts.keySet()
                    .retainAll(counts.keySet().stream()
                            .sorted(Comparator.<String, Boolean>comparing(name -> name.contains("://"))
                                    .thenComparing(name -> !meters.containsKey(name)))
                            .limit(MAX_NAMES)
                            .collect(Collectors.toSet()));
        }
        latest = counts;
        meters.entrySet().removeIf(named -> {
            boolean gone = !counts.containsKey(named.getKey());
            if (gone) {
                named.getValue().forEach(registry::remove);
            }
            return gone;
        });
        counts.keySet().forEach(name -> meters.computeIfAbsent(name, this::register));
    }

    private List<Meter> register(String name) {
        return List.of(
                gauge("running", "Permits that are out", name, Counts::running),
                gauge("concurrency", "The bound on them", name, Counts::concurrency),
                gauge("waiting", "Callers in the queue", name, Counts::waiting),
                FunctionCounter.builder("treadle.limit.refused", this, _ -> value(name, Counts::refused))
                        .description("Callers that found the queue full or waited too long")
                        .tag("limit", name)
                        .register(registry));
    }

    private Meter gauge(String what, String description, String name, ToLongFunction<Counts> count) {
        return Gauge.builder("treadle.limit." + what, () -> value(name, count))
                .description(description)
                .tag("limit", name)
                .register(registry);
    }

    private double value(String name, ToLongFunction<Counts> count) {
        Counts counts = latest.get(name);
        return counts == null ? 0 : (double) count.applyAsLong(counts);
    }
}
