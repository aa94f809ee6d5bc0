package dev.treadle.observe;

import static dev.treadle.observe.Rig.eventually;
import static dev.treadle.observe.Traces.attributes;
import static dev.treadle.observe.Traces.verdict;
import static io.opentelemetry.api.trace.SpanKind.CLIENT;
import static io.opentelemetry.api.trace.SpanKind.SERVER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.entry;

import dev.treadle.client.Client;
import dev.treadle.client.ClientException;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.observe.Rig.Served;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.sse.Sse;
import dev.treadle.websocket.WebSocket;
import io.opentelemetry.api.baggage.Baggage;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.sdk.trace.data.SpanData;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TracingTest {
    private static final String TRACE = "0af7651916cd43dd8448eb211c80319c";
    private static final String CALLER = "b7ad6b7169203331";
    private static final String TRACEPARENT = "00-" + TRACE + "-" + CALLER + "-01";
    private static final Handler OK = _ -> Response.text("ok");

    @RegisterExtension
    @Order(1)
    final Traces traces = new Traces();

    @RegisterExtension
    @Order(2)
    final Rig rig = new Rig();

    private Client serve(String route, Handler handler) throws IOException {
        return serve(Server.builder(), route, handler);
    }

    /** A traced client of a traced server. */
    private Client serve(ServerBuilder server, String route, Handler handler) throws IOException {
        Observe observe = traces.observe();
        return observe.watch(rig.client(rig.start(
                observe.watch(server), Router.builder().any(route, handler).build())));
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void spansHaveTheConventionalNamesAndNoValueOfAQuery(Version version) throws Exception {
        Client client = serve("/users/{id}", OK).withVersion(version);
        long port = client.baseUri().orElseThrow().getPort();
        client.send(Request.get("/users/a%20b?key=hunter2&hunter3").withHeader("User-Agent", "probe/1"));
        SpanData server = traces.await(SERVER, "GET /users/{id}");
        SpanData call = traces.await(CLIENT, "GET");
        assertThat(attributes(server))
                .containsOnly(
                        entry("http.request.method", "GET"),
                        entry("http.route", "/users/{id}"),
                        entry("http.response.status_code", 200L),
                        entry("url.scheme", "http"),
                        entry("url.path", "/users/a%20b"),
                        entry("url.query", "key=REDACTED&REDACTED"),
                        entry("server.address", "127.0.0.1"),
                        entry("server.port", port),
                        entry("client.address", "127.0.0.1"),
                        entry("network.protocol.version", version == Version.HTTP_2 ? "2" : "1.1"),
                        entry("user_agent.original", "probe/1"));
        assertThat(attributes(call))
                .containsOnly(
                        entry("http.request.method", "GET"),
                        entry("http.response.status_code", 200L),
                        entry("url.full", "http://127.0.0.1:" + port + "/users/a%20b?key=REDACTED&REDACTED"),
                        entry("server.address", "127.0.0.1"),
                        entry("server.port", port));
        assertThat(server.getParentSpanId()).isEqualTo(call.getSpanId());
        assertThat(List.of(verdict(server), verdict(call))).containsOnly("UNSET");
    }

    @Test
    void aFullUrlHasTheBasePathOnce() throws Exception {
        String base = rig.start(Server.builder(), OK).uri().resolve("/api/").toString();
        traces.observe().watch(rig.client(Client.builder().baseUri(base))).send(Request.get("/users"));
        assertThat(attributes(traces.await(CLIENT, "GET"))).containsEntry("url.full", base + "users");
    }

    @Test
    void aMadeUpMethodOrPathNamesNoSpanAndA404IsOnlyTheClientsError() throws Exception {
        serve("/known", OK).send(Request.of("MADE", "/made/up"));
        SpanData server = traces.await(SERVER, "HTTP");
        assertThat(attributes(server))
                .contains(entry("http.request.method", "_OTHER"), entry("http.request.method_original", "MADE"))
                .doesNotContainKey("http.route");
        assertThat(verdict(server)).isEqualTo("UNSET");
        assertThat(verdict(traces.await(CLIENT, "HTTP"))).isEqualTo("ERROR 404");
    }

    @Test
    void aTraceAndItsBaggageCrossAServiceAndAReverseProxy() throws Exception {
        Client last = serve(
                "/last",
                request -> Response.text(Baggage.current().getEntryValue("tenant") + " "
                        + request.headers().all("tracestate") + " "
                        + request.headers().all("traceparent").size()));
        Client proxy = serve("/*", last::open);
        Client first = serve(
                "/first",
                _ -> Response.text(proxy.send(Request.get("/last")).body().text()));
        Response reply = rig.client(Client.builder().baseUri(first.baseUri().orElseThrow()))
                .send(Request.get("/first")
                        .withHeaders(Headers.of(
                                "traceparent",
                                TRACEPARENT,
                                "tracestate",
                                "a=1",
                                "tracestate",
                                "b=2",
                                "baggage",
                                "tenant=a%20b")));
        assertThat(reply.body().text()).isEqualTo("a b [a=1,b=2] 1");
        eventually(() -> assertThat(traces.ended()).hasSize(5));
        Map<String, SpanData> byParent =
                traces.ended().stream().collect(toMap(SpanData::getParentSpanId, span -> span));
        assertThat(Stream.iterate(byParent.get(CALLER), Objects::nonNull, span -> byParent.get(span.getSpanId())))
                .allMatch(span -> span.getTraceId().equals(TRACE))
                .extracting(SpanData::getName)
                .containsExactly("GET /first", "GET", "GET /*", "GET", "GET /last");
    }

    @Test
    void anUnsampledTraceIsPassedOnUnrecordedAndABrokenOneStartsAfresh() throws Exception {
        Client last = serve(
                "/last", request -> Response.text(request.header("traceparent").orElseThrow()));
        Client client =
                rig.client(Client.builder().baseUri(serve("/*", last).baseUri().orElseThrow()));
        assertThat(client.send(Request.get("/last").withHeader("traceparent", "00-" + TRACE + "-" + CALLER + "-00"))
                        .body()
                        .text())
                .startsWith("00-" + TRACE)
                .endsWith("-00")
                .doesNotContain(CALLER);
        assertThat(traces.ended()).isEmpty();
        client.send(Request.get("/last").withHeader("traceparent", "00-nonsense"));
        assertThat(traces.await(SERVER, "GET /*").getParentSpanContext().isValid())
                .isFalse();
    }

    @Test
    void aHandlersExceptionIsRecorded() throws Exception {
        serve("/", _ -> {
                    throw new IllegalStateException("broken");
                })
                .send(Request.get("/"));
        assertThat(verdict(traces.await(SERVER, "GET /")))
                .isEqualTo("ERROR java.lang.IllegalStateException +exception");
        assertThat(verdict(traces.await(CLIENT, "GET"))).isEqualTo("ERROR 500");
    }

    @Test
    void anExceptionThatIsMappedToARedirectIsNoError() throws Exception {
        Router app = Router.builder()
                .get("/", _ -> {
                    throw new SecurityException();
                })
                .get("/login", OK)
                .exception(SecurityException.class, (_, _) -> Response.redirect(Status.SEE_OTHER, "/login"))
                .build();
        rig.serve(traces.observe(), app).get("/");
        assertThat(verdict(traces.await(SERVER, "GET /"))).isEqualTo("UNSET");
    }

    @Test
    void aCallThatCannotConnectHasNoStatus() throws Exception {
        Server server = rig.start(Server.builder(), OK);
        Client client = traces.observe()
                .watch(rig.client(Client.builder().baseUri(server.uri()).allowedAddresses(_ -> false)));
        assertThatThrownBy(() -> client.send(Request.get("/"))).isInstanceOf(ClientException.class);
        SpanData call = traces.await(CLIENT, "GET");
        assertThat(verdict(call)).isEqualTo("ERROR dev.treadle.client.ClientException +exception");
        assertThat(attributes(call)).doesNotContainKey("http.response.status_code");
    }

    @Test
    void aRefusalHasASpanAndACallThatIsGivenUpIsNoErrorOfTheClients() throws Exception {
        CountDownLatch entered = new CountDownLatch(1);
        Client client = serve(Server.builder().maxRequests(1).maxQueuedRequests(0), "/", request -> {
            entered.countDown();
            return Rig.waitForCancellation(request);
        });
        CompletableFuture<Response> first = client.sendAsync(Request.get("/"));
        entered.await();
        client.send(Request.delete("/"));
        assertThat(verdict(traces.await(SERVER, "DELETE")))
                .isEqualTo("ERROR dev.treadle.concurrent.LimitExceededException");
        first.cancel(false);
        assertThat(verdict(traces.await(CLIENT, "GET"))).isEqualTo("UNSET");
        assertThat(verdict(traces.await(SERVER, "GET /"))).isEqualTo("ERROR disconnect");
    }

    @Test
    void aClientsTimeoutIsAnError() throws Exception {
        Client client = serve("/", Rig::waitForCancellation).withTimeout(Duration.ofMillis(50));
        assertThatThrownBy(() -> client.send(Request.get("/"))).isInstanceOf(ClientException.class);
        assertThat(verdict(traces.await(CLIENT, "GET"))).isEqualTo("ERROR timeout");
    }

    @Test
    void aDeadlineIsAnErrorEvenAfterTheHead() throws Exception {
        Handler stalls = request -> Response.ok(Body.streaming(out -> {
            out.flush();
            Rig.waitForCancellation(request);
        }));
        Client client = serve(Server.builder().deadline(Duration.ofMillis(150)), "/", stalls);
        var _ = catchThrowable(() -> client.send(Request.post("/", Body.empty())));
        assertThat(verdict(traces.await(SERVER, "POST /"))).isEqualTo("ERROR timeout");
    }

    @Test
    void spansLastUntilAStreamedBodyEndsAndItsLambdaIsInside() throws Exception {
        Client client = serve(
                "/",
                _ -> Response.ok(Body.streaming(out -> {
                    out.write(Span.current().getSpanContext().getSpanId().getBytes(UTF_8));
                    out.flush();
                    rig.gate.await();
                })));
        try (Response response = client.open(Request.get("/"))) {
            InputStream body = response.body().stream();
            String inside = new String(body.readNBytes(16), UTF_8);
            assertThat(traces.ended()).isEmpty();
            assertThat(Span.current().getSpanContext().isValid()).isFalse();
            rig.gate.countDown();
            assertThat(body.read()).isEqualTo(-1);
            assertThat(verdict(traces.await(CLIENT, "GET"))).isEqualTo("UNSET");
            assertThat(traces.await(SERVER, "GET /").getSpanId()).isEqualTo(inside);
        }
    }

    @Test
    void aBodyThatBreaksOffIsAnErrorOnBothSides() throws Exception {
        Client client = serve(
                "/",
                _ -> Response.ok(Body.streaming(out -> {
                    out.write(1);
                    out.flush();
                    rig.gate.await();
                    throw new IllegalStateException();
                })));
        try (Response response = client.open(Request.get("/"))) {
            rig.gate.countDown();
            assertThatThrownBy(() -> response.body().bytes()).isInstanceOf(IOException.class);
        }
        SpanData server = traces.await(SERVER, "GET /");
        assertThat(verdict(server)).isEqualTo("ERROR java.lang.IllegalStateException +exception");
        assertThat(attributes(server)).containsEntry("http.response.status_code", 200L);
        assertThat(verdict(traces.await(CLIENT, "GET")))
                .isEqualTo("ERROR dev.treadle.client.ClientException +exception");
    }

    @Test
    void leavingAnEventStreamIsNoError() throws Exception {
        serve("/", request -> Sse.accept(request, _ -> Rig.waitForCancellation(request)))
                .open(Request.get("/"))
                .close();
        assertThat(verdict(traces.await(SERVER, "GET /"))).isEqualTo("UNSET");
        assertThat(verdict(traces.await(CLIENT, "GET"))).isEqualTo("UNSET");
    }

    @Test
    void aWebSocketHasOneSpanOnEachSide() throws Exception {
        Client client = serve("/", request -> WebSocket.accept(request, socket -> socket.receive()));
        client.webSocket("/").close();
        for (SpanData span : List.of(traces.await(SERVER, "GET /"), traces.await(CLIENT, "GET"))) {
            assertThat(verdict(span)).isEqualTo("UNSET");
            assertThat(attributes(span)).containsEntry("http.response.status_code", 101L);
        }
    }

    @Test
    void probesHaveNoSpansButAnApplicationsRoutesBesideThemDo() throws Exception {
        Observe observe = traces.observe();
        Served served = rig.serve(
                observe,
                Router.builder()
                        .mount(observe.health())
                        .get("/observe/birds", OK)
                        .get("/observe/info", OK)
                        .build());
        served.get("/observe/health");
        served.observe("/info");
        served.observe("/");
        served.get("/observe/birds");
        served.get("/observe/info");
        traces.await(SERVER, "GET /observe/birds");
        traces.await(SERVER, "GET /observe/info");
        assertThat(traces.ended()).hasSize(2);
    }
}
