package dev.treadle.internal.base;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Checks the values given to builders, with errors that name the setting. */
public final class Settings {
    private Settings() {}

    public static long between(String setting, long value, long min, long max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(
                    setting + " is " + value + ", but must be " + (value < min ? "at least " + min : "at most " + max));
        }
        return value;
    }

    public static int atLeast(String setting, int value, int min) {
        return (int) between(setting, value, min, Integer.MAX_VALUE);
    }

    /** Returns nanoseconds, stopping at {@link Clock#NEVER}. */
    public static long positive(String setting, Duration value) {
        if (!value.isPositive()) {
            throw new IllegalArgumentException(setting + " is " + value + ", but must be positive");
        }
        return TimeUnit.NANOSECONDS.convert(value);
    }

    /** Returns nanoseconds, for a setting where zero means {@link Clock#NEVER}. */
    public static long orNever(String setting, Duration value) {
        long nanos = notNegative(setting, value);
        return nanos == 0 ? Clock.NEVER : nanos;
    }

    /** Returns nanoseconds, stopping at {@link Clock#NEVER}. */
    public static long notNegative(String setting, Duration value) {
        if (value.isNegative()) {
            throw new IllegalArgumentException(setting + " is " + value + ", but must not be negative");
        }
        return TimeUnit.NANOSECONDS.convert(value);
    }
}
