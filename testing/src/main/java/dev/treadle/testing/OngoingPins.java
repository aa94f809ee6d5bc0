package dev.treadle.testing;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.HotSpotDiagnosticMXBean.ThreadDumpFormat;
import dev.treadle.concurrent.Pin;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jdk.management.VirtualThreadSchedulerMXBean;

/** Finds the pins that JFR cannot report yet, since it writes its event only when a pin ends. */
final class OngoingPins {
    private static final long SETTLE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long POLL_NANOS = TimeUnit.MICROSECONDS.toNanos(200);
    private static final String REASON = "the JDK gives its reason only when a pin ends";

    private static final Pattern WAITING_THREAD = Pattern.compile("#(\\d+) \"(.*)\" virtual (?:TIMED_)?WAITING .*");
    private static final Pattern FRAME = Pattern.compile(" +at (?:.*/)?([^/]+)\\.([^./]+)\\(([^:]*)(?::(\\d+))?\\)");

    private static final VirtualThreadSchedulerMXBean SCHEDULER =
            ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);

    private OngoingPins() {}

    /**
     * Gives running virtual threads a moment to finish, so that what a test set off stays with that test. A pinned
     * thread is mounted, so an idle scheduler proves that there is none, and saves the thread dump.
     */
    static List<Pin> afterSettling() throws IOException {
        long start = System.nanoTime();
        while (SCHEDULER.getQueuedVirtualThreadCount() != 0 || SCHEDULER.getMountedVirtualThreadCount() != 0) {
            if (System.nanoTime() - start > SETTLE_NANOS) {
                return parse(threadDump());
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
        return List.of();
    }

    // No other public API lists virtual threads.
    private static List<String> threadDump() throws IOException {
        Path folder = Files.createTempDirectory("treadle-pins");
        Path file = folder.resolve("threads.txt").toAbsolutePath();
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(file.toString(), ThreadDumpFormat.TEXT_PLAIN);
            return Files.readAllLines(file);
        } finally {
            Files.deleteIfExists(file);
            Files.delete(folder);
        }
    }

    private static List<Pin> parse(List<String> dump) {
        List<Pin> pins = new ArrayList<>();
        for (int i = 0; i < dump.size(); i++) {
            Matcher thread = WAITING_THREAD.matcher(dump.get(i));
            if (thread.matches()) {
                List<StackTraceElement> stack = stack(dump.subList(i + 1, dump.size()));
                boolean parked = has(stack, "parkOnCarrierThread");
                if (parked || (has(stack, "wait0") && has(stack, "<clinit>"))) {
                    String operation = parked ? "LockSupport.park" : "Object.wait";
                    pins.add(new Pin(Long.parseLong(thread.group(1)), thread.group(2), operation, REASON, null, stack));
                }
            }
        }
        return pins;
    }

    private static List<StackTraceElement> stack(List<String> lines) {
        return lines.stream()
                .takeWhile(line -> !line.isEmpty())
                .map(FRAME::matcher)
                .filter(Matcher::matches)
                .map(frame -> new StackTraceElement(
                        frame.group(1),
                        frame.group(2),
                        frame.group(3),
                        frame.group(4) == null ? -1 : Integer.parseInt(frame.group(4))))
                .toList();
    }

    private static boolean has(List<StackTraceElement> stack, String method) {
        return stack.stream().anyMatch(frame -> frame.getMethodName().equals(method));
    }
}
