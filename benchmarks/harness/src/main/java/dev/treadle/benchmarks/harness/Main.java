package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The program behind {@code benchmarks/run}. Tables go to standard output, progress to standard error. */
public final class Main {
    private static final int PROFILING_PORT = 8080;

    private Main() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Options options;
        try {
            options = Options.parse(args);
        } catch (IllegalArgumentException e) {
            System.err.println("benchmarks/run: " + e.getMessage() + " (see --help)");
            System.exit(2);
            return;
        }
        switch (options.action()) {
            case HELP -> System.out.print(Options.help());
            case PRINT_COMMANDS -> printCommands(options);
            case MEASURE -> System.exit(measure(options) ? 0 : 1);
        }
    }

    private static boolean measure(Options options) throws InterruptedException {
        List<Result> results = new ArrayList<>();
        for (Workload workload : options.workloads()) {
            results.add(Rounds.measure(workload, options));
        }
        System.out.print(Report.of(results, options));
        return results.stream().allMatch(result -> result.failures().isEmpty());
    }

    private static void printCommands(Options options) throws IOException, InterruptedException {
        Workload workload = options.workloads().getFirst();
        for (Contender server : options.servers()) {
            if (workload.includes(server) && server != Contender.TREADLE_PLAIN) {
                System.out.println(forShell(ServerProcess.command(server, workload, options, PROFILING_PORT)));
            }
        }
        if (workload.backend().isPresent()) {
            System.out.println("# " + forShell(ServerProcess.backendCommand(workload, options)));
        }
        List<String> load = workload.method()
                .loadCommand(options, PROFILING_PORT, options.runSeconds().orElse(30));
        if (!load.isEmpty()) {
            System.out.println("# " + forShell(load));
        }
    }

    private static String forShell(List<String> command) {
        return command.stream()
                .map(word -> word.matches("[\\w@%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" "));
    }
}
