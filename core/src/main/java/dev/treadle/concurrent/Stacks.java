package dev.treadle.concurrent;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Reads meaning from threads and their stacks, and words it, for reports. */
final class Stacks {
    static final String SLEEP = "sleep";
    static final String INITIALISE_EARLIER = "Initialise that class before the server starts.";
    static final String CALL_ON_POOL = "Make that call on platform threads, with Execution.pool.";

    private static final int MAX_FRAMES = 64;

    private Stacks() {}

    /** The innermost frame of the application or its libraries; failing that, of Treadle. */
    static Optional<StackTraceElement> callSite(List<StackTraceElement> stack) {
        return stack.stream()
                .filter(Stacks::isApplication)
                .findFirst()
                .or(() -> stack.stream().filter(frame -> !isJdk(frame)).findFirst());
    }

    static boolean isJdk(StackTraceElement frame) {
        String type = frame.getClassName();
        return type.startsWith("java.")
                || type.startsWith("javax.")
                || type.startsWith("jdk.")
                || type.startsWith("sun.");
    }

    private static boolean isApplication(StackTraceElement frame) {
        return !isJdk(frame) && !frame.getClassName().startsWith("dev.treadle.");
    }

    static boolean isInitialiser(StackTraceElement frame) {
        return frame.getMethodName().equals("<clinit>");
    }

    /** The class of the innermost static initialiser. */
    static @Nullable String initialising(List<StackTraceElement> stack) {
        return stack.stream()
                .filter(Stacks::isInitialiser)
                .findFirst()
                .map(StackTraceElement::getClassName)
                .orElse(null);
    }

    /** What a thread waits for. Treadle's own waits say so by parking with a string. */
    static String waitOf(Thread thread, List<StackTraceElement> stack) {
        Object blocker = LockSupport.getBlocker(thread);
        Thread.State state = thread.getState();
        if (state == Thread.State.BLOCKED) {
            return "a monitor";
        }
        // Before the stack is believed: it still shows the sleep or the read that is over.
        if (state == Thread.State.RUNNABLE && thread.isVirtual() && !hasCarrier(thread)) {
            return "a carrier";
        }
        String called = "a thread to start";
        for (StackTraceElement frame : stack) {
            if (!isJdk(frame)) {
                break;
            }
            String type = frame.getClassName();
            called = type.substring(type.lastIndexOf('.') + 1) + "." + frame.getMethodName();
            if (type.startsWith("sun.nio.ch.") && type.contains("Socket")) {
                return "a socket";
            }
            if (called.equals("Thread.sleep")) {
                return SLEEP;
            }
        }
        if (state == Thread.State.RUNNABLE) {
            return Snapshot.NOTHING;
        }
        return blocker instanceof String label ? label : called;
    }

    static boolean hasCarrier(Thread thread) {
        return mounting(thread).contains("@");
    }

    /** Whether a virtual thread waits and yet keeps its carrier. */
    static boolean isPinned(Thread thread) {
        String mounting = mounting(thread);
        return mounting.contains("@") && !mounting.startsWith("runnable@");
    }

    /** The one public sign that a virtual thread is mounted is that its string ends in {@code state@carrier}. */
    private static String mounting(Thread thread) {
        if (!thread.isVirtual()) {
            return "";
        }
        String text = thread.toString();
        return text.substring(text.lastIndexOf("]/") + 2);
    }

    /** Leaves out the frames that lead to the application's outermost one, which are alike in every stack. */
    static String format(List<StackTraceElement> stack) {
        int end = stack.size();
        while (end > 0 && !isApplication(stack.get(end - 1))) {
            end--;
        }
        int shown = Math.min(end == 0 ? stack.size() : end, MAX_FRAMES);
        StringBuilder text = new StringBuilder();
        stack.subList(0, shown).forEach(frame -> text.append("\n\tat ").append(frame));
        if (shown < stack.size()) {
            text.append("\n\t... " + (stack.size() - shown) + " more");
        }
        return text.toString();
    }
}
