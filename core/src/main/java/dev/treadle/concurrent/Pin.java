package dev.treadle.concurrent;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import org.jspecify.annotations.Nullable;

/**
 * One time that a virtual thread blocked while it held its carrier.
 *
 * @param operation the JDK's name for the way it blocked
 * @param reason the JDK's words for why it could not leave its carrier
 * @param duration null if the pin has not ended
 * @param stack innermost frame first
 */
public record Pin(
        long threadId,
        String threadName,
        String operation,
        String reason,
        @Nullable Duration duration,
        List<StackTraceElement> stack) {
    /** The name of the flight recorder's event. */
    public static final String EVENT = "jdk.VirtualThreadPinned";

    /** Reads an {@link #EVENT}. */
    public static Pin of(RecordedEvent event) {
        RecordedStackTrace trace = event.getStackTrace();
        RecordedThread thread = event.getThread();
        return new Pin(
                thread == null ? -1 : thread.getJavaThreadId(),
                thread == null ? "" : Objects.requireNonNullElse(thread.getJavaName(), ""),
                Objects.requireNonNullElse(event.getString("blockingOperation"), "unknown"),
                Objects.requireNonNullElse(event.getString("pinnedReason"), "unknown"),
                event.getDuration(),
                trace == null
                        ? List.of()
                        : trace.getFrames().stream()
                                .filter(frame -> !frame.getMethod().isHidden())
                                .map(Pin::element)
                                .toList());
    }

    private static StackTraceElement element(RecordedFrame frame) {
        String type = frame.getMethod().getType().getName();
        // JFR keeps no file names, and an IDE links a frame only if it has one.
        String file = type.substring(type.lastIndexOf('.') + 1).replaceFirst("(?<=.)\\$.*", "") + ".java";
        int line = frame.getType().equals("Native") ? -2 : frame.getLineNumber();
        return new StackTraceElement(type, frame.getMethod().getName(), file, line);
    }

    /**
     * Whether it comes with a cold JVM, and no code asked for it. Threads that first use a class at the same time wait
     * for each other while pinned, for as long as the machine's load makes them, so duration is no guide.
     */
    public boolean isIncidental() {
        // If the initialiser itself blocks, that is a pin of its own.
        if (reason.startsWith("Waited for initialization")) {
            return true;
        }
        boolean monitor = operation.equals("Contended monitor enter");
        // The JVM links a class under a monitor, and inside an initialiser reports that just like a synchronized block.
        if (monitor && !reason.startsWith("Native or VM frame")) {
            return true;
        }
        return loadsClass() || withinJdk(monitor);
    }

    private boolean loadsClass() {
        return stack.stream()
                .takeWhile(frame -> !Stacks.isInitialiser(frame))
                .anyMatch(frame -> frame.getMethodName().equals("loadClass"));
    }

    /** Whether the JDK's frames on top of the stack wait for a lock of their own, or initialise or link something. */
    private boolean withinJdk(boolean monitor) {
        boolean locking = monitor;
        for (StackTraceElement frame : stack) {
            if (!Stacks.isJdk(frame)) {
                return false;
            }
            String type = frame.getClassName();
            if (type.startsWith("java.util.concurrent.locks.")) {
                locking |= frame.getMethodName().startsWith("lock");
            } else if (locking || Stacks.isInitialiser(frame) || type.equals("java.lang.invoke.MethodHandleNatives")) {
                return true;
            }
        }
        return false;
    }
}
