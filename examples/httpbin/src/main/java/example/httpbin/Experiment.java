package example.httpbin;

import dev.treadle.client.Client;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** Times both routes on both kinds of thread and prints a table; or, given {@code serve}, only runs the application. */
public final class Experiment {
    private static final int REQUESTS = 60;
    private static final int AT_ONCE = 20;

    private Experiment() {}

    public static void main(String[] args) throws Exception {
        try (Server delays = Delays.start()) {
            if (List.of(args).equals(List.of("serve"))) {
                var application =
                        Httpbin.start(delays.uri(), true, System.getenv().getOrDefault("PORT", "8080"));
                System.out.println("curl " + Httpbin.uriOf(application) + "/block/3");
                delays.await();
                return;
            }

            for (boolean virtual : List.of(false, true)) {
                try (var application = Httpbin.start(delays.uri(), virtual, "0")) {
                    String uri = Httpbin.uriOf(application);
                    // Loads the classes, and lets the JIT compile.
                    get(uri + "/block/0", REQUESTS);
                    get(uri + "/compute", REQUESTS);
                    if (!virtual) {
                        System.out.printf("%-13s %-9s %7s  %s%n", "Threads", "Route", "Seconds", "One reply");
                    }
                    row(virtual, uri, "/block/3");
                    row(virtual, uri, "/compute");
                }
            }
        }
    }

    private static void row(boolean virtual, String uri, String route) throws InterruptedException {
        long start = System.nanoTime();
        String reply = get(uri + route, REQUESTS).getFirst();
        System.out.printf(
                Locale.ROOT,
                "%-13s %-9s %7.1f  %s",
                virtual ? "virtual" : "a pool of 10",
                route,
                (System.nanoTime() - start) / 1e9,
                reply);
    }

    static List<String> get(String uri, int requests) throws InterruptedException {
        try (Client client = Client.builder().build()) {
            return TaskScope.map(
                    Collections.nCopies(requests, Request.get(uri)), AT_ONCE, each -> textOf(client.send(each)));
        }
    }

    private static String textOf(Response reply) throws IOException {
        if (reply.status() != Status.OK) {
            throw new IOException("the application answered " + reply.status());
        }
        return reply.body().text();
    }
}
