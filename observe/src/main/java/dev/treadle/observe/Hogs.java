package dev.treadle.observe;

import dev.treadle.concurrent.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The call sites at which snapshots keep finding an old request that holds its carrier. The monitor guards it. */
final class Hogs {
    private static final Duration OLD = Duration.ofMillis(200);
    private static final Duration MEMORY = Duration.ofMinutes(5);
    private static final int MAX_SITES = 20;

    private record Site(String callSite, String route, boolean pinned, long sightings, Instant lastSeen) {}

    private final Map<String, Site> sites = new HashMap<>();

    synchronized void note(Snapshot snapshot) {
        Instant now = Instant.now();
        for (Snapshot.Group group : snapshot.groups()) {
            boolean holds = group.pinned() || group.waitingFor().equals(Snapshot.NOTHING);
            if (holds && group.oldest().compareTo(OLD) >= 0 && group.callSite().isPresent()) {
                Site seen = new Site(
                        group.callSite().get().toString(),
                        group.routes().keySet().iterator().next(),
                        group.pinned(),
                        group.threads(),
                        now);
                sites.merge(
                        seen.callSite,
                        seen,
                        (old, _) ->
                                new Site(seen.callSite, seen.route, seen.pinned, old.sightings + seen.sightings, now));
            }
        }
        sites.values().removeIf(site -> site.lastSeen.plus(MEMORY).isBefore(now));
        sites.values().retainAll(worst(4 * MAX_SITES));
    }

    private List<Site> worst(int count) {
        return sites.values().stream()
                .sorted(Comparator.comparingLong(Site::sightings).reversed())
                .limit(count)
                .toList();
    }

    synchronized List<Map<String, @Nullable Object>> sites() {
        return worst(MAX_SITES).stream()
                .map(site -> JsonText.object(
                        "callSite",
                        site.callSite,
                        "route",
                        site.route,
                        "pinned",
                        site.pinned,
                        "sightings",
                        site.sightings,
                        "agoSeconds",
                        Duration.between(site.lastSeen, Instant.now()).toSeconds()))
                .toList();
    }
}
