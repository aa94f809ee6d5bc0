package dev.treadle.benchmarks.harness;

import java.io.IOException;

/** Runs on one warmed-up JVM, which is suspended between them so that not even its JIT takes CPU from another. */
final class WarmTrial implements Method.Trial {
    interface Check {
        void apply(ServerProcess process) throws IOException, InterruptedException;
    }

    interface Measurement {
        Run apply(ServerProcess process, int seconds) throws IOException, InterruptedException;
    }

    private final ServerProcess process;
    private final Timing timing;
    private final Measurement load;

    private WarmTrial(ServerProcess process, Timing timing, Measurement load) {
        this.process = process;
        this.timing = timing;
        this.load = load;
    }

    /** Runs the check and warms up. The trial owns the process from here on, also if this fails. */
    static WarmTrial warmUp(ServerProcess process, Check sample, Timing timing, Measurement load)
            throws IOException, InterruptedException {
        try {
            sample.apply(process);
            // In pieces: when a load ends its connections close, which discards code compiled without that path.
            for (int left = timing.warmUpSeconds(), pieces = 3; left > 0; pieces--) {
                int seconds = Math.ceilDiv(left, pieces);
                load.apply(process, seconds);
                left -= seconds;
            }
            process.suspend();
            return new WarmTrial(process, timing, load);
        } catch (IOException | InterruptedException e) {
            process.close();
            throw e;
        }
    }

    @Override
    public Run run() throws IOException, InterruptedException {
        process.resume();
        Run run = load.apply(process, timing.runSeconds());
        process.suspend();
        return run;
    }

    @Override
    public void close() {
        process.close();
    }
}
