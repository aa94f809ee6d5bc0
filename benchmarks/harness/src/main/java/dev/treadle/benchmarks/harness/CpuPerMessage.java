package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The server's CPU time per message delivered, without that of opening and closing the connections. The load runs in
 * the harness, where it stays compiled from one run to the next.
 */
record CpuPerMessage(Traffic traffic, Timing timing) implements Method {
    @Override
    public String unit() {
        return "µs";
    }

    @Override
    public Trial prepare(Contender server, Workload workload, Options options)
            throws IOException, InterruptedException {
        // No sample is needed, since the load checks every message.
        return WarmTrial.warmUp(
                ServerProcess.launch(server, workload, options), _ -> {}, timing.overriddenBy(options), this::measure);
    }

    @Override
    public List<String> loadCommand(Options options, int port, int seconds) {
        List<String> command = new ArrayList<>(options.onLoadCores());
        command.addAll(List.of(Locations.jdkTool("java"), "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(
                MessageLoad.class.getName(), traffic.name(), Integer.toString(port), Integer.toString(seconds)));
        return command;
    }

    private Run measure(ServerProcess process, int seconds) throws IOException, InterruptedException {
        try (MessageLoad load = new MessageLoad(traffic, process.port())) {
            load.connect();
            process.settle();
            Duration before = process.cpuTime();
            Load.Summary summary = load.run(seconds);
            return summary.costing(process.cpuTime().minus(before));
        }
    }
}
