package example.styles;

import dev.treadle.client.Client;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Prints the seconds that 2,000 requests at once take, for each kind of work in each style. */
public final class Experiment {
    private static final int REQUESTS = 2000;

    private Experiment() {}

    public static void main(String[] args) throws Exception {
        try (Server server = Server.builder()
                        .port(0)
                        .watchdog(Duration.ZERO)
                        .handler(Routes.create())
                        .start();
                Client client = Client.builder()
                        .baseUri(server.uri())
                        .maxCallsPerHost(REQUESTS)
                        .build()) {
            for (int round = 0; round < 10; round++) { // Opens the connections, and lets the JIT compile.
                seconds(client, "/virtual/fan-out");
                seconds(client, "/reactive/fan-out");
            }
            seconds(client, "/virtual/compute");
            System.out.printf("%-10s %10s %10s %10s%n", "Seconds", "pool", "reactive", "virtual");
            for (String work : List.of("wait", "compute", "fan-out")) {
                System.out.printf("%-10s", work);
                for (String style : Routes.STYLES) {
                    System.out.printf(Locale.ROOT, " %10.2f", seconds(client, "/" + style + "/" + work));
                }
                System.out.println();
            }
        }
    }

    private static double seconds(Client client, String path) throws InterruptedException {
        long start = System.nanoTime();
        try (var scope = TaskScope.open()) {
            for (int i = 0; i < REQUESTS; i++) {
                scope.fork(() -> check(client.send(Request.get(path))));
            }
            scope.join();
        }
        return (System.nanoTime() - start) / 1e9;
    }

    private static Response check(Response reply) throws IOException {
        if (reply.status() != Status.OK) {
            throw new IOException("the server answered " + reply.status());
        }
        return reply;
    }
}
