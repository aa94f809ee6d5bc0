package driver;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/**
 * Sends 5,000 requests at once that each hold one of the pool's 10 connections for 250 ms. Serving them all would take
 * two minutes, so unless the server holds them back, most reach Hikari's timeout of 30 s and become a 500.
 */
final class Overload {
    private static final int REQUESTS = 5000;
    private static final int POOL = 10;

    /** Three times the default wait, and still less than serving them all would take. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(90);

    private static final String SLOW = "/products/slow?millis=250";

    private Overload() {}

    static void main(String[] arguments) throws Exception {
        int port = Integer.parseInt(arguments[0]);
        // Classes load and compile here, so that what follows measures the pool.
        for (int i = 0; i < 10; i++) Burst.send(port, 50, _ -> Request.get("/products/slow?millis=0"));

        var load = new FutureTask<>(() -> Burst.send(port, REQUESTS, _ -> Request.get(SLOW)));
        Thread.startVirtualThread(load);
        var probes = new ArrayList<Burst.Outcome>();
        while (!load.isDone()) {
            probes.addAll(Burst.send(port, 1, _ -> Request.get("/actuator/health")));
            Thread.sleep(200);
        }
        List<Burst.Outcome> outcomes = load.get();
        Map<String, Long> tally = Burst.tally(outcomes);
        double busy = busyConnections(with("200", outcomes));
        System.out.printf(
                "     %s; %.1f connections busy; slowest reply %d ms; slowest of %d probes %d ms%n",
                tally,
                busy,
                slowest(outcomes).toMillis(),
                probes.size(),
                slowest(probes).toMillis());

        Verdicts.report(
                "overload: each of 5,000 requests on 10 connections gets 200 or 503",
                Set.of("200", "503").containsAll(tally.keySet()),
                tally);
        Verdicts.report("overload: the pool stays at least half busy", busy >= POOL / 2.0, busy);
        Verdicts.report(
                "overload: the wait is bounded", slowest(outcomes).compareTo(LONGEST_WAIT) < 0, slowest(outcomes));
        // A probe that waited in the queue would be refused with the rest.
        Verdicts.report(
                "overload: health answers meanwhile",
                probes.size() >= 3 && with("200", probes).equals(probes),
                Burst.tally(probes));
        Map<String, Long> after = Burst.tally(Burst.send(port, 2 * POOL, _ -> Request.get(SLOW)));
        Verdicts.report(
                "overload: afterwards every request is served", after.keySet().equals(Set.of("200")), after);
    }

    /** The mean number of connections in use from the first query to the last, by the server's clock. */
    private static double busyConnections(List<Burst.Outcome> served) {
        var times = new LongSummaryStatistics();
        long held = 0;
        for (Burst.Outcome outcome : served) {
            long[] span = Stream.of(outcome.reply().body.toString().split(" "))
                    .mapToLong(Long::parseLong)
                    .peek(times)
                    .toArray();
            held += span[1] - span[0];
        }
        return served.isEmpty() ? 0 : (double) held / (times.getMax() - times.getMin());
    }

    private static List<Burst.Outcome> with(String result, List<Burst.Outcome> outcomes) {
        return outcomes.stream()
                .filter(outcome -> outcome.result().equals(result))
                .toList();
    }

    private static Duration slowest(List<Burst.Outcome> outcomes) {
        return outcomes.stream()
                .map(Burst.Outcome::took)
                .max(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
    }
}
