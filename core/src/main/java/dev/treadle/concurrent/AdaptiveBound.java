package dev.treadle.concurrent;

import java.util.Arrays;
import java.util.function.IntConsumer;

/**
 * Finds a limit's bound from the calls that end. It reads no clock, so a test can drive it with simulated time.
 *
 * <p>Calls are judged in windows, by a <em>cost</em>: their usual latency, made dearer by failures. Past what a resource
 * serves at once, cost grows with concurrency, so the bound is steered to where it is {@link #TOLERANCE} times the
 * baseline. A high cost may also mean that the resource has become slower at any load, when a cut would only waste it.
 * So before a deep cut, and now and then anyway, one window runs at half the concurrency, and gives the new baseline.
 */
final class AdaptiveBound {
    static final int USUAL_START = 10;

    /** Half of the bound that this gives is still most of the resource's capacity, so a probe wastes little. */
    private static final double TOLERANCE = 1.7;

    private static final double MAX_GROWTH = 1.5;
    private static final double MAX_CUT_WITHOUT_PROBE = 0.85;

    /** Halving that brings the cost down this much has not reached the resource's capacity yet. */
    private static final double STILL_QUEUEING = 1.85;

    private static final int WINDOWS_PER_PROBE = 10;

    /** The slowest calls of a window are left out, so that a few of them cannot lower the bound. */
    private static final double SHARE_COUNTED = 0.8;

    /** With this, the tolerance is used up when about one call in twenty fails that would not at half the load. */
    private static final int FAILURE_WEIGHT = 10;

    private static final int CALLS_PER_WINDOW = 40;
    private static final int CALLS_PER_SLOW_WINDOW = 10;
    private static final long MIN_WINDOW_NANOS = 10_000_000;
    private static final long SLOW_WINDOW_NANOS = 1_000_000_000;

    // All guarded by this.
    private final long[] latencies = new long[512];
    private int min;
    private int max;
    private double bound;
    private int permits;
    private double baseline = Double.POSITIVE_INFINITY;
    private int windowsUntilProbe;

    /** The cost that led to the probe under way, or NaN. */
    private double costBeforeProbe = Double.NaN;

    private long windowStart;
    private int calls;
    private int successes;
    private int peak;

    AdaptiveBound(int min, int start, int max) {
        this.min = min;
        this.max = max;
        this.bound = start;
        this.permits = start;
    }

    /** Takes one call that ended while {@code running} were under way. A new bound goes to {@code limit}. */
    synchronized void record(long start, long end, boolean success, int running, IntConsumer limit) {
        if (start < windowStart) {
            return; // It began under another bound.
        }
        calls++;
        peak = Math.max(peak, running);
        if (success) {
            latencies[successes++ % latencies.length] = end - start;
        }
        long elapsed = end - windowStart;
        int needed = Math.max(2 * peak, elapsed < SLOW_WINDOW_NANOS ? CALLS_PER_WINDOW : CALLS_PER_SLOW_WINDOW);
        if (calls >= needed && elapsed >= MIN_WINDOW_NANOS) {
            if (successes == 0) {
                costBeforeProbe = Double.NaN;
                setBound(Math.min(bound, peak) / 2);
            } else if (Double.isNaN(costBeforeProbe)) {
                steer(cost());
            } else {
                endProbe(cost());
            }
            startWindow(end);
            limit.accept(permits);
        }
    }

    synchronized void cap(int newMax, IntConsumer limit) {
        max = newMax;
        min = Math.min(min, max);
        costBeforeProbe = Double.NaN;
        setBound(bound);
        limit.accept(permits);
    }

    private double cost() {
        int kept = Math.min(successes, latencies.length);
        Arrays.sort(latencies, 0, kept);
        int counted = (int) Math.ceil(kept * SHARE_COUNTED);
        double sum = 1;
        for (int i = 0; i < counted; i++) {
            sum += latencies[i];
        }
        return sum / counted * Math.pow((double) calls / successes, FAILURE_WEIGHT);
    }

    private void steer(double cost) {
        boolean full = peak >= permits;
        if (cost < baseline) {
            baseline = baseline > 2 * cost ? cost : (baseline + cost) / 2;
        }
        double factor = TOLERANCE * baseline / cost;
        if (factor < MAX_CUT_WITHOUT_PROBE || (full && --windowsUntilProbe < 0)) {
            startProbe(Math.min(bound, peak), cost);
        } else if (full) {
            scale(factor);
        }
    }

    private void startProbe(double from, double cost) {
        windowsUntilProbe = WINDOWS_PER_PROBE;
        int half = Math.max(min, (int) Math.round(from / 2));
        if (half < Math.round(from)) {
            costBeforeProbe = cost;
            permits = half;
        } else {
            baseline = cost; // There is no lighter load to compare with.
        }
    }

    private void endProbe(double cost) {
        double fall = costBeforeProbe / cost;
        costBeforeProbe = Double.NaN;
        baseline = cost;
        if (fall >= STILL_QUEUEING) {
            setBound(permits);
            startProbe(bound, cost);
        } else {
            setBound(bound);
        }
    }

    /** Goes half the way, since one window is a noisy measure. */
    private void scale(double factor) {
        setBound(bound * Math.min(MAX_GROWTH, (1 + factor) / 2));
    }

    private void setBound(double wanted) {
        bound = Math.clamp(wanted, min, max);
        permits = (int) Math.round(bound);
    }

    private void startWindow(long now) {
        windowStart = now;
        calls = 0;
        successes = 0;
        peak = 0;
    }
}
