package dev.treadle.internal.base;

/** The time as of the last tick, for paths that run on every request. A running engine ticks it. */
public final class Clock {
    /** How far behind the clock can be. */
    public static final long TICK_NANOS = 100_000_000;

    /** A deadline that never passes. */
    public static final long NEVER = Long.MAX_VALUE;

    // Counting from here keeps every reading positive, so deadlines compare with < and NEVER needs no special case.
    private static final long ORIGIN = System.nanoTime();

    private static volatile long coarse;
    private static volatile long epochSecond = System.currentTimeMillis() / 1000;

    private Clock() {}

    /** Brings the clock up to date and returns its reading. */
    public static long tick() {
        long now = exact();
        coarse = now;
        epochSecond = System.currentTimeMillis() / 1000;
        return now;
    }

    /** Nanoseconds on this clock's scale, read from the system. */
    public static long exact() {
        return System.nanoTime() - ORIGIN;
    }

    /** Nanoseconds as of the last tick. */
    public static long coarse() {
        return coarse;
    }

    /** The wall clock as of the last tick. */
    public static long epochSecond() {
        return epochSecond;
    }

    /** Adds two non-negative times, stopping at {@link #NEVER}. */
    public static long plus(long time, long nanos) {
        long sum = time + nanos;
        return sum < 0 ? NEVER : sum;
    }

    /** A span for a message: {@code 30 s} or {@code 250 ms}. */
    public static String describe(long nanos) {
        long millis = nanos / 1_000_000;
        return millis % 1000 == 0 ? millis / 1000 + " s" : millis + " ms";
    }
}
