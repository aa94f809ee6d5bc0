package dev.treadle.grpc;

import io.grpc.Context;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A deadline on the wire, and the timer that {@link Context} wants for one. */
final class Timeouts {
    static final String HEADER = "grpc-timeout";

    /** Its one thread ends when it is idle. */
    static final ScheduledExecutorService TIMER = timer();

    private static final int MAX_DIGITS = 8;
    private static final long MAX_VALUE = 99_999_999;
    private static final String SYMBOLS = "numSMH";
    private static final List<TimeUnit> UNITS = List.of(
            TimeUnit.NANOSECONDS,
            TimeUnit.MICROSECONDS,
            TimeUnit.MILLISECONDS,
            TimeUnit.SECONDS,
            TimeUnit.MINUTES,
            TimeUnit.HOURS);

    private Timeouts() {}

    private static ScheduledExecutorService timer() {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
                1,
                Thread.ofPlatform()
                        .daemon()
                        .name("treadle-grpc-timer")
                        .inheritInheritableThreadLocals(false)
                        .factory());
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(30, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
        return timer;
    }

    /** Returns nanoseconds, or -1 if it is malformed. */
    static long parse(String text) {
        int digits = text.length() - 1;
        int unit = digits < 1 || digits > MAX_DIGITS ? -1 : SYMBOLS.indexOf(text.charAt(digits));
        if (unit < 0 || !text.chars().limit(digits).allMatch(c -> c >= '0' && c <= '9')) {
            return -1;
        }
        return UNITS.get(unit).toNanos(Long.parseLong(text, 0, digits, 10));
    }

    /** In the finest unit that fits. */
    static String format(long nanos) {
        int unit = 0;
        while (UNITS.get(unit).convert(nanos, TimeUnit.NANOSECONDS) > MAX_VALUE) {
            unit++;
        }
        return Long.toString(Math.max(1, UNITS.get(unit).convert(nanos, TimeUnit.NANOSECONDS))) + SYMBOLS.charAt(unit);
    }
}
