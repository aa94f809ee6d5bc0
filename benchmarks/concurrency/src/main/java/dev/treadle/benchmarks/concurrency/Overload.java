package dev.treadle.benchmarks.concurrency;

import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Filter;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.server.Server;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Puts 5,000 callers, from wrk on the other core, on a route whose {@link Downstream} serves 10 at a time. */
public final class Overload {
    private static final int CALLERS = 5000;
    private static final int BURST = 200;
    private static final Duration RAMP_UP = Duration.ofSeconds(6);
    private static final Duration MEASURED = Duration.ofSeconds(10);

    /** Held, because the logging system forgets the level of a logger that is collected. */
    private static final Logger LOG = Logger.getLogger("dev.treadle");

    private final Downstream downstream = new Downstream();
    private final Limit limit;
    private final int pauseMillis;

    private Overload(Limit.Builder limit, int pauseMillis) {
        this.limit = limit.build();
        this.pauseMillis = pauseMillis;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        LOG.setLevel(Level.SEVERE);
        double best = Downstream.bestRate();
        System.out.printf("The downstream alone serves %.0f calls a second.%n%n", best);
        System.out.println("| Limit and callers | Throughput | Most at once | 503s a second | p99 of another route"
                + " | Errors in a burst of " + BURST + " | Latency before, and 1 s after |");
        System.out.println("|---|---|---|---|---|---|---|");
        new Overload(limit(CALLERS, 15), 0).run("10 permits, a queue that holds all", best);
        new Overload(limit(BURST, 1), 1000).run("10 permits, a queue of 200; callers pause 1 s", best);
        new Overload(limit(BURST, 1), 0).run("10 permits, a queue of 200; callers retry at once", best);
        new Overload(limit(BURST, 1).adaptive(1, 1000), 1000).run("adaptive, a queue of 200; callers pause 1 s", best);
    }

    private static Limit.Builder limit(int queue, int maxWaitSeconds) {
        return Limit.builder("db")
                .concurrency(Downstream.CAPACITY)
                .queue(queue)
                .maxWait(Duration.ofSeconds(maxWaitSeconds));
    }

    private void run(String name, double best) throws IOException, InterruptedException {
        Router app = Router.builder()
                .get("/other", _ -> Response.text("other"))
                .get("/db", Filter.limit(limit).around(_ -> {
                    downstream.call();
                    return Response.text("row");
                }))
                .build();
        try (Server server = Server.builder().port(0).handler(app).start()) {
            URI db = server.uri().resolve("/db");
            double before = percentile(db, Duration.ofSeconds(1), 0.5);
            long errors = TaskScope.map(Collections.nCopies(BURST, db), Overload::status).stream()
                    .filter(status -> status != 200)
                    .count();
            String loaded = underLoad(db, server.uri().resolve("/other"), best);
            Thread.sleep(1000);
            double after = percentile(db, Duration.ofMillis(500), 0.5);
            System.out.printf("| %s | %s | %d | %.1f ms, %.1f ms |%n", name, loaded, errors, before, after);
        }
    }

    private String underLoad(URI db, URI other, double best) throws IOException, InterruptedException {
        Path script = Files.writeString(
                Files.createTempFile("overload", ".lua"),
                pauseMillis == 0 ? "" : "function delay() return " + pauseMillis + " * (0.5 + math.random()) end");
        long seconds = RAMP_UP.plus(MEASURED).toSeconds() + 2;
        Process wrk = new ProcessBuilder(
                        "taskset",
                        "-c",
                        "1",
                        "wrk",
                        "-t1",
                        "-c" + CALLERS,
                        "-d" + seconds,
                        "--timeout=60",
                        "-s" + script,
                        db.toString())
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            percentile(other, RAMP_UP, 0.99);
            long served = downstream.served.get();
            long refused = limit.refused();
            long start = System.nanoTime();
            double p99 = percentile(other, MEASURED, 0.99);
            double elapsed = (double) (System.nanoTime() - start) / 1e9;
            String cells = "%.1f%% | %d | %.0f | %.1f ms"
                    .formatted(
                            100.0 * (double) (downstream.served.get() - served) / elapsed / best,
                            downstream.peak.get(),
                            (double) (limit.refused() - refused) / elapsed,
                            p99);
            if (wrk.waitFor() != 0) {
                throw new IOException("wrk failed with status " + wrk.exitValue());
            }
            return cells;
        } finally {
            wrk.destroyForcibly();
            Files.delete(script);
        }
    }

    /** In milliseconds, of calls made 10 ms apart. */
    private static double percentile(URI uri, Duration length, double share) throws IOException, InterruptedException {
        List<Long> waits = new ArrayList<>();
        for (long end = System.nanoTime() + length.toNanos(); System.nanoTime() - end < 0; Thread.sleep(10)) {
            long start = System.nanoTime();
            int status = status(uri);
            if (status != 200) {
                throw new IOException(uri + " was answered with " + status);
            }
            waits.add(System.nanoTime() - start);
        }
        Collections.sort(waits);
        return waits.get((int) Math.ceil(waits.size() * share) - 1) / 1e6;
    }

    private static int status(URI uri) throws IOException {
        HttpURLConnection connection = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
        int status = connection.getResponseCode();
        if (status == 200) {
            connection.getInputStream().readAllBytes();
        }
        return status;
    }
}
