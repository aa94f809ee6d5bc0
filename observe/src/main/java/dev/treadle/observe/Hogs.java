package dev.treadle.observe;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The places at which one snapshot after another finds an old request that runs or is pinned. One sighting is not
 * enough, since every request that has waited long also runs for a moment. The monitor guards it.
 */
final class Hogs {
    private static final Duration OLD = Duration.ofMillis(200);
    private static final Duration MEMORY = Duration.ofMinutes(5);
    private static final int MAX_SITES = 100;

    /** Snapshots further apart say nothing about the time between them. */
    private static final Duration MAX_GAP = Duration.ofSeconds(10);

    /**
     * @param held the time between sightings, times the number of threads
     * @param seenAt by {@link System#nanoTime}
     */
    record Site(Place place, Duration held, long seenAt) {
        private Site plus(Site later) {
            return new Site(later.place, held.plus(later.held), later.seenAt);
        }
    }

    private final Map<String, Site> sites = new HashMap<>();
    private Map<String, Place> suspects = Map.of();
    private long suspectedAt;

    synchronized void note(List<Place> places, long now) {
        Duration gap = Duration.ofNanos(now - suspectedAt);
        if (!suspects.isEmpty() && gap.compareTo(OLD) < 0) {
            return;
        }
        Map<String, Place> before = gap.compareTo(MAX_GAP) > 0 ? Map.of() : suspects;
        suspects = places.stream()
                .filter(place -> place.isBusy()
                        && place.oldest().compareTo(OLD) >= 0
                        && !place.callSite().isEmpty())
                .collect(Collectors.toMap(Place::key, place -> place));
        suspectedAt = now;
        suspects.forEach((key, place) -> {
            Place earlier = before.get(key);
            if (earlier != null) {
                Duration held = gap.multipliedBy(Math.min(earlier.threads(), place.threads()));
                sites.merge(key, new Site(place, held, now), Site::plus);
            }
        });
        sites.values().removeIf(site -> now - site.seenAt > MEMORY.toNanos());
        sites.values().stream()
                .sorted(Comparator.comparingLong(site -> now - site.seenAt))
                .skip(MAX_SITES)
                .toList()
                .forEach(site -> sites.remove(site.place.key()));
    }

    /** The worst first. */
    synchronized List<Site> sites() {
        return sites.values().stream()
                .sorted(Comparator.comparing(Site::held).reversed())
                .toList();
    }
}
