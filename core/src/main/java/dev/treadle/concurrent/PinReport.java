package dev.treadle.concurrent;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingStream;

/**
 * Counts, by call site, the times that a virtual thread blocked while it was pinned to its carrier, and logs the first
 * at each site. It runs the JDK Flight Recorder, which takes some tenths of a second to start. A pin shows up to a
 * second after it has ended; one that never ends is for the {@link Watchdog} to find.
 */
public final class PinReport implements AutoCloseable {
    private static final Log LOG = new Log("dev.treadle.watchdog");
    private static final String EVENT = "jdk.VirtualThreadPinned";
    private static final int MAX_SITES = 1000;
    private static final String OTHER_SITES = "(other sites)";

    private final RecordingStream stream = new RecordingStream();
    private final Map<String, Site> sites = new ConcurrentHashMap<>();

    /**
     * The pins at one place.
     *
     * @param callSite the innermost frame outside the JDK
     * @param reason the JDK's words for why the thread could not leave its carrier
     * @param stack that of the first pin
     */
    public record Site(
            String callSite,
            String reason,
            long count,
            Duration total,
            Duration longest,
            List<StackTraceElement> stack) {
        private Site plus(Site later) {
            Duration longer = later.longest.compareTo(longest) > 0 ? later.longest : longest;
            return new Site(callSite, reason, count + later.count, total.plus(later.total), longer, stack);
        }
    }

    private PinReport() {}

    /** Starts to record the pins that last at least this long. Until it is closed, it keeps the JVM alive. */
    public static PinReport start(Duration threshold) {
        Settings.notNegative("threshold", threshold);
        PinReport report = new PinReport();
        report.stream.enable(EVENT).withThreshold(threshold).withStackTrace();
        report.stream.setMaxAge(Duration.ofSeconds(10));
        report.stream.onEvent(EVENT, report::add);
        report.stream.startAsync();
        return report;
    }

    /** The sites so far, the one that cost most time first. */
    public List<Site> sites() {
        return sites.values().stream()
                .sorted(Comparator.comparing(Site::total).reversed())
                .toList();
    }

    private void add(RecordedEvent event) {
        RecordedStackTrace trace = event.getStackTrace();
        List<StackTraceElement> stack = trace == null
                ? List.of()
                : trace.getFrames().stream()
                        .filter(frame -> !frame.getMethod().isHidden())
                        .map(PinReport::element)
                        .toList();
        String callSite = Stacks.callSite(stack).map(Object::toString).orElse("(inside the JDK)");
        if (sites.size() >= MAX_SITES && !sites.containsKey(callSite)) {
            callSite = OTHER_SITES;
        }
        String reason = Objects.requireNonNullElse(event.getString("pinnedReason"), "unknown");
        Duration time = event.getDuration();
        Site pin = new Site(callSite, reason, 1, time, time, stack);
        if (sites.merge(callSite, pin, Site::plus).count == 1) {
            LOG.log(
                    Level.WARNING,
                    "a virtual thread held its carrier for " + Clock.describe(time.toNanos()) + " while it waited at "
                            + callSite + " (" + reason + "). Initialise the class at start-up, or make the native"
                            + " call with Execution.pool." + Stacks.format(stack));
        }
    }

    /** JFR does not record the file, so this names the one that the top-level class would have. */
    private static StackTraceElement element(RecordedFrame frame) {
        String type = frame.getMethod().getType().getName();
        String file = type.substring(type.lastIndexOf('.') + 1).split("\\$", 2)[0] + ".java";
        return new StackTraceElement(type, frame.getMethod().getName(), file, frame.getLineNumber());
    }

    @Override
    public void close() {
        stream.close();
    }
}
