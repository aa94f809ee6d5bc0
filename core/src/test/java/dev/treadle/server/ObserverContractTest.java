package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Execution;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Observer;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class ObserverContractTest extends Contract {
    private static final Response GONE = Response.problem(Status.GONE);

    private final List<Observer.Outcome> ended = new CopyOnWriteArrayList<>();

    private ServerBuilder observed() {
        return transport.server().observer(request -> {
            Thread began = Thread.currentThread();
            return outcome -> {
                assertThat(Thread.currentThread()).isSameAs(began);
                if (!request.path().equals("/warming-up")) {
                    ended.add(outcome);
                }
            };
        });
    }

    private Observer.Outcome outcomeOf(String target) {
        return eventually()
                .until(
                        () -> ended.stream()
                                .filter(end -> end.request().target().equals(target))
                                .toList(),
                        ends -> ends.size() == 1)
                .getFirst();
    }

    /** Returns the id that the problem document and the observer agree on. */
    private String problem(String target, int status) throws Exception {
        HttpResponse<String> reply = get(target);
        Observer.Outcome outcome = outcomeOf(target);
        String id = outcome.request().id();
        assertThat(reply.statusCode()).isEqualTo(status);
        assertThat(outcome.completion().status()).contains(Status.of(status));
        assertThat(outcome.completion().bodyBytes()).isEqualTo(reply.body().length());
        assertThat(id).matches("[0-9a-f]{16}");
        assertThat(reply.body()).containsOnlyOnce("requestId").endsWith(",\"requestId\":\"" + id + "\"}");
        return id;
    }

    @Test
    void everyErrorEndsOnceWithTheIdThatItsProblemDocumentAndLogLineHave() throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        serve(
                observed().maxRequests(1).maxQueuedRequests(0),
                Router.builder()
                        .get("/gone", _ -> GONE)
                        .get("/pushed", _ -> Response.deferred(exchange -> exchange.send(GONE)))
                        .get("/boom", _ -> {
                            throw new IllegalStateException();
                        })
                        .get(
                                "/stuck",
                                RouteOptions.deadline(Duration.ofMillis(20)).around(_ -> {
                                    pass(release);
                                    return GONE;
                                }))
                        .build());
        assertThat(problem("/gone", 410)).isNotEqualTo(problem("/gone?again", 410));
        problem("/pushed", 410);
        assertThat(GONE.body().text()).isEqualTo("{\"type\":\"about:blank\",\"title\":\"Gone\",\"status\":410}");
        problem("/nowhere", 404);
        servers.log.awaitLine("GET '/boom' failed (request " + problem("/boom", 500) + ")");
        assertThat(outcomeOf("/boom").completion().failure()).containsSame(servers.log.awaitError());

        try (var _ = server.requests().acquire()) {
            problem("/gone?busy", 503);
        }

        String late = get("/stuck").body();
        release.countDown();
        assertThat(late)
                .contains("\"status\":504", outcomeOf("/stuck").request().id());
        assertThat(outcomeOf("/stuck").completion().status()).contains(Status.GATEWAY_TIMEOUT);
        server.close();
        assertThat(ended).hasSize(7);
    }

    @Test
    void theEndComesAfterTheBodyAndTheHooksEvenOnAPool() throws Exception {
        List<Integer> endedBeforeHook = new CopyOnWriteArrayList<>();
        serve(
                observed().execution(Execution.pool("observed", 1)),
                Router.builder()
                        .get("/rows/{n}", request -> {
                            request.onComplete(() -> endedBeforeHook.add(ended.size()));
                            return Response.ok(Body.streaming(out -> out.write(bytes(50_000))))
                                    .withHeader("X-Kind", "rows")
                                    .withTrailers(() -> Headers.of("X-Rows", "7"));
                        })
                        .build());
        get("/rows/7");
        Observer.Outcome outcome = outcomeOf("/rows/7");
        assertThat(endedBeforeHook).containsExactly(0);
        assertThat(outcome.request().route()).contains("/rows/{n}");
        assertThat(outcome.request().scheme()).isEqualTo(transport.secure ? "https" : "http");
        assertThat(outcome.request().authority()).contains(server.uri().getAuthority());
        assertThat(outcome.completion().bodyBytes()).isEqualTo(50_000);
        assertThat(outcome.headers().first("X-Kind")).contains("rows");
        assertThat(outcome.trailers().first("X-Rows")).contains("7");
        assertThat(outcome.duration()).isPositive();
    }

    @Test
    void aStreamThatItsClientLeavesEndsOnce() throws Exception {
        serve(
                observed(),
                _ -> Response.ok(Body.streaming(out -> {
                    while (true) {
                        out.write(new byte[16_384]);
                    }
                })));
        open("/endless").close();
        hurryTheClose();
        assertThat(outcomeOf("/endless").completion().failure()).isPresent();
        server.close();
        assertThat(ended).hasSize(1);
    }
}
