package dev.treadle.concurrent;

import dev.treadle.concurrent.CallWindow.Summary;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds a limit's bound from the calls that end. It reads no clock, so a test can drive it with simulated time.
 *
 * <p>Past what a resource serves at once, latency or failures grow with concurrency. Calls are judged in windows, each
 * as long as its noise demands, against a <em>baseline</em>: how the resource does with no queue. While the bound is
 * reached it is steered to where latency is {@link #TOLERANCE} times the baseline, and a step up that overloads the
 * resource is taken back and tried again, smaller or later. Other trouble may be overload, or a resource that has
 * become worse at any load, when a cut would only waste it. A <em>probe</em> tells which: it halves the bound for as
 * long as that helps, and what it sees last is the new baseline. A few calls that are far slower than the rest, the
 * <em>stragglers</em>, never count against the bound.
 */
final class AdaptiveBound {
    static final int USUAL_START = 10;

    /** Below 2, so that half the bound is within the capacity; near 2, so that a probe wastes little of it. */
    private static final double TOLERANCE = 1.8;

    // Ratios of latencies, like the tolerance.
    private static final double OVERLOADED = 2.6;
    private static final double QUEUEING = 1.3;
    private static final double UNCHANGED = 1.2;

    /** Halving the bound halves a latency that is all queueing. A fall of this much may still be that. */
    private static final double HELPED = 1.35;

    private static final double TOLERATED_FAILURES = 0.03;

    /** More failures than this are never taken for the baseline. */
    private static final double MOSTLY_FAILING = 0.5;

    private static final double MAX_STRIDE = 0.5;
    private static final double MIN_STRIDE = 0.01;
    private static final double MAX_TRIM = 0.2;
    private static final int MAX_PAUSE = 32;
    private static final int WINDOWS_PER_PROBE = 40;
    private static final int PROBES_PER_PROOF = 4;

    /** In baselines: how much waiting the stragglers may excuse. */
    private static final int MAX_TAIL = 6;

    private static final double TAIL_MEMORY_CALLS = 2000;

    private static final double PRECISION = 0.06;
    private static final int MIN_CALLS = 30;
    private static final int CALLS_TO_JUDGE_FAILURES = 400;
    private static final int MAX_TIMED = 1000;
    private static final long MIN_WINDOW_NANOS = 10_000_000;

    private final int min;

    // All guarded by this.
    private final CallWindow window = new CallWindow();
    private int callsNeeded = MIN_CALLS;
    private int max;
    private int bound;

    private double baseLatency = Double.POSITIVE_INFINITY;
    private double baseFailures;

    /** What stragglers add to the mean latency, over many windows. */
    private double tail;

    /** How many more probes may stop at the base latency, because one has shown that it has no queueing in it. */
    private int trust;

    /** The largest step, as a share of the bound. */
    private double stride = MAX_STRIDE;

    /** How far the last window raised the bound. */
    private int raisedBy;

    /** Whether the present failures have been met with a small cut, which is tried before a probe. */
    private boolean trimmed;

    private int pause;
    private int windowsUntilGrowth;
    private int windowsUntilProbe = WINDOWS_PER_PROBE / 4;
    private @Nullable Probe probe;

    /** The bound before a halving, and the window that ran under it. */
    private record Probe(int bound, Summary before) {}

    AdaptiveBound(int min, int start, int max) {
        this.min = min;
        this.max = max;
        this.bound = start;
    }

    /** Takes one call that ended while {@code running} were under way. A new bound goes to {@code limit}. */
    synchronized void record(long start, long end, boolean success, int running, IntConsumer limit) {
        window.add(start, end, success, running);
        if (window.calls() < Math.max(callsNeeded, 2L * window.peak()) || end - window.start() < MIN_WINDOW_NANOS) {
            return;
        }
        Summary seen = window.summarize(baseLatency, running);
        if (!isConclusive(seen)) {
            callsNeeded = seen.calls() + seen.calls() / 4;
            return;
        }
        // In a queue, the calls behind a straggler look like stragglers too.
        if (seen.tail() < tail || seen.latency() < QUEUEING * baseLatency) {
            tail += (seen.tail() - tail) * seen.timed() / TAIL_MEMORY_CALLS;
        }
        int before = bound;
        if (probe == null) {
            steer(seen);
        } else {
            judge(probe, seen);
        }
        window.restart(end);
        callsNeeded = MIN_CALLS;
        if (bound != before) {
            window.boundChanged(end, seen.slowest());
            limit.accept(bound);
        }
    }

    synchronized void cap(int newMax, IntConsumer limit) {
        max = newMax;
        setBound(bound);
        raisedBy = 0;
        limit.accept(bound);
    }

    /**
     * Compares two latencies. Stragglers that hold the resource make a short queue a long wait for the others, so their
     * usual share of the time is added to both.
     */
    private double ratio(double latency, double other) {
        return (latency + allowance()) / (other + allowance());
    }

    private double allowance() {
        return Math.min(tail, MAX_TAIL * baseLatency);
    }

    private double error(Summary seen) {
        return seen.error() / (seen.latency() + allowance() / 2);
    }

    private boolean isPrecise(Summary seen) {
        return error(seen) <= PRECISION || seen.timed() >= MAX_TIMED;
    }

    /** A window goes on until it is precise, unless what it has to decide is plain already. */
    private boolean isConclusive(Summary seen) {
        if (seen.failures() > MOSTLY_FAILING || (raisedBy > 0 && failsMore(seen, baseFailures))) {
            return true;
        }
        if (seen.timed() < Math.min(Math.max(MIN_CALLS, seen.peak()), MAX_TIMED)
                || (seen.failures() > baseFailures + TOLERATED_FAILURES && seen.calls() < CALLS_TO_JUDGE_FAILURES)) {
            return false;
        }
        if (isPrecise(seen)) {
            return true;
        }
        double load = ratio(seen.latency(), baseLatency);
        double doubt = Math.exp(2 * error(seen));
        if (probe != null) {
            return load > OVERLOADED * doubt && probe.before.latency() / seen.latency() > HELPED;
        }
        return load > OVERLOADED * doubt || (load * QUEUEING > 1 && load * doubt < TOLERANCE / UNCHANGED);
    }

    private static boolean failsMore(Summary seen, double than) {
        // A short window is looked at again and again, so chance has more tries.
        double margin = (seen.calls() < CALLS_TO_JUDGE_FAILURES ? 3 : 1.5) * failureError(seen, than);
        return seen.failures() > MOSTLY_FAILING || seen.failures() > than + TOLERATED_FAILURES + margin;
    }

    private static double failureError(Summary seen, double other) {
        double share = (seen.failures() + other) / 2;
        return Math.sqrt(share * (1 - share) / seen.calls());
    }

    private void steer(Summary seen) {
        if (Double.isInfinite(baseLatency) && seen.failures() <= MOSTLY_FAILING) {
            adopt(seen); // A guess, which the first probe checks.
        }
        int raised = raisedBy;
        raisedBy = 0;
        boolean slow = ratio(seen.latency(), baseLatency) > OVERLOADED;
        double excess = seen.failures() - baseFailures;
        trimmed &= excess > TOLERATED_FAILURES;
        if (slow || failsMore(seen, baseFailures)) {
            if (raised > 0) {
                takeBack(raised);
            } else if (!slow && !trimmed && excess < MAX_TRIM && seen.peak() >= bound) {
                setBound((long) (bound * (1 - excess)));
                stride = Math.min(stride, MAX_TRIM);
                trimmed = true;
            } else {
                halve(seen);
            }
            return;
        }
        if (isPrecise(seen)) {
            lowerBaseline(seen);
        }
        if (seen.peak() < bound) {
            return; // A bound that is not reached has shown nothing about itself.
        }
        double load = ratio(seen.latency(), baseLatency);
        if (isProbeDue(seen, load)) {
            halve(seen);
            return;
        }
        if (raised > 0 && load < TOLERANCE) {
            pause = 0;
            stride = Math.min(MAX_STRIDE, stride * 1.5);
        }
        step(load);
    }

    /** A baseline ages: the resource may have become slower, or its failures may come from the load after all. */
    private boolean isProbeDue(Summary seen, double load) {
        if (!isPrecise(seen) || (load <= QUEUEING && baseFailures <= TOLERATED_FAILURES)) {
            return false;
        }
        return --windowsUntilProbe < 0 || (trust == 0 && load > QUEUEING);
    }

    /** Goes half the way to the tolerance, since one window is a noisy measure. */
    private void step(double load) {
        long wanted = Math.round(bound * Math.clamp((TOLERANCE / load - 1) / 2, -stride, stride));
        if (load > TOLERANCE) {
            setBound(bound + Math.min(wanted, load > TOLERANCE * UNCHANGED ? -1 : 0));
        } else if (windowsUntilGrowth > 0) {
            windowsUntilGrowth--;
        } else {
            int from = bound;
            setBound(bound + Math.max(wanted, load < QUEUEING ? 1 : 0));
            raisedBy = bound - from;
        }
    }

    private void takeBack(int raised) {
        setBound(bound - raised);
        stride = Math.max(MIN_STRIDE, raised / 3.0 / bound);
        if (raised == 1 || stride == MIN_STRIDE) {
            pause = Math.min(MAX_PAUSE, 2 * pause + 1);
            windowsUntilGrowth = pause;
        }
    }

    /** A resource that does better than its baseline needs no probe to be believed. */
    private void lowerBaseline(Summary seen) {
        if (ratio(baseLatency, seen.latency()) > QUEUEING) {
            baseLatency = seen.latency();
            trust = 0;
        } else if (seen.latency() < baseLatency) {
            baseLatency += (seen.latency() - baseLatency) / 8;
        }
        baseFailures = Math.min(baseFailures, seen.failures() + 3 * failureError(seen, baseFailures));
    }

    /** Begins a probe, or takes it one level down. */
    private void halve(Summary seen) {
        int used = Math.min(bound, seen.peak());
        windowsUntilProbe = WINDOWS_PER_PROBE;
        if (used > min) {
            probe = new Probe(bound, seen);
            setBound(used / 2);
        } else if (seen.failures() <= MOSTLY_FAILING) {
            adopt(seen); // There is no lighter load to compare with.
            trust = PROBES_PER_PROOF;
        }
    }

    private void judge(Probe ended, Summary seen) {
        probe = null;
        Summary before = ended.before;
        double fall = before.latency() / seen.latency();
        double load = ratio(seen.latency(), baseLatency);
        boolean atBaseline = trust > 0 && load < QUEUEING && load * QUEUEING > 1;
        boolean failedLess = failsMore(before, seen.failures());
        if (seen.failures() > MOSTLY_FAILING
                || (failedLess && seen.failures() > TOLERATED_FAILURES)
                || (fall > HELPED && !atBaseline)) {
            halve(seen);
            return;
        }
        adopt(seen);
        // A baseline that rises is checked again: the window before may have begun ahead of the trouble.
        boolean proven = fall <= HELPED && load < QUEUEING && isPrecise(before);
        trust = proven ? PROBES_PER_PROOF : atBaseline ? trust - 1 : 0;
        if (failedLess) {
            stride = MAX_STRIDE / 2; // The capacity lies between the two bounds.
        } else {
            baseFailures += (before.failures() - baseFailures) * before.calls() / (before.calls() + seen.calls());
            if (ratio(before.latency(), seen.latency()) > OVERLOADED) {
                setBound(bound + bound / 2);
            } else {
                setBound(ended.bound);
            }
        }
    }

    private void adopt(Summary seen) {
        if (seen.timed() > 0) {
            baseLatency = seen.latency();
        }
        baseFailures = seen.failures();
        pause = 0;
        windowsUntilGrowth = 0;
    }

    private void setBound(long wanted) {
        bound = Math.clamp(wanted, Math.min(min, max), max);
    }
}
