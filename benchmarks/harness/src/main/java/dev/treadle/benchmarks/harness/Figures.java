package dev.treadle.benchmarks.harness;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** The runs of one server on one workload: medians of the figures, and sums of the errors. */
record Figures(List<Run> runs) {
    double value() {
        return median(Run::value);
    }

    double requestsPerSecond() {
        return median(Run::requestsPerSecond);
    }

    double p99Millis() {
        return median(Run::p99Millis);
    }

    long badStatuses() {
        return runs.stream().mapToLong(Run::badStatuses).sum();
    }

    long socketErrors() {
        return runs.stream().mapToLong(Run::socketErrors).sum();
    }

    boolean hasErrors() {
        return badStatuses() + socketErrors() > 0;
    }

    private double median(ToDoubleFunction<Run> figure) {
        double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
