package dev.treadle.breaker;

import dev.treadle.client.Client;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.io.IOException;

/** Calls a server that always fails, and prints how each call ends. */
public final class Outage {
    private Outage() {}

    public static void main(String[] args) throws IOException {
        CircuitBreaker circuit = CircuitBreaker.of(
                "orders", CircuitBreakerConfig.custom().slidingWindowSize(3).build());
        try (Server server = Server.builder()
                        .port(0)
                        .handler(_ -> Response.of(Status.INTERNAL_SERVER_ERROR))
                        .start();
                Client client = Client.builder()
                        .baseUri(server.uri())
                        .filter(new Breaker(circuit))
                        .build()) {
            for (int i = 0; i < 5; i++) {
                try {
                    System.out.println(client.send(Request.get("/orders")));
                } catch (LimitExceededException e) {
                    System.out.println(e.getMessage());
                }
            }
        }
    }
}
