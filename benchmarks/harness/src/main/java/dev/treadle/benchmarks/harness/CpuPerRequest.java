package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The server's CPU time per request, which ranks servers even where the load generator saturates first. */
record CpuPerRequest(Load load, Timing timing) implements Method {
    @Override
    public String unit() {
        return "µs";
    }

    @Override
    public Trial prepare(Contender server, Workload workload, Options options)
            throws IOException, InterruptedException {
        return WarmTrial.warmUp(
                ServerProcess.launch(server, workload, options),
                process -> {
                    load.checkSample(process);
                    if (workload.isTls()) {
                        // Each run begins with handshakes, which in cold code would take a good part of it.
                        Child.outputOf(H2load.HANDSHAKES.command(options, process.port(), 2));
                    }
                },
                timing.overriddenBy(options),
                (process, seconds) -> measure(process, options, seconds));
    }

    @Override
    public List<String> loadCommand(Options options, int port, int seconds) throws IOException {
        return load.command(options, port, seconds);
    }

    private Run measure(ServerProcess process, Options options, int seconds) throws IOException, InterruptedException {
        Duration before = process.cpuTime();
        String output = Child.outputOf(load.command(options, process.port(), seconds));
        Duration spent = process.cpuTime().minus(before);
        return load.summary(output).costing(spent);
    }
}
