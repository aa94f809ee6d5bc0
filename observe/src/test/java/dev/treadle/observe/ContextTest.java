package dev.treadle.observe;

import static io.opentelemetry.api.trace.SpanKind.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.observe.Rig.Served;
import dev.treadle.server.Server;
import io.opentelemetry.api.trace.Span;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

class ContextTest {
    private static final Logger LOG = LoggerFactory.getLogger("orders");
    private static final Execution POOL = Execution.pool("context-pool", 1);

    @RegisterExtension
    @Order(1)
    final Traces traces = new Traces();

    @RegisterExtension
    @Order(2)
    final Rig rig = new Rig();

    private static String here() {
        return Span.current().getSpanContext().getSpanId() + " " + MDC.get("spanId") + " " + MDC.get("requestId") + " "
                + MDC.get("user");
    }

    @Test
    void subtasksPoolsAndAsyncCallsKeepTheTraceAndTheMdc() throws Exception {
        Client echo = rig.client(Client.builder().filter((_, _) -> Response.text(here())));
        List<String> seen = new CopyOnWriteArrayList<>();
        Observe observe = Observe.builder().tracing(traces.telemetry).mdc().build();
        String id = rig.serve(observe, request -> {
                    MDC.put("user", "ada");
                    try (var scope = TaskScope.open()) {
                        scope.fork(() -> seen.add(here()));
                        scope.fork(() -> seen.add(POOL.call(ContextTest::here)));
                        scope.join();
                    }
                    seen.add(echo.sendAsync(Request.get("http://echo.example/"))
                            .get()
                            .body()
                            .text());
                    return Response.text(request.id());
                })
                .get("/")
                .body()
                .text();
        String span = traces.await(SERVER, "GET").getSpanId();
        assertThat(seen).hasSize(3).containsOnly(span + " " + span + " " + id + " ada");
        assertThat(POOL.call(ContextTest::here)).isEqualTo("0000000000000000 null null null");
    }

    @Test
    void aServerOnPlatformThreadsPassesNothingFromOneRequestToTheNext() throws Exception {
        Observe observe = Observe.builder().tracing(traces.telemetry).mdc().build();
        Served served = rig.serve(observe, Server.builder().execution(POOL), request -> {
            String seen = MDC.get("user") + " " + request.id().equals(MDC.get("requestId")) + " "
                    + Span.current().getSpanContext().getSpanId().equals(MDC.get("spanId"));
            MDC.put("user", "ada");
            return Response.text(seen);
        });
        for (int i = 0; i < 3; i++) {
            assertThat(served.get("/").body().text()).isEqualTo("null true true");
        }
    }

    @Test
    void logbackShowsTheIdOfTheProblemDocumentOnTheApplicationsLinesAndTreadlesOwn() throws Exception {
        LogLines log = rig.own(new LogLines());
        CompletableFuture<String> id = new CompletableFuture<>();
        Observe observe = Observe.builder().tracing(traces.telemetry).mdc().build();
        Response reply = rig.serve(observe, request -> {
                    id.complete(request.id());
                    LOG.info("placing an order");
                    throw new IllegalStateException("no stock");
                })
                .get("/");
        String fields = "[" + id.get() + " " + traces.await(SERVER, "GET").getTraceId() + "]";
        assertThat(reply.body().text()).contains(id.get());
        assertThat(log.lines)
                .contains("INFO " + fields + " orders: placing an order")
                .anyMatch(line -> line.startsWith("ERROR " + fields + " dev.treadle") && line.contains("no stock"));
    }

    @Test
    void withoutTracingTheMdcHasOnlyTheRequestsId() throws Exception {
        Served served = rig.serve(
                Observe.builder().mdc().build(),
                _ -> Response.text(MDC.getCopyOfContextMap().toString()));
        assertThat(served.get("/").body().text()).matches("\\{requestId=[0-9a-f]{16}}");
    }
}
