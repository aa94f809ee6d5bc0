package dev.treadle.benchmarks.harness;

import static dev.treadle.benchmarks.harness.Contender.TREADLE;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The results as Markdown: the ratios with their targets, then the raw figures. */
final class Report {
    private static final String NONE = "–";

    private Report() {}

    static String of(List<Result> results, Options options) {
        String ratios = options.servers().contains(TREADLE) ? ratios(results, options) + "\n" : "";
        return ratios + rawFigures(results) + "\n" + conditions(options);
    }

    static String quantity(double value, String unit) {
        return Double.isFinite(value) ? number(value) + " " + unit : number(value);
    }

    private static String ratios(List<Result> results, Options options) {
        List<Contender> peers = options.servers().stream()
                .filter(server -> server != TREADLE)
                .filter(server ->
                        results.stream().anyMatch(result -> result.workload().includes(server)))
                .toList();
        List<String> headings = new ArrayList<>(List.of("Workload", TREADLE.title()));
        peers.forEach(peer -> headings.add("× " + peer.title()));
        headings.add("Targets");
        Table table = new Table(headings);
        for (Result result : results) {
            Workload workload = result.workload();
            List<String> row = new ArrayList<>();
            row.add(workload.name());
            row.add(result.of(TREADLE)
                    .map(own -> quantity(own.value(), workload.method().unit()))
                    .orElse("failed"));
            peers.forEach(peer -> row.add(ratio(result, peer)));
            row.add(workload.targets().stream()
                    .map(target -> target.text() + ": " + verdict(target, result))
                    .collect(Collectors.joining("; ")));
            table.add(row);
        }
        return "A ratio is the peer's figure divided by Treadle's, so above 1 Treadle is better. "
                + "A figure in µs is the CPU of the server or client per request, or per message delivered.\n\n"
                + table.markdown();
    }

    private static String ratio(Result result, Contender peer) {
        if (result.failures().containsKey(peer)) {
            return "failed";
        }
        return result.of(peer)
                .map(figures -> {
                    if (Double.isInfinite(figures.value())) {
                        return number(figures.value());
                    }
                    String ratio = result.ratio(peer)
                            .map(value -> String.format(Locale.ROOT, "%.2f", value))
                            .orElse(NONE);
                    return figures.hasErrors() ? ratio + " (errors)" : ratio;
                })
                .orElse(NONE);
    }

    private static String verdict(Target target, Result result) {
        if (result.of(TREADLE).filter(Figures::hasErrors).isPresent()) {
            return "**missed** (errors)";
        }
        return target.check()
                        .apply(result)
                        .map(holds -> holds ? "holds" : "**missed**")
                        .orElse("not measured")
                + target.figure()
                        .apply(result)
                        .map(figure -> " (" + figure + ")")
                        .orElse("");
    }

    private static String rawFigures(List<Result> results) {
        Table table = new Table(
                List.of("Workload", "Server", "Median", "Requests/s", "p99", "Non-2xx", "Socket errors", "Runs"));
        StringBuilder failures = new StringBuilder();
        for (Result result : results) {
            Workload workload = result.workload();
            result.figures().forEach((server, figures) -> table.add(rawRow(workload, server, figures)));
            result.failures().forEach((server, reason) -> {
                table.add(List.of(workload.name(), server.title(), "failed"));
                failures.append("\n%s failed on %s: %s\n".formatted(server.title(), workload.name(), reason));
            });
        }
        return table.markdown() + failures;
    }

    private static List<String> rawRow(Workload workload, Contender server, Figures figures) {
        boolean loaded = !Double.isNaN(figures.requestsPerSecond());
        return List.of(
                workload.name(),
                server.title(),
                quantity(figures.value(), workload.method().unit()),
                number(figures.requestsPerSecond()),
                quantity(figures.p99Millis(), "ms"),
                loaded ? Long.toString(figures.badStatuses()) : NONE,
                loaded ? Long.toString(figures.socketErrors()) : NONE,
                figures.runs().stream().map(run -> number(run.value())).collect(Collectors.joining(" / ")));
    }

    private static String conditions(Options options) {
        return "JDK %s, `%s`, %s.\n"
                .formatted(
                        Runtime.version(),
                        String.join(" ", options.heapFlags())
                                + options.jvmFlags().stream().map(" "::concat).collect(Collectors.joining()),
                        options.pinned() ? "server on core 0 and load on core 1" : "server and load on both cores");
    }

    /** At least three significant digits. */
    private static String number(double value) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? NONE : "no reply";
        }
        int decimals = value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : 3;
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }
}
