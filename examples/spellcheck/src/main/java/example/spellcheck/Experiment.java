package example.spellcheck;

import dev.treadle.client.Client;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Times each route and prints a table; or, given {@code serve}, only runs the application. */
public final class Experiment {
    static final String SENTENCE = "The quikc brown fox jumsp";
    static final int WORDS = 5;

    private static final Duration DELAY = Duration.ofMillis(200);

    private Experiment() {}

    public static void main(String[] args) throws Exception {
        try (Dictionary dictionary = new Dictionary(Dictionary.taking(DELAY))) {
            if (List.of(args).equals(List.of("serve"))) {
                var application =
                        Spellcheck.start(dictionary.uri(), true, System.getenv().getOrDefault("PORT", "8080"));
                System.out.println("curl -H 'Content-Type: text/plain' -d '" + SENTENCE + "' "
                        + Spellcheck.uriOf(application) + "/parallel");
                Thread.currentThread().join();
            }

            try (var pool = Spellcheck.start(dictionary.uri(), false, "0")) {
                System.out.printf(
                        "%-16s %-10s %8s %8s %7s %13s %10s%n",
                        "Threads", "Route", "Requests", "Seconds", "Rounds", "Most lookups", "Lookups/s");
                row("a pool of 2", Spellcheck.uriOf(pool), "/blocking", 10, dictionary);
                row("a pool of 2", Spellcheck.uriOf(pool), "/mono", 10, dictionary);
            }
            try (var virtual = Spellcheck.start(dictionary.uri(), true, "0")) {
                row("virtual", Spellcheck.uriOf(virtual), "/blocking", 10, dictionary);
                row("virtual", Spellcheck.uriOf(virtual), "/parallel", 10, dictionary);
                row("virtual", Spellcheck.uriOf(virtual), "/parallel", 80, dictionary);
                row("virtual", Spellcheck.uriOf(virtual), "/limited", 80, dictionary);
            }
        }
    }

    private static void row(String threads, String uri, String route, int requests, Dictionary dictionary)
            throws Exception {
        post(uri + route, 2); // Loads the classes.
        dictionary.takeMostAtOnce();
        long start = System.nanoTime();
        post(uri + route, requests);
        double seconds = (System.nanoTime() - start) / 1e9;
        double rounds = 1000 * seconds / (WORDS * DELAY.toMillis());
        System.out.printf(
                Locale.ROOT,
                "%-16s %-10s %8d %8.1f %7.1f %13d %10.0f%n",
                threads,
                route,
                requests,
                seconds,
                rounds,
                dictionary.takeMostAtOnce(),
                requests * WORDS / seconds);
    }

    /** Posts the sentence so many times at once, and returns the different replies. */
    static Set<String> post(String uri, int requests) throws InterruptedException {
        Request request = Request.post(uri, Body.of(SENTENCE)).withHeader("Content-Type", "text/plain");
        try (Client client = Client.builder().build()) {
            return Set.copyOf(TaskScope.map(Collections.nCopies(requests, request), each -> textOf(client.send(each))));
        }
    }

    private static String textOf(Response reply) throws IOException {
        if (reply.status() != Status.OK) {
            throw new IOException("the spell checker answered " + reply.status());
        }
        return reply.body().text();
    }
}
