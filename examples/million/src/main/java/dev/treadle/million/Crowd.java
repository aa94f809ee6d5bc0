package dev.treadle.million;

import dev.treadle.client.Client;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;

/** The client: a virtual thread for each call. It has a JVM of its own, so that the server's heap holds none of it. */
public final class Crowd {
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private Crowd() {}

    static Process launch(URI server, int count) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx6g",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Crowd.class.getName(),
                        server.toString(),
                        Integer.toString(count))
                .redirectError(Redirect.INHERIT)
                .start();
    }

    /** Waits for a crowd to end, and returns how many of its calls got their own ticket back. */
    static int answered(Process crowd) throws IOException, InterruptedException {
        if (crowd.waitFor() != 0) {
            throw new IOException("the client failed with exit status " + crowd.exitValue());
        }
        try (BufferedReader output = crowd.inputReader()) {
            return Integer.parseInt(output.readAllLines().getLast());
        }
    }

    public static void main(String[] args) throws InterruptedException {
        int count = Integer.parseInt(args[1]);
        LongAdder answered = new LongAdder();
        try (Client client = Client.builder()
                        .baseUri(args[0])
                        .version(Version.HTTP_2)
                        .maxCallsPerHost(count)
                        .queueTimeout(PATIENCE)
                        .readTimeout(PATIENCE)
                        .build();
                var scope = TaskScope.open()) {
            for (int i = 0; i < count; i++) {
                String ticket = Integer.toString(i);
                scope.fork(() -> {
                    Response reply = client.send(Request.get("/wait/" + ticket));
                    if (reply.status() != Status.OK || !reply.body().text().equals(ticket)) {
                        throw new IOException("ticket " + ticket + " got the wrong reply: " + reply);
                    }
                    answered.increment();
                    return ticket;
                });
            }
            scope.join();
        }
        System.out.println(answered);
    }
}
