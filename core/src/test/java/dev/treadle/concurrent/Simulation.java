package dev.treadle.concurrent;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * An {@link AdaptiveBound} between callers and a downstream that serves a number of calls at once, as discrete events.
 * Time is counted in mean service times. The fields can be changed between runs.
 */
final class Simulation {
    private static final double NANOS_PER_UNIT = 10_000_000;

    /** Service times, each with a mean of 1. */
    enum Shape {
        FIXED,
        EXPONENTIAL,
        LOG_NORMAL,
        BIMODAL;

        double draw(RandomGenerator random) {
            return switch (this) {
                case FIXED -> 1;
                case EXPONENTIAL -> random.nextExponential();
                case LOG_NORMAL -> Math.exp(random.nextGaussian() - 0.5);
                case BIMODAL -> random.nextDouble() < 0.7 ? 0.25 : 2.75;
            };
        }
    }

    /**
     * @param utilisation the share of the downstream's capacity that was used
     * @param latency the mean time in the downstream over the mean time being served
     * @param failures the share of calls that failed
     * @param delayed the share of calls that had to wait for a permit
     */
    record Result(double utilisation, double latency, double failures, double delayed, int highest) {}

    private record Call(double start, double service, double end, boolean success, boolean served) {}

    int capacity;
    double slowdown = 1;

    /** The share of calls that take 100 times as long. */
    double stragglers;

    /** The share of calls that fail whatever the load, and how long they take beside one that succeeds. */
    double errors;

    double errorTime = 1;

    /** How long a call beyond the capacity takes to fail; NaN for a downstream that queues it. */
    double rejectionTime = Double.NaN;

    /** Calls a unit of time, at random; infinite for callers that always want more. */
    double arrivalRate = Double.POSITIVE_INFINITY;

    private final Shape shape;
    private final RandomGenerator random;
    private final AdaptiveBound adaptive = new AdaptiveBound(1, AdaptiveBound.USUAL_START, 5000);
    private final Queue<Call> underWay = new PriorityQueue<>(Comparator.comparingDouble(Call::end));
    private final Queue<Double> queuedSince = new ArrayDeque<>();
    private int bound = AdaptiveBound.USUAL_START;
    private int backlog;
    private int running;
    private int busy;
    private double now;

    Simulation(int capacity, Shape shape, long seed) {
        this.capacity = capacity;
        this.shape = shape;
        this.random = new SplittableRandom(seed);
    }

    int bound() {
        return bound;
    }

    /** Runs for as long as the downstream, fully used, would take to serve this many calls. */
    Result runCalls(int calls) {
        return run(calls * slowdown * (1 + 99 * stragglers) / capacity);
    }

    Result run(double time) {
        double until = now + time;
        double used = 0;
        double spent = 0;
        double served = 0;
        int calls = 0;
        int failed = 0;
        int delayed = 0;
        int highest = bound;
        boolean saturated = Double.isInfinite(arrivalRate);
        double arrival = saturated ? Double.POSITIVE_INFINITY : now + random.nextExponential() / arrivalRate;
        while (now < until) {
            admit(saturated);
            double next = Math.min(arrival, underWay.isEmpty() ? arrival : underWay.element().end);
            used += (Math.min(next, until) - now) * Math.min(busy, capacity);
            now = Math.min(next, until);
            if (next > until) {
                break;
            }
            if (next == arrival) {
                delayed += running >= bound ? 1 : 0;
                backlog++;
                arrival = now + random.nextExponential() / arrivalRate;
                continue;
            }
            Call call = underWay.remove();
            adaptive.record(nanos(call.start), nanos(now), call.success, running, permits -> bound = permits);
            running--;
            calls++;
            failed += call.success ? 0 : 1;
            if (call.served) {
                busy--;
                spent += now - call.start;
                served += call.service;
            }
            highest = Math.max(highest, bound);
        }
        return new Result(
                used / time / capacity, spent / served, (double) failed / calls, (double) delayed / calls, highest);
    }

    private void admit(boolean saturated) {
        while (busy < capacity && !queuedSince.isEmpty()) {
            serve(queuedSince.remove());
        }
        while (running < bound && (saturated || backlog > 0)) {
            backlog = Math.max(0, backlog - 1);
            running++;
            if (busy < capacity) {
                serve(now);
            } else if (Double.isNaN(rejectionTime)) {
                queuedSince.add(now);
            } else {
                underWay.add(new Call(now, 0, now + rejectionTime, false, false));
            }
        }
    }

    private void serve(double start) {
        boolean success = random.nextDouble() >= errors;
        double service = shape.draw(random) * slowdown * (random.nextDouble() < stragglers ? 100 : 1);
        service *= success ? 1 : errorTime;
        busy++;
        underWay.add(new Call(start, service, now + service, success, true));
    }

    private static long nanos(double time) {
        return (long) (time * NANOS_PER_UNIT);
    }
}
