package dev.treadle.concurrent;

import dev.treadle.internal.base.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The requests in flight on every server of this process, and what each waits for. Nothing is recorded until one is
 * taken. Threads are looked at one after another, without stopping the rest. {@link #toString} is a report to read.
 *
 * @param requests oldest first
 */
public record Snapshot(List<InFlight> requests) {
    /** What a thread waits for while it is running. */
    public static final String NOTHING = "nothing";

    private static final int OLDEST_LISTED = 20;
    private static final int GROUPS_LISTED = 100;

    /**
     * One request.
     *
     * @param route the method and the route's pattern; before a route has matched, the path
     * @param age within 0.1 s
     */
    public record InFlight(String route, Duration age, Activity activity) {}

    /**
     * One thread of a request.
     *
     * @param waitingFor such as {@code limit 'orders-db'}, {@code a socket}, {@code CountDownLatch.await} or
     *     {@link #NOTHING}
     * @param pinned whether it keeps a carrier while it waits
     * @param children the subtasks of its scopes, and steps that it has handed to other threads
     */
    public record Activity(
            String thread, String waitingFor, boolean pinned, List<StackTraceElement> stack, List<Activity> children) {}

    /**
     * Threads that are at the same place.
     *
     * @param routes how many of them work for each route
     * @param oldest the age of the oldest request among them
     */
    public record Group(
            String waitingFor,
            boolean pinned,
            List<StackTraceElement> stack,
            int threads,
            Map<String, Integer> routes,
            Duration oldest) {
        /** The innermost frame outside the JDK and Treadle. */
        public Optional<StackTraceElement> callSite() {
            return Stacks.callSite(stack);
        }
    }

    private record Place(String waitingFor, boolean pinned, List<StackTraceElement> stack) {}

    /** Takes one. It needs no virtual thread to run, so it works on a platform thread when every carrier is stuck. */
    public static Snapshot take() {
        Map<List<StackTraceElement>, List<StackTraceElement>> stacks = new HashMap<>();
        List<InFlight> requests = new ArrayList<>();
        long now = Clock.coarse();
        Roots.forEach(root -> {
            Thread thread = root.thread();
            if (thread != null) {
                Duration age = Duration.ofNanos(Math.max(0, now - root.startedAt()));
                Activity activity = look(root, thread, stacks);
                if (thread.isAlive()) {
                    requests.add(new InFlight(root.description(), age, activity));
                }
            }
        });
        requests.sort(Comparator.comparing(InFlight::age).reversed());
        return new Snapshot(List.copyOf(requests));
    }

    /** Equal stacks share one list, so that memory follows the number of places and not of threads. */
    private static Activity look(
            Task task, Thread thread, Map<List<StackTraceElement>, List<StackTraceElement>> stacks) {
        List<StackTraceElement> stack = stacks.computeIfAbsent(List.of(thread.getStackTrace()), same -> same);
        String waitingFor = Stacks.waitOf(thread, stack);
        boolean pinned = Stacks.isPinned(thread);
        List<Activity> children = new ArrayList<>();
        List<Task> pending = new ArrayList<>(task.children());
        for (int i = 0; i < pending.size(); i++) {
            Task child = pending.get(i);
            Thread other = child.thread();
            if (thread.equals(other)) {
                pending.addAll(child.children());
            } else if (other != null) {
                Activity activity = look(child, other, stacks);
                if (other.getState() != Thread.State.TERMINATED) {
                    children.add(activity);
                }
            }
        }
        return new Activity(thread.getName(), waitingFor, pinned, stack, List.copyOf(children));
    }

    /** Every thread, children included, grouped by equal stacks. The largest group comes first. */
    public List<Group> groups() {
        Map<Place, List<InFlight>> places = new LinkedHashMap<>();
        requests.forEach(request -> collect(request, request.activity, places));
        return places.entrySet().stream()
                .map(entry -> group(entry.getKey(), entry.getValue()))
                .sorted(Comparator.comparingInt(Group::threads).reversed())
                .toList();
    }

    private static void collect(InFlight request, Activity activity, Map<Place, List<InFlight>> places) {
        places.computeIfAbsent(new Place(activity.waitingFor, activity.pinned, activity.stack), _ -> new ArrayList<>())
                .add(request);
        activity.children.forEach(child -> collect(request, child, places));
    }

    private static Group group(Place place, List<InFlight> members) {
        Map<String, Integer> routes = new TreeMap<>();
        members.forEach(member -> routes.merge(member.route, 1, Integer::sum));
        return new Group(
                place.waitingFor,
                place.pinned,
                place.stack,
                members.size(),
                Collections.unmodifiableMap(routes),
                members.getFirst().age);
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(count(requests.size(), "request") + " in flight\n");
        for (InFlight request : requests.subList(0, Math.min(requests.size(), OLDEST_LISTED))) {
            String age = describe(request.age);
            text.append(" ".repeat(Math.max(0, 8 - age.length())) + age + "  " + request.route + ", ")
                    .append(doing(request.activity.waitingFor, request.activity.pinned) + "\n");
            appendChildren(text, request.activity.children, " ".repeat(12));
        }
        if (requests.size() > OLDEST_LISTED) {
            text.append("and " + (requests.size() - OLDEST_LISTED) + " younger\n");
        }
        List<Group> groups = groups();
        groups.stream().limit(GROUPS_LISTED).forEach(group -> appendGroup(text, group));
        if (groups.size() > GROUPS_LISTED) {
            text.append("\nand " + count(groups.size() - GROUPS_LISTED, "smaller group") + "\n");
        }
        return text.toString();
    }

    /** Siblings that do the same share a line, and their children are listed together below it. */
    private static void appendChildren(StringBuilder text, List<Activity> children, String indent) {
        Map<String, List<Activity>> alike = new TreeMap<>();
        children.forEach(child -> alike.computeIfAbsent(doing(child.waitingFor, child.pinned), _ -> new ArrayList<>())
                .add(child));
        alike.forEach((doing, members) -> {
            text.append(indent + members.size() + " " + doing + "\n");
            appendChildren(
                    text,
                    members.stream().flatMap(member -> member.children.stream()).toList(),
                    indent + "  ");
        });
    }

    private static void appendGroup(StringBuilder text, Group group) {
        text.append("\n" + count(group.threads, "thread") + " " + doing(group.waitingFor, group.pinned))
                .append(", the oldest request " + describe(group.oldest) + " old");
        group.routes.entrySet().stream()
                .sorted(Map.Entry.<String, Integer>comparingByValue().reversed())
                .limit(OLDEST_LISTED)
                .forEach(route -> text.append("\n  " + route.getValue() + " for " + route.getKey()));
        if (group.routes.size() > OLDEST_LISTED) {
            text.append("\n  and " + count(group.routes.size() - OLDEST_LISTED, "more route"));
        }
        text.append(Stacks.format(group.stack)).append('\n');
    }

    private static String doing(String waitingFor, boolean pinned) {
        String doing = switch (waitingFor) {
            case NOTHING -> "running";
            case Stacks.SLEEP -> "sleeping";
            default -> "waiting for " + waitingFor;
        };
        return pinned ? doing + " while pinned" : doing;
    }

    private static String count(int number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    private static String describe(Duration age) {
        return age.toSeconds() + "." + age.toMillisPart() / 100 + " s";
    }
}
