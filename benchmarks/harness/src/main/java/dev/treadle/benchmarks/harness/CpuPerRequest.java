package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.time.Duration;

/** The server's CPU time per request, which ranks servers even where the load generator saturates first. */
record CpuPerRequest(Wrk load, Timing timing) implements Method {
    @Override
    public String unit() {
        return "µs";
    }

    @Override
    public Trial prepare(Contender server, Workload workload, Options options)
            throws IOException, InterruptedException {
        return WarmTrial.warmUp(
                ServerProcess.launch(server, workload, options),
                load.call(),
                timing.overriddenBy(options),
                (process, seconds) -> measure(process, options, seconds));
    }

    private Run measure(ServerProcess process, Options options, int seconds) throws IOException, InterruptedException {
        Duration before = process.cpuTime();
        Wrk.Summary summary = Wrk.Summary.parse(Child.outputOf(load.command(options, process.port(), seconds)));
        double micros = process.cpuTime().minus(before).toNanos() / 1e3;
        return new Run(
                summary.requests() == 0 ? Double.POSITIVE_INFINITY : micros / summary.requests(),
                summary.requestsPerSecond(),
                summary.p99Millis(),
                summary.badStatuses(),
                summary.socketErrors());
    }
}
