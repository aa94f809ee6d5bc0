package dev.treadle.benchmarks.harness;

import java.nio.file.Path;

/** Where the harness finds the suite's files and the JDK's tools. */
final class Locations {
    static final Path BENCHMARKS = Path.of(System.getProperty("benchmarks", "benchmarks"));

    private Locations() {}

    static Path log(String name) {
        return BENCHMARKS.resolve("harness/target/" + name + ".log");
    }

    static String jdkTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }
}
