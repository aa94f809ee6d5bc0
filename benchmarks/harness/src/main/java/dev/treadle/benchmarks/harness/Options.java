package dev.treadle.benchmarks.harness;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The command line. An empty duration leaves the choice to each workload. */
record Options(
        Action action,
        List<Workload> workloads,
        List<Contender> servers,
        boolean pinned,
        OptionalInt warmUpSeconds,
        OptionalInt runSeconds,
        int runs,
        List<String> jvmFlags,
        int backendPort) {
    private static final int PROFILING_BACKEND_PORT = 8081;

    enum Action {
        MEASURE,
        PRINT_COMMANDS,
        HELP
    }

    /** Throws {@link IllegalArgumentException} with a message for the user. */
    static Options parse(String... args) {
        Action action = Action.MEASURE;
        List<Workload> workloads = Workloads.ALL;
        List<Contender> servers = List.of(Contender.values());
        boolean pinned = true;
        OptionalInt warmUpSeconds = OptionalInt.empty();
        OptionalInt runSeconds = OptionalInt.empty();
        int runs = 3;
        List<String> jvmFlags = new ArrayList<>();
        for (Deque<String> rest = new ArrayDeque<>(List.of(args)); !rest.isEmpty(); ) {
            String option = rest.remove();
            switch (option) {
                case "-w", "--workloads" -> workloads = choose(option, rest, Workloads.ALL, Workloads.byName());
                case "-s", "--servers" -> servers = choose(option, rest, List.of(Contender.values()), serversByName());
                case "--warm-up" -> warmUpSeconds = OptionalInt.of(number(option, rest, 0));
                case "--seconds" -> runSeconds = OptionalInt.of(number(option, rest, 1));
                case "--runs" -> runs = number(option, rest, 1);
                case "--unpinned" -> pinned = false;
                case "--jvm" ->
                    Stream.of(value(option, rest).split(" ", -1))
                            .filter(flag -> !flag.isEmpty())
                            .forEach(jvmFlags::add);
                case "--no-build" -> {} // benchmarks/run has acted on it.
                case "--command" -> action = Action.PRINT_COMMANDS;
                case "-h", "--help" -> action = Action.HELP;
                default -> throw new IllegalArgumentException("unknown option " + option);
            }
        }
        return new Options(
                action,
                workloads,
                servers,
                pinned,
                warmUpSeconds,
                runSeconds,
                runs,
                List.copyOf(jvmFlags),
                PROFILING_BACKEND_PORT);
    }

    static String help() {
        return """
            Usage: benchmarks/run [options]

            Measures Treadle beside its peers on loopback, and prints the ratios and the raw figures as Markdown.
            The server runs on core 0 and the load on core 1; nothing else should run meanwhile. Each workload gets
            fresh JVMs, which take turns while the others are suspended. A full run takes about an hour.
            A client under test takes the server's place, and the back end that it calls runs on the load's core.

              -w, --workloads A,B   which workloads or groups (default: all); h2 and tls name the groups, and
                                    h2-hello and tls-hello their first rows alone
              -s, --servers A,B     which servers or clients to build and run (default: all):
                                    %s
              --warm-up SECONDS     warm-up of each server (default: 10; 3 for bodies of 1 MiB and more without TLS;
                                    20 for a client alone)
              --seconds SECONDS     length of a measured run (default: 3; mostly 2 from "routes" on)
              --runs N              measured runs, of which the median counts (default: 3; launch takes 2N+1)
              --unpinned            server and load share both cores, and the JVM chooses its collector
              --jvm FLAGS           more JVM flags for every server, separated by spaces; may be repeated
              --no-build            use the jars of the last build
              --command             measure nothing: print the command that starts each server on port 8080 for
                                    the first workload, and as comments those of its back end and its load
              -h, --help            print this text

            %s
            A quick comparison:
              benchmarks/run -s treadle,netty -w hello,pipelined --warm-up 4 --seconds 1
            One server by itself, for profiling:
              eval "$(benchmarks/run --command -s treadle -w browser --jvm -XX:StartFlightRecording=filename=run.jfr)"

            The output of a server is in benchmarks/harness/target/SERVER.log. The exit status is 1 if a server could
            not be measured and 2 for a wrong option; a missed target does not change it.
            """.formatted(
                        String.join(", ", serversByName().keySet()),
                        Workloads.GROUPS.stream().map(Options::listing).collect(Collectors.joining()));
    }

    Options withBackendPort(int port) {
        return new Options(action, workloads, servers, pinned, warmUpSeconds, runSeconds, runs, jvmFlags, port);
    }

    List<String> onServerCores() {
        return List.of("taskset", "-c", pinned ? "0" : "0,1");
    }

    List<String> onLoadCores() {
        return List.of("taskset", "-c", pinned ? "1" : "0,1");
    }

    /** The heap and collector of every server under load. */
    List<String> heapFlags() {
        return pinned ? List.of("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC") : List.of("-Xms1g", "-Xmx1g");
    }

    private static Map<String, List<Contender>> serversByName() {
        Map<String, List<Contender>> names = new LinkedHashMap<>();
        Stream.of(Contender.values()).forEach(server -> names.put(server.id(), List.of(server)));
        names.put(Contender.TREADLE.id(), List.of(Contender.TREADLE, Contender.TREADLE_PLAIN));
        names.remove(Contender.TREADLE_PLAIN.id());
        return names;
    }

    private static String listing(Workloads.Group group) {
        return group.workloads().stream()
                .map(workload -> "  %-16s%s\n".formatted(workload.name(), workload.description()))
                .collect(Collectors.joining("", "Workloads of the group " + group.name() + ":\n", ""));
    }

    private static <T> List<T> choose(String option, Deque<String> rest, List<T> all, Map<String, List<T>> known) {
        List<T> chosen = new ArrayList<>();
        for (String choice : value(option, rest).split(",", -1)) {
            List<T> named = known.get(choice);
            if (named == null) {
                throw new IllegalArgumentException(
                        option + ": \"" + choice + "\" is not one of " + String.join(", ", known.keySet()));
            }
            chosen.addAll(named);
        }
        return all.stream().filter(chosen::contains).toList();
    }

    private static int number(String option, Deque<String> rest, int least) {
        String value = value(option, rest);
        if (!value.matches("\\d{1,4}") || Integer.parseInt(value) < least) {
            throw new IllegalArgumentException(
                    option + ": \"" + value + "\" is not a whole number from " + least + " to 9999");
        }
        return Integer.parseInt(value);
    }

    private static String value(String option, Deque<String> rest) {
        if (rest.isEmpty()) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        return rest.remove();
    }
}
