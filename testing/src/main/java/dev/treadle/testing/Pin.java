package dev.treadle.testing;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One time that a virtual thread blocked while it held its carrier.
 *
 * @param operation the JDK's name for the way it blocked
 * @param duration null if the pin has not ended
 * @param stack innermost frame first
 */
record Pin(
        long threadId,
        String threadName,
        String operation,
        String reason,
        @Nullable Duration duration,
        List<StackTraceElement> stack) {}
