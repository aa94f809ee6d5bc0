package dev.treadle.benchmarks.harness;

/** One measurement. A figure that does not apply is NaN, and the wait for a reply that never came is infinite. */
record Run(double value, double requestsPerSecond, double p99Millis, long badStatuses, long socketErrors) {
    static Run of(double value) {
        return new Run(value, Double.NaN, Double.NaN, 0, 0);
    }
}
