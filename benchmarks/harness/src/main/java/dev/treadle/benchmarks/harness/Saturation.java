package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.time.Duration;

/** The p99 of the sleeping handler under a load that takes all the CPU. The other figures are those of that load. */
record Saturation(Wrk load, Timing timing) implements Method {
    private static final Duration RAMP_UP = Duration.ofMillis(500);
    private static final int PROBE_CONNECTIONS = 16;

    @Override
    public String unit() {
        return "ms";
    }

    @Override
    public Trial prepare(Contender server, Workload workload, Options options)
            throws IOException, InterruptedException {
        return WarmTrial.warmUp(
                ServerProcess.launch(server, workload, options),
                load::checkSample,
                timing.overriddenBy(options),
                (process, seconds) -> measure(process.port(), options, seconds));
    }

    private Run measure(int port, Options options, int seconds) throws IOException, InterruptedException {
        // The load outlasts the probe at both ends, so that no reply is timed on an idle server.
        try (Child wrk = Child.start(load.command(options, port, seconds + 1))) {
            Thread.sleep(RAMP_UP);
            double p99 = LatencyProbe.p99Millis(port, Call.SLEEP, PROBE_CONNECTIONS, Duration.ofSeconds(seconds));
            return load.summary(wrk.output()).withValue(p99);
        }
    }
}
