package dev.treadle.benchmarks.harness;

import java.nio.file.Files;
import java.nio.file.Path;

/** The size of the jars on the server's class path, without those of the benchmark itself. */
record JarSize() implements Method {
    @Override
    public String unit() {
        return "KiB";
    }

    @Override
    public int runs(Options options) {
        return 1;
    }

    @Override
    public Trial prepare(Contender server, Workload workload, Options options) {
        return () -> {
            long bytes = 0;
            for (Path jar : server.libraries()) {
                bytes += Files.size(jar);
            }
            return Run.of(bytes / 1024.0);
        };
    }
}
