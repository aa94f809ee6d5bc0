package dev.treadle.concurrent;

import dev.treadle.internal.base.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Works out who holds the carriers and why, and words it for the {@link Watchdog}. */
final class StallReport {
    private static final int MAX_LISTED = 8;

    /** Longer than a container's CPU quota usually holds a thread back, so that one which computes is seen to. */
    private static final long SAMPLE_NANOS = 250_000_000;

    /** In the order of the report: a thread that only waits for another comes last. */
    private enum Cause {
        INITIALISING("is in the static initialiser of ", Stacks.INITIALISE_EARLIER),
        COMPUTING(
                "is computing",
                "Move that work to platform threads with Execution.pool, for the route or for the one step."),
        PINNED("is waiting while pinned by a native frame", Stacks.CALL_ON_POOL),
        NATIVE("is in a native call, such as file I/O", Stacks.CALL_ON_POOL),
        AWAITING_CLASS("is waiting for another thread to initialise ", Stacks.INITIALISE_EARLIER);

        final String doing;
        final String remedy;

        Cause(String doing, String remedy) {
            this.doing = doing;
            this.remedy = remedy;
        }
    }

    private record Holder(String who, boolean parked, List<StackTraceElement> stack) {}

    /** {@code type} is the class that the cause speaks of, or empty. */
    private record Finding(String who, Cause cause, String type) {}

    private StallReport() {}

    static String describe(long stalledNanos) {
        // Requests first: the JVM's dump is slow the first time, and the stall may end meanwhile.
        Map<Long, Holder> holders = new LinkedHashMap<>();
        Roots.forEach(root -> findHolders(root, root, holders));
        Map<Long, Carrier> before = Carrier.inUse();
        if (!holders.keySet().containsAll(before.keySet())) {
            // A carrier may have passed from one request to the next.
            holders.keySet().retainAll(before.keySet());
            Roots.forEach(root -> findHolders(root, root, holders));
        }
        LockSupport.parkNanos(SAMPLE_NANOS);
        Map<Long, Carrier> after = Carrier.inUse();
        after.forEach((id, carrier) -> {
            if (before.containsKey(id)) {
                holders.putIfAbsent(id, new Holder("a thread outside any request", carrier.parked(), carrier.stack()));
            }
        });
        Map<Finding, List<Holder>> findings = new LinkedHashMap<>();
        holders.forEach((id, holder) -> findings.computeIfAbsent(
                        diagnose(holder, before.get(id), after.get(id)), _ -> new ArrayList<>())
                .add(holder));
        return "no virtual thread could start for " + Clock.describe(stalledNanos) + ", because every carrier is held"
                + list(findings);
    }

    private static void findHolders(Task root, Task task, Map<Long, Holder> holders) {
        Thread thread = task.thread();
        if (thread != null && Stacks.hasCarrier(thread)) {
            holders.computeIfAbsent(
                    thread.threadId(),
                    _ -> new Holder(root.description(), Stacks.isPinned(thread), List.of(thread.getStackTrace())));
        }
        task.children().forEach(child -> findHolders(root, child, holders));
    }

    private static Finding diagnose(Holder holder, @Nullable Carrier before, @Nullable Carrier after) {
        String awaited = after == null ? null : after.awaitedClass();
        if (awaited != null) {
            return new Finding(holder.who, Cause.AWAITING_CLASS, awaited);
        }
        String initialising = Stacks.initialising(holder.stack);
        if (initialising != null) {
            return new Finding(holder.who, Cause.INITIALISING, initialising);
        }
        if (holder.parked) {
            return new Finding(holder.who, Cause.PINNED, "");
        }
        boolean idle = (before != null && after != null)
                ? after.cpuMillis() == before.cpuMillis()
                : !holder.stack.isEmpty() && holder.stack.getFirst().isNativeMethod();
        return new Finding(holder.who, idle ? Cause.NATIVE : Cause.COMPUTING, "");
    }

    private static String list(Map<Finding, List<Holder>> findings) {
        if (findings.isEmpty()) {
            return ", but not by a request. `jcmd " + ProcessHandle.current().pid()
                    + " Thread.print` shows by what. Move that work to platform threads.";
        }
        StringBuilder text = new StringBuilder(":");
        findings.entrySet().stream()
                .sorted(Comparator.comparing(entry -> entry.getKey().cause))
                .limit(MAX_LISTED)
                .forEach(entry -> {
                    Finding finding = entry.getKey();
                    text.append("\n  " + entry.getValue().size() + " by " + finding.who + ", which ")
                            .append(finding.cause.doing + finding.type + ". " + finding.cause.remedy)
                            .append(Stacks.format(entry.getValue().getFirst().stack));
                });
        if (findings.size() > MAX_LISTED) {
            text.append("\n  and " + (findings.size() - MAX_LISTED) + " more");
        }
        return text.toString();
    }
}
