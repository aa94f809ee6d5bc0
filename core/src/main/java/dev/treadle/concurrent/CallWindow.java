package dev.treadle.concurrent;

import java.util.Arrays;

/** The calls that ended under one bound, summed up for {@link AdaptiveBound}, whose lock guards it. */
final class CallWindow {
    // A straggler takes more than both of these multiples: of the baseline, and of what four calls in five take.
    private static final int STRAGGLER_OVER_BASELINE = 12;
    private static final int STRAGGLER_OVER_MOST = 3;

    /** The latencies of a queue look steady, but move together. So they are never believed to vary less than this. */
    private static final double MIN_VARIATION = 0.9;

    /** The latest latencies of calls that succeeded. */
    private final long[] latencies = new long[1024];

    private long start;
    private long boundSetAt;
    private long settledAt;
    private int calls;
    private int failures;
    private int timed;
    private int peak;

    /**
     * @param latency the mean, stragglers aside; NaN if no call was timed
     * @param error the standard error of that, in nanoseconds
     * @param slowest the longest latency, stragglers aside
     * @param tail what the stragglers would add to the mean
     * @param timed how many calls those four rest on
     * @param failures the share of {@code calls} that failed
     * @param peak the most calls that were under way at once
     */
    record Summary(
            double latency, double error, long slowest, double tail, int timed, double failures, int calls, int peak) {}

    void restart(long now) {
        start = now;
        calls = 0;
        failures = 0;
        timed = 0;
        peak = 0;
    }

    /** After a change the quick calls end first. So none is timed until a slow one can have ended too. */
    void boundChanged(long now, long slowest) {
        boundSetAt = now;
        settledAt = now + slowest;
    }

    void add(long callStart, long callEnd, boolean success, int running) {
        if (success && callEnd > settledAt) {
            latencies[timed++ % latencies.length] = callEnd - callStart;
        }
        if (callStart >= boundSetAt) {
            calls++;
            failures += success ? 0 : 1;
            peak = Math.max(peak, running);
        }
    }

    long start() {
        return start;
    }

    int calls() {
        return calls;
    }

    int peak() {
        return peak;
    }

    /** {@code baseline} is infinite until there is one. */
    Summary summarize(double baseline, int running) {
        int kept = Math.min(timed, latencies.length);
        Arrays.sort(latencies, 0, kept);
        double most = (double) latencies[kept * 4 / 5];
        double cutOff = Math.max(
                most * STRAGGLER_OVER_MOST, (Double.isInfinite(baseline) ? most : baseline) * STRAGGLER_OVER_BASELINE);
        int counted = 0;
        double sum = 0;
        double squares = 0;
        double tail = 0;
        for (int i = 0; i < kept; i++) {
            double latency = latencies[i] + 1.0; // A coarse clock can give 0.
            if (latencies[i] > cutOff) {
                tail += latency / kept;
            } else {
                counted++;
                sum += latency;
                squares += latency * latency;
            }
        }
        double mean = sum / counted;
        double deviation = Math.max(MIN_VARIATION * mean, Math.sqrt(Math.max(0, squares / counted - mean * mean)));
        // Failures often end first after a change, so the calls that are still running count as successes.
        double failed = (double) failures / (start == boundSetAt ? calls + running - 1 : calls);
        long slowest = counted == 0 ? 0 : latencies[counted - 1];
        return new Summary(mean, deviation / Math.sqrt(counted), slowest, tail, kept, failed, calls, peak);
    }
}
