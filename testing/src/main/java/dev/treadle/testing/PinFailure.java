package dev.treadle.testing;

import dev.treadle.concurrent.Pin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Words the failure for a test that pinned. */
final class PinFailure {
    private static final int MAX_STACKS = 10;
    private static final Comparator<Pin> LONGEST_FIRST =
            Comparator.comparing(Pin::duration, Comparator.nullsFirst(Comparator.<Duration>reverseOrder()));

    private PinFailure() {}

    /** The stack of the longest pin is the cause, and the other stacks are suppressed exceptions. */
    static AssertionError of(List<Pin> pins) {
        Map<List<StackTraceElement>, List<Pin>> byStack = new LinkedHashMap<>();
        for (Pin pin : pins.stream().sorted(LONGEST_FIRST).toList()) {
            byStack.computeIfAbsent(pin.stack(), _ -> new ArrayList<>()).add(pin);
        }
        List<Pinned> shown =
                byStack.values().stream().limit(MAX_STACKS).map(Pinned::new).toList();

        StringBuilder message = new StringBuilder(
                pins.size() == 1
                        ? "a virtual thread was pinned"
                        : "virtual threads were pinned " + pins.size() + " times");
        message.append(" (@ShouldNotPin)");
        for (Pinned stack : shown) {
            message.append("\n  ").append(stack.getMessage());
        }
        if (byStack.size() > shown.size()) {
            message.append("\n  and at ").append(byStack.size() - shown.size()).append(" more stacks");
        }
        AssertionError failure = new AssertionError(message.toString(), shown.getFirst());
        shown.stream().skip(1).forEach(failure::addSuppressed);
        return failure;
    }

    private static String describe(Pin longest, int count) {
        Duration duration = longest.duration();
        String length = duration == null
                ? "still pinned when the test ended"
                : String.format(Locale.ROOT, "%.2f ms", duration.toNanos() / 1e6);
        String thread = longest.threadName().isEmpty() ? "" : "\"" + longest.threadName() + "\" ";
        return longest.operation() + " on thread " + thread + "#" + longest.threadId() + ", " + length
                + (count == 1 ? "" : " (the longest of " + count + " with this stack)") + ": " + longest.reason();
    }

    /** Carries the stack of a group of pins in the form that IDEs and build tools show. */
    private static final class Pinned extends Exception {
        private static final long serialVersionUID = 1;

        Pinned(List<Pin> group) {
            super(describe(group.getFirst(), group.size()));
            setStackTrace(group.getFirst().stack().toArray(StackTraceElement[]::new));
        }
    }
}
