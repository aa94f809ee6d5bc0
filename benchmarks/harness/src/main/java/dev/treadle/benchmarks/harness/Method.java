package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.util.List;

/** A way to get a figure from a server. Lower is better for all of them. */
interface Method {
    String unit();

    /** Does whatever precedes the measured runs of one server. */
    Trial prepare(Contender server, Workload workload, Options options) throws IOException, InterruptedException;

    /** The command that makes this method's load by itself, or an empty one if there is none. */
    default List<String> loadCommand(Options options, int port, int seconds) throws IOException {
        return List.of();
    }

    default int runs(Options options) {
        return options.runs();
    }

    /** Whether the server runs with the JVM's own choice of heap and collector. */
    default boolean usesDefaultHeap() {
        return false;
    }

    /** The measured runs of one server. It uses no CPU between them, when other servers have their turn. */
    interface Trial extends AutoCloseable {
        Run run() throws IOException, InterruptedException;

        @Override
        default void close() {}
    }
}
