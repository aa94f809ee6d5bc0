package dev.treadle.benchmarks.harness;

/** How long a workload warms up and how long each of its runs lasts. */
record Timing(int warmUpSeconds, int runSeconds) {
    Timing overriddenBy(Options options) {
        return new Timing(
                options.warmUpSeconds().orElse(warmUpSeconds),
                options.runSeconds().orElse(runSeconds));
    }
}
