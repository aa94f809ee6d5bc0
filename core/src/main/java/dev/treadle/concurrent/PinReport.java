package dev.treadle.concurrent;

import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jdk.jfr.consumer.RecordingStream;

/**
 * Counts, by call site, the times that a virtual thread blocked while it was pinned to its carrier, and logs the first
 * at each site. It runs the JDK Flight Recorder, which takes some tenths of a second to start. A pin shows up to a
 * second after it has ended; one that never ends is for the {@link Watchdog} to find. Those that are
 * {@linkplain Pin#isIncidental incidental} to loading classes are left out.
 */
public final class PinReport implements AutoCloseable {
    private static final Log LOG = new Log("dev.treadle.watchdog");
    private static final int MAX_SITES = 1000;
    private static final String OTHER_SITES = "(other sites)";

    private final RecordingStream stream = new RecordingStream();
    private final Map<String, Site> sites = new ConcurrentHashMap<>();

    /**
     * The pins at one place.
     *
     * @param callSite the innermost frame outside the JDK and Treadle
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
        report.stream.enable(Pin.EVENT).withThreshold(threshold).withStackTrace();
        report.stream.setMaxAge(Duration.ofSeconds(10));
        report.stream.onEvent(Pin.EVENT, event -> {
            // The JVM records by the lowest threshold of all its recordings, and a stream gets everything.
            if (event.getDuration().compareTo(threshold) >= 0) {
                report.add(Pin.of(event), event.getDuration());
            }
        });
        report.stream.startAsync();
        return report;
    }

    /** The sites so far, the one that cost most time first. */
    public List<Site> sites() {
        return sites.values().stream()
                .sorted(Comparator.comparing(Site::total).reversed())
                .toList();
    }

    private void add(Pin pin, Duration time) {
        if (pin.isIncidental()) {
            return;
        }
        String callSite = Stacks.callSite(pin.stack()).map(Object::toString).orElse("(inside the JDK)");
        if (sites.size() >= MAX_SITES && !sites.containsKey(callSite)) {
            callSite = OTHER_SITES;
        }
        Site site = new Site(callSite, pin.reason(), 1, time, time, pin.stack());
        if (sites.merge(callSite, site, Site::plus).count == 1) {
            LOG.log(Level.WARNING, describe(site));
        }
    }

    private static String describe(Site site) {
        String initialising = Stacks.initialising(site.stack);
        String advice = initialising == null
                ? "under a native frame. " + Stacks.CALL_ON_POOL
                : "in the static initialiser of " + initialising + ". " + Stacks.INITIALISE_EARLIER;
        return "a virtual thread held its carrier for "
                + (site.total.toMillis() == 0 ? "under 1" : site.total.toMillis())
                + " ms while it waited at " + site.callSite + ", " + advice
                + " Later pins there are only counted, in Server.pins()." + Stacks.format(site.stack);
    }

    @Override
    public void close() {
        stream.close();
    }
}
