package dev.treadle.benchmarks.harness;

/** The resident memory of a JVM that has given one reply and come to rest. */
record ResidentMemory() implements Method {
    @Override
    public String unit() {
        return "MiB";
    }

    @Override
    public boolean usesDefaultHeap() {
        return true;
    }

    @Override
    public Trial prepare(Contender server, Workload workload, Options options) {
        return () -> {
            try (ServerProcess process = ServerProcess.launch(server, workload, options)) {
                process.settle();
                return Run.of(process.residentBytes() / (1024.0 * 1024));
            }
        };
    }
}
