package dev.treadle.concurrent;

import java.lang.management.ManagementFactory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/**
 * A carrier and its virtual thread, as {@code jcmd Thread.print} shows them. No API tells which virtual threads are
 * mounted, how much they compute, or that one which looks runnable is waiting for a class.
 *
 * @param cpuMillis the carrier's total
 * @param parked whether the virtual thread waits in Java code
 * @param awaitedClass the class that it waits for another thread to initialise
 * @param stack the virtual thread's
 */
record Carrier(long cpuMillis, boolean parked, @Nullable String awaitedClass, List<StackTraceElement> stack) {
    private static final Pattern MOUNTED = Pattern.compile("(?s) cpu=(\\d+).*Mounted virtual thread #(\\d+)(.*)");
    private static final Pattern FRAME =
            Pattern.compile("\tat ([^/(\\s]+)\\.([^.(]+)\\((?:[^/)]*/)?([^:)]*)(?::(\\d+))?\\)");
    private static final Pattern AWAITED = Pattern.compile("Class initialization monitor for (\\S+)");
    private static final Pattern PARKED = Pattern.compile("parkOnCarrierThread|Object\\.wait0|- waiting to ");

    /** By the id of the virtual thread. Empty on a runtime that has no such command. */
    static Map<Long, Carrier> inUse() {
        String dump;
        try {
            dump = Command.threadPrint();
        } catch (RuntimeException | LinkageError _) {
            return Map.of();
        }
        Map<Long, Carrier> carriers = new LinkedHashMap<>();
        for (String thread : dump.split("\n\"", -1)) {
            Matcher mounted = MOUNTED.matcher(thread);
            if (mounted.find()) {
                carriers.put(Long.valueOf(mounted.group(2)), of(Long.parseLong(mounted.group(1)), mounted.group(3)));
            }
        }
        return carriers;
    }

    private static Carrier of(long cpuMillis, String frames) {
        Matcher awaited = AWAITED.matcher(frames);
        return new Carrier(
                cpuMillis,
                PARKED.matcher(frames).find(),
                awaited.find() ? awaited.group(1) : null,
                FRAME.matcher(frames).results().map(Carrier::element).toList());
    }

    private static StackTraceElement element(MatchResult frame) {
        String line = frame.group(4);
        return new StackTraceElement(
                frame.group(1), frame.group(2), frame.group(3), line == null ? -1 : Integer.parseInt(line));
    }

    /** A class of its own, so that only it fails to link where the management modules are left out. */
    private static final class Command {
        static String threadPrint() {
            try {
                return (String) ManagementFactory.getPlatformMBeanServer()
                        .invoke(
                                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                "threadPrint",
                                new Object[] {new String[0]},
                                new String[] {String[].class.getName()});
            } catch (JMException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
