package dev.treadle.benchmarks.harness;

/** The time from starting the JVM to the end of its first reply. */
record LaunchTime() implements Method {
    @Override
    public String unit() {
        return "ms";
    }

    /** A launch is short, and noisier than a run under load. */
    @Override
    public int runs(Options options) {
        return 2 * options.runs() + 1;
    }

    @Override
    public boolean usesDefaultHeap() {
        return true;
    }

    @Override
    public Trial prepare(Contender server, Workload workload, Options options) {
        return () -> {
            try (ServerProcess process = ServerProcess.launch(server, workload, options)) {
                return Run.of(process.launchTime().toNanos() / 1e6);
            }
        };
    }
}
