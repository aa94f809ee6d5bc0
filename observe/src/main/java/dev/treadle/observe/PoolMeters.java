package dev.treadle.observe;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Limit;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;

/** The connections that the watched clients have to each host. */
final class PoolMeters {
    static final int MAX_HOSTS = 250;

    /** Guarded by this. */
    private final Set<Client> clients = Collections.newSetFromMap(new WeakHashMap<>());

    private final MultiGauge gauge;
    private volatile Map<Tags, Integer> latest = Map.of();

    PoolMeters(MeterRegistry registry) {
        gauge = MultiGauge.builder("treadle.client.connections")
                .description("Open connections to a host")
                .register(registry);
    }

    synchronized void add(Client client) {
        clients.add(client);
    }

    synchronized void refresh() {
        Map<Tags, Integer> counts = new HashMap<>();
        Set<Limit> seen = new HashSet<>();
        // Views of one client share their pools, which shows in their having the same limits.
        clients.stream()
                .filter(client -> seen.addAll(client.limits()))
                .flatMap(client -> client.pools().stream())
                .limit(MAX_HOSTS)
                .forEach(pool -> {
                    counts.merge(Tags.of("host", pool.origin(), "state", "idle"), pool.idle(), Integer::sum);
                    counts.merge(
                            Tags.of("host", pool.origin(), "state", "active"),
                            pool.connections() - pool.idle(),
                            Integer::sum);
                });
        latest = counts;
        List<MultiGauge.Row<?>> rows = new ArrayList<>();
        counts.keySet().forEach(tags -> rows.add(MultiGauge.Row.of(tags, () -> latest.getOrDefault(tags, 0))));
        gauge.register(rows);
    }
}
