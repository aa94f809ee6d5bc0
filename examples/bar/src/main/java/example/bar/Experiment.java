package example.bar;

import dev.treadle.client.Client;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.microprofile.MicroProfile;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Times each route and prints two tables; or, given {@code serve}, only runs the application. */
public final class Experiment {
    private final Client client;
    private final Bartender bartender;

    private Experiment(Client client, Bartender bartender) {
        this.client = client;
        this.bartender = bartender;
    }

    public static void main(String[] args) throws IOException {
        if (List.of(args).equals(List.of("serve"))) {
            URI uri = MicroProfile.start(Bartender.class).server().uri();
            System.out.println(
                    "curl -X POST '" + uri.resolve(order("structured", "parallel", "ale cider stout")) + "'");
            return;
        }
        Logger.getLogger("").setLevel(Level.WARNING);
        try (MicroProfile bar = MicroProfile.builder()
                        .scan(Bartender.class)
                        .set("treadle.server.port", "0")
                        .start();
                Client client =
                        Client.builder().baseUri(bar.server().uri().toString()).build()) {
            Experiment experiment = new Experiment(client, bar.bean(Bartender.class));
            experiment.rounds();
            experiment.stalls();
        }
        System.exit(0); // Mutiny's threads would keep the JVM alive.
    }

    /** The target that orders these drinks, which have spaces between them. */
    static String order(String style, String route, String drinks) {
        return "/" + style + "/" + route + "?drink=" + drinks.replace(" ", "&drink=");
    }

    private void rounds() throws IOException {
        post(order("reactive", "one", "ale")); // Loads the classes.
        System.out.printf(
                "%-11s %-9s %-16s %6s %8s %10s %7s%n",
                "Style", "Route", "Drinks", "Status", "Seconds", "Cancelled", "Stored");
        for (String style : List.of("blocking", "reactive", "structured")) {
            round(style, "one", "ale");
            round(style, "sequence", "ale cider stout");
            round(style, "parallel", "ale cider stout");
            round(style, "parallel", "ale mead stout");
        }
    }

    private void round(String style, String route, String drinks) throws IOException {
        long stored = bartender.stored();
        int cancelled = bartender.cancelled();
        long start = System.nanoTime();
        Response reply = post(order(style, route, drinks));
        System.out.printf(
                Locale.ROOT,
                "%-11s %-9s %-16s %6d %8.1f %10d %7d%n",
                style,
                route,
                drinks,
                reply.status().code(),
                secondsSince(start),
                bartender.cancelled() - cancelled,
                bartender.stored() - stored);
    }

    /** Asks for the tab over and over while each route runs, and keeps the longest wait. */
    private void stalls() throws IOException {
        client.send(Request.get("/tab"));
        System.out.printf("%n%-18s %6s %8s %14s%n", "Route", "Status", "Seconds", "Others waited");
        for (String route : List.of("/menu/pinning", "/menu/fixed", "/cocktail/hogging", "/cocktail/fixed")) {
            long start = System.nanoTime();
            CompletableFuture<Response> reply = client.sendAsync(Request.get(route));
            double longest = 0;
            while (!reply.isDone()) {
                long asked = System.nanoTime();
                client.send(Request.get("/tab"));
                longest = Math.max(longest, secondsSince(asked));
            }
            System.out.printf(
                    Locale.ROOT,
                    "%-18s %6d %8.1f %14.1f%n",
                    route,
                    reply.join().status().code(),
                    secondsSince(start),
                    longest);
        }
    }

    private Response post(String target) throws IOException {
        return client.send(Request.post(target, Body.of("")));
    }

    private static double secondsSince(long start) {
        return (System.nanoTime() - start) / 1e9;
    }
}
