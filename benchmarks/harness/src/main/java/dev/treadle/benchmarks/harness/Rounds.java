package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * Runs one workload with the servers taking turns (A B C, A B C, …), so that a drift in the machine's speed touches
 * all alike. A server that fails drops out, and the others go on.
 */
final class Rounds {
    private final Workload workload;
    private final Map<Contender, Method.Trial> trials = new EnumMap<>(Contender.class);
    private final Map<Contender, List<Run>> runs = new EnumMap<>(Contender.class);
    private final Map<Contender, String> failures = new EnumMap<>(Contender.class);

    private Rounds(Workload workload) {
        this.workload = workload;
    }

    static Result measure(Workload workload, Options options) throws InterruptedException {
        Rounds rounds = new Rounds(workload);
        List<Contender> servers =
                options.servers().stream().filter(workload::includes).toList();
        if (workload.backend().isEmpty() || servers.isEmpty()) {
            return rounds.takeTurns(servers, options);
        }
        try (ServerProcess backend = ServerProcess.launchBackend(workload, options)) {
            return rounds.takeTurns(servers, options.withBackendPort(backend.port()));
        } catch (IOException e) {
            String reason = "its back end failed: " + e.getMessage() + "; see " + ServerProcess.BACKEND_LOG;
            servers.forEach(server -> rounds.failures.put(server, reason));
            return rounds.result();
        }
    }

    private Result takeTurns(List<Contender> servers, Options options) throws InterruptedException {
        try {
            for (Contender server : servers) {
                prepare(server, options);
            }
            for (int round = 0; round < workload.method().runs(options); round++) {
                for (var entry : trials.entrySet()) {
                    run(entry.getKey(), entry.getValue());
                }
            }
            return result();
        } finally {
            trials.values().forEach(Method.Trial::close);
        }
    }

    private void prepare(Contender server, Options options) throws InterruptedException {
        progress(server, "preparing");
        try {
            trials.put(server, workload.method().prepare(server, workload, options));
        } catch (IOException e) {
            fail(server, e);
        }
    }

    private void run(Contender server, Method.Trial trial) throws InterruptedException {
        if (failures.containsKey(server)) {
            return;
        }
        try {
            Run run = trial.run();
            runs.computeIfAbsent(server, _ -> new ArrayList<>()).add(run);
            progress(server, Report.quantity(run.value(), workload.method().unit()));
        } catch (IOException e) {
            trial.close();
            fail(server, e);
        }
    }

    private void fail(Contender server, IOException cause) {
        runs.remove(server);
        failures.put(server, String.valueOf(cause.getMessage()));
        progress(server, "failed: " + cause.getMessage() + "; see " + server.log());
    }

    private Result result() {
        Map<Contender, Figures> figures = new EnumMap<>(Contender.class);
        runs.forEach((server, itsRuns) -> figures.put(server, new Figures(itsRuns)));
        return new Result(workload, figures, failures);
    }

    private void progress(Contender server, String message) {
        System.err.printf("%-16s%-20s%s%n", workload.name(), server.title(), message);
    }
}
