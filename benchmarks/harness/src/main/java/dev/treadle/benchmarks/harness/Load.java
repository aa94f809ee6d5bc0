package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** A program that sends requests for some seconds and prints what came of them. */
interface Load {
    /** The p99 is NaN where the program has none. Socket errors include timeouts. */
    record Summary(long requests, double requestsPerSecond, double p99Millis, long badStatuses, long socketErrors) {
        /** The run whose figure is that CPU time in µs per request. */
        Run costing(Duration cpuTime) {
            return withValue(requests == 0 ? Double.POSITIVE_INFINITY : cpuTime.toNanos() / 1e3 / requests);
        }

        Run withValue(double value) {
            return new Run(value, requestsPerSecond, p99Millis, badStatuses, socketErrors);
        }
    }

    /** Makes one request, and throws unless its reply is right in every byte, which the program does not look at. */
    void checkSample(ServerProcess process) throws IOException, InterruptedException;

    List<String> command(Options options, int port, int seconds) throws IOException;

    Summary summary(String output) throws IOException;
}
