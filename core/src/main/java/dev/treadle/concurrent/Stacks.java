package dev.treadle.concurrent;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Reads meaning from stack traces, for reports. */
final class Stacks {
    private Stacks() {}

    /** The innermost frame of the application or its libraries; failing that, of Treadle. */
    static Optional<StackTraceElement> callSite(List<StackTraceElement> stack) {
        List<StackTraceElement> outside =
                stack.stream().filter(frame -> !isJdk(frame)).toList();
        return outside.stream()
                .filter(frame -> !frame.getClassName().startsWith("dev.treadle."))
                .findFirst()
                .or(() -> outside.stream().findFirst());
    }

    private static boolean isJdk(StackTraceElement frame) {
        String type = frame.getClassName();
        return type.startsWith("java.") || type.startsWith("jdk.") || type.startsWith("sun.");
    }

    /** What a thread waits for. Treadle's own waits say so by parking with a string. */
    static String waitOf(Thread thread, List<StackTraceElement> stack) {
        Object blocker = LockSupport.getBlocker(thread);
        Thread.State state = thread.getState();
        if (state == Thread.State.BLOCKED) {
            return "a monitor";
        }
        for (StackTraceElement frame : stack) {
            if (!isJdk(frame)) {
                break;
            }
            if (frame.getClassName().startsWith("sun.nio.ch.")
                    && frame.getClassName().contains("Socket")) {
                return "a socket";
            }
            if (frame.getClassName().equals("java.lang.Thread")
                    && frame.getMethodName().equals("sleep")) {
                return "sleep";
            }
        }
        if (state == Thread.State.RUNNABLE) {
            return thread.isVirtual() && !hasCarrier(thread) ? "a carrier" : Snapshot.NOTHING;
        }
        return switch (blocker) {
            case String label -> label;
            case null -> "a signal";
            default -> blocker.getClass().getName();
        };
    }

    /** The one public sign that a virtual thread is mounted is the carrier's name in its string. */
    static boolean hasCarrier(Thread thread) {
        String text = thread.toString();
        return thread.isVirtual() && text.indexOf('@', text.lastIndexOf("]/")) > 0;
    }

    static String format(List<StackTraceElement> stack) {
        StringBuilder text = new StringBuilder();
        stack.forEach(frame -> text.append("\n\tat ").append(frame));
        return text.toString();
    }
}
