package dev.treadle.breaker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.client.ClientException;
import dev.treadle.client.Retry;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreaker.State;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BreakerTest {
    private final CircuitBreaker circuit = CircuitBreaker.of(
            "orders",
            CircuitBreakerConfig.custom()
                    .slidingWindowSize(2)
                    .permittedNumberOfCallsInHalfOpenState(1)
                    .build());
    private final AtomicInteger failed = new AtomicInteger();
    private Server server;
    private Client client;

    @BeforeEach
    void start() throws IOException {
        Router routes = Router.builder()
                .get(
                        "/down",
                        _ -> Response.text("failure " + failed.incrementAndGet())
                                .withStatus(Status.SERVICE_UNAVAILABLE))
                .get(
                        "/stalls",
                        _ -> Response.ok(Body.streaming(out -> {
                            out.flush();
                            Cancellation.current().sleep(Duration.ofMinutes(1));
                        })))
                .build();
        server = Server.builder().port(0).handler(routes).start();
        client = Client.builder()
                .baseUri(server.uri())
                .filter(new Breaker(circuit))
                .build();
    }

    @AfterEach
    void stop() {
        client.close();
        server.close();
    }

    @Test
    void serverErrorsOpenTheCircuitWhichEndsTheRetries() {
        Retry retry = Retry.builder()
                .attempts(10)
                .backoff(Duration.ofMillis(1), Duration.ofMillis(1))
                .build();

        assertThatThrownBy(() -> client.withFilter(retry).send(Request.get("/down")))
                .isInstanceOf(LimitExceededException.class)
                .hasMessageContaining("orders");

        assertThat(failed).hasValue(2);
    }

    @Test
    void aStreamedBodyThatStallsCounts() {
        Client hasty = client.withReadTimeout(Duration.ofMillis(50));

        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> hasty.open(Request.get("/stalls")).body().bytes())
                    .isInstanceOf(ClientException.class);
        }

        assertThat(circuit.getState()).isEqualTo(State.OPEN);
    }

    @Test
    void aCancelledTrialIsGivenBackAndAny4xxClosesTheCircuit() throws IOException {
        circuit.transitionToOpenState();
        circuit.transitionToHalfOpenState();
        Cancellation signal = new Cancellation();
        signal.cancel(Cancellation.Reason.REQUESTED);

        assertThatThrownBy(() -> signal.call(() -> client.send(Request.get("/down"))))
                .isInstanceOf(CancelledException.class);
        assertThat(client.send(Request.get("/missing")).status()).isEqualTo(Status.NOT_FOUND);

        assertThat(circuit.getState()).isEqualTo(State.CLOSED);
    }
}
