package dev.treadle.observe;

import dev.treadle.concurrent.Snapshot;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The threads that do the same at one call site, however they got there.
 *
 * @param key the same for this place in every snapshot
 * @param largest the most threads that have one stack
 * @param routes how many threads work for each, the most first
 */
record Place(
        String key, Snapshot.Group largest, int threads, Duration oldest, List<Map.Entry<String, Integer>> routes) {
    /** Those with most threads first. */
    static List<Place> of(Snapshot snapshot) {
        return snapshot.groups().stream()
                .collect(Collectors.groupingBy(Place::keyOf, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(alike -> merge(alike.getKey(), alike.getValue()))
                .sorted(Comparator.comparingInt(Place::threads).reversed().thenComparing(Place::key))
                .toList();
    }

    /** A running thread is on another line each time, so its place is its method. */
    private static String keyOf(Snapshot.Group group) {
        String site = group.callSite()
                .map(frame -> isRunning(group) ? method(frame) : text(frame))
                .orElse("");
        return group.waitingFor() + (group.pinned() ? ", pinned at " : " at ") + site;
    }

    private static Place merge(String key, List<Snapshot.Group> groups) {
        Map<String, Integer> routes = new TreeMap<>();
        groups.forEach(group -> group.routes().forEach((route, count) -> routes.merge(route, count, Integer::sum)));
        return new Place(
                key,
                groups.getFirst(),
                groups.stream().mapToInt(Snapshot.Group::threads).sum(),
                groups.stream()
                        .map(Snapshot.Group::oldest)
                        .max(Comparator.naturalOrder())
                        .orElseThrow(),
                routes.entrySet().stream()
                        .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
                        .toList());
    }

    private static boolean isRunning(Snapshot.Group group) {
        return group.waitingFor().equals(Snapshot.NOTHING);
    }

    /** Whether these threads run or are pinned, and so leave their carriers to no other. */
    boolean isBusy() {
        return largest.pinned() || isRunning(largest);
    }

    /** Empty if the stack is all the JDK's. */
    String callSite() {
        return largest.callSite().map(Place::text).orElse("");
    }

    /** As in a stack trace, without the class loader and the module. */
    static String text(StackTraceElement frame) {
        String file = frame.getFileName() == null ? "Unknown Source" : frame.getFileName();
        return method(frame) + "(" + file + (frame.getLineNumber() < 0 ? "" : ":" + frame.getLineNumber()) + ")";
    }

    private static String method(StackTraceElement frame) {
        return frame.getClassName() + "." + frame.getMethodName();
    }
}
