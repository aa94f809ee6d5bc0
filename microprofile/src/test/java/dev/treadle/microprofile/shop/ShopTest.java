package dev.treadle.microprofile.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.treadle.client.ClientException;
import dev.treadle.client.EventSource;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.microprofile.MicroProfile;
import dev.treadle.microprofile.Running;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import jakarta.ws.rs.ForbiddenException;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.container.CompletionCallback;
import jakarta.ws.rs.container.ConnectionCallback;
import jakarta.ws.rs.sse.SseEventSink;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.glassfish.jersey.media.sse.OutboundEvent;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** REST, CDI, configuration, health and observation, on the classes of this package. */
class ShopTest {
    private static final InMemorySpanExporter SPANS = InMemorySpanExporter.create();

    @RegisterExtension
    static final Running SHOP = new Running(() -> Running.onAnyPort()
            .scan(Basics.class)
            .set("shop.size", "7")
            .set("treadle.server.max-body-bytes", "100000")
            .set("observe.token", "open-sesame")
            .routes(routes -> routes.get("/plain", _ -> Response.text("plain")))
            .observe(observe -> observe.checkTimeout(Duration.ofSeconds(20))
                    .tracing(OpenTelemetrySdk.builder()
                            .setTracerProvider(SdkTracerProvider.builder()
                                    .addSpanProcessor(SimpleSpanProcessor.create(SPANS))
                                    .build())
                            .build())));

    private static ConditionFactory soon() {
        return await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(30));
    }

    private static Request as(String user, String target) {
        return Request.get(target).withHeader("X-User", user);
    }

    private static Response send(Request request) throws IOException {
        return SHOP.client().send(request);
    }

    /** With their causes. An earlier test's request may log after its reply, so a count would not do. */
    private static Stream<Throwable> loggedSince(int count) {
        return SHOP.faults().stream()
                .skip(count)
                .flatMap(fault -> Stream.iterate(fault, Objects::nonNull, Throwable::getCause));
    }

    private static String accepting(String type, String target) throws IOException {
        return send(Request.get(target).withHeader("Accept", type)).body().text();
    }

    @Test
    void aResourceRunsOnAVirtualThreadWithItsConfigurationInjected() throws IOException {
        assertThat(SHOP.text("/basics?name=you")).isEqualTo("Hello you 7 true");
        assertThat(SHOP.text("/basics/")).isEqualTo("Hello null 7 true");
        assertThat(SHOP.text("/plain")).isEqualTo("plain");
    }

    @Test
    void anInheritedSetterIsInjected() throws IOException {
        assertThat(SHOP.text("/heir")).isEqualTo("heir");
    }

    @Test
    void aResourceWithNoScopeIsDestroyedAfterItsRequest() throws IOException {
        SHOP.text("/basics?name=counted");
        soon().until(() -> Basics.DESTROYED.get() == 1);
    }

    @Test
    void aSmallReplyHasALengthAndSoHasItsHead() throws IOException {
        Response response = SHOP.get("/basics/items/3");
        assertThat(response.body().text()).isEqualTo("{\"count\":3,\"name\":\"café\"}");
        assertThat(response.header("Content-Type")).hasValue("application/json");
        assertThat(response.header("Content-Length")).hasValue("26");
        Response head = send(Request.head("/basics/items/3"));
        assertThat(head.status()).isEqualTo(Status.OK);
        assertThat(head.header("Content-Length")).hasValue("26");
    }

    @Test
    void aLargeReplyArrivesWholeAndItsHeadHasNoWrongLength() throws IOException {
        assertThat(SHOP.text("/basics/large")).isEqualTo("x".repeat(200_000));
        assertThat(send(Request.head("/basics/large")).header("Content-Length").orElse("200000"))
                .isEqualTo("200000");
        assertThat(send(Request.head("/streams/silent")).status()).isEqualTo(Status.OK);
    }

    @Test
    void jsonIsReadAsAnObjectOrATree() throws IOException {
        Response created = SHOP.post("/basics/items", "{\"name\":\"tea\",\"count\":2}");
        assertThat(created.status()).isEqualTo(Status.CREATED);
        assertThat(created.header("Location"))
                .hasValue(SHOP.application()
                        .server()
                        .uri()
                        .resolve("/basics/items/2")
                        .toString());
        assertThat(created.body().text()).isEqualTo("{\"count\":2,\"name\":\"tea\"}");
        assertThat(SHOP.post("/basics/tree", "{\"a\":[1],\"b\":{}}").body().text())
                .isEqualTo("{\"keys\":2}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{",
                "{\"count\":\"many\"}",
                "[1]",
                "nonsense",
                "{\"name\":\"a\",\"count\":1} junk",
                "{\"name\":\"a\",\"count\":1}{}",
                "{\"name\":\"a\",\"count\":4294967297}",
                "{\"name\":\"a\",\"count\":1.5}",
                "{\"name\":\"a\",\"count\":1e999999999}"
            })
    void badJsonIsA400ThatNamesNoClass(String json) throws IOException {
        Response response = SHOP.post("/basics/items", json);
        assertThat(response.status()).isEqualTo(Status.BAD_REQUEST);
        assertThat(response.body().text()).contains("\"status\":400").doesNotContain("Item", "Exception");
    }

    @Test
    void aBadTreeIsA400() throws IOException {
        for (String json : List.of("{\"a\":", "[1]", "7", "{\"a\":".repeat(10_000))) {
            assertThat(SHOP.post("/basics/tree", json).status()).isEqualTo(Status.BAD_REQUEST);
        }
    }

    @Test
    void aBodyThatIsGatheredIsBoundedAndAStreamIsNot() throws IOException {
        String large = "\"" + "x".repeat(150_000) + "\"";
        for (String target : List.of("/basics/items", "/basics/text", "/basics/tree")) {
            assertThat(SHOP.post(target, large).status()).isEqualTo(Status.CONTENT_TOO_LARGE);
            Request chunked =
                    Request.post(target, Body.streaming(out -> out.write(large.getBytes(StandardCharsets.UTF_8))));
            assertThat(send(chunked.withHeader("Content-Type", "application/json"))
                            .status())
                    .isEqualTo(Status.CONTENT_TOO_LARGE);
        }
        assertThat(form("a=" + large).status()).isEqualTo(Status.CONTENT_TOO_LARGE);
        assertThat(SHOP.post("/basics/upload", large).body().text()).isEqualTo("150002");
    }

    private static Response form(String content) throws IOException {
        return send(Request.post("/basics/form", Body.of(content))
                .withHeader("Content-Type", "application/x-www-form-urlencoded"));
    }

    @Test
    void aFormIsDecodedAndABadOneIsA400() throws IOException {
        assertThat(form("a=red+pen").body().text()).isEqualTo("red pen");
        assertThat(form("a=%zz").status()).isEqualTo(Status.BAD_REQUEST);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "/basics/uri/a%20b/c+d?x=1;a b/c+d {x=[1]}",
                "/basics/uri/a|b?f[a]={x%20y};a|b {f[a]=[{x y}]}",
                "/basics/uri/100%2525;100%25 {}",
                "/basics/shelf/2;row 2"
            })
    void targetsAreDecodedOnce(String target, String seen) throws IOException {
        assertThat(SHOP.text(target)).isEqualTo(seen);
    }

    @Test
    void aDotSegmentIsResolvedBeforeMatching() throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), SHOP.application().server().port())) {
            socket.getOutputStream()
                    .write("GET /basics/uri/../shelf/./4 HTTP/1.0\r\n\r\n".getBytes(StandardCharsets.US_ASCII));
            assertThat(new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                    .endsWith("row 4");
        }
    }

    @Test
    void whatDoesNotMatchGetsItsStatus() throws IOException {
        assertThat(SHOP.get("/nothing").status()).isEqualTo(Status.NOT_FOUND);
        assertThat(SHOP.get("/basics/items/x").status()).isEqualTo(Status.NOT_FOUND);
        assertThat(send(Request.delete("/basics")).status()).isEqualTo(Status.NO_CONTENT);
        Response put = send(Request.put("/basics", Body.empty()));
        assertThat(put.status()).isEqualTo(Status.METHOD_NOT_ALLOWED);
        assertThat(put.header("Allow").orElseThrow()).contains("GET", "DELETE");
        assertThat(send(Request.get("/basics/items/1").withHeader("Accept", "image/png"))
                        .status())
                .isEqualTo(Status.NOT_ACCEPTABLE);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "number|1|Accept|a/;;=|400",
                "number|1|Content-Type|/|400",
                "number|x|Content-Type|text/plain|400",
                "number|1|Cookie|$Version=x; c=1|400",
                "text|x|Content-Type|text/plain;charset=nope|415",
                "text|x|Content-Type|text/plain;charset=\"a b\"|415",
                "form|a=1|Content-Type|application/x-www-form-urlencoded;charset=nope|415",
                "text|x|Accept|text/plain;charset=nope|406",
                "map| [1]|Content-Type|application/json|400"
            })
    void aClientsMistakeIsItsOwnAndIsNotLogged(String path, String body, String header, String value, int status)
            throws IOException {
        int faults = SHOP.faults().size();
        Response response = send(Request.post("/basics/" + path, Body.of(body))
                .withHeader("Content-Type", "text/plain")
                .withHeader(header, value));
        assertThat(response.status().code()).isEqualTo(status);
        assertThat(response.header("Content-Type")).hasValue("application/problem+json");
        assertThat(loggedSince(faults))
                .noneMatch(IllegalArgumentException.class::isInstance)
                .noneMatch(WebApplicationException.class::isInstance);
    }

    @Test
    void jsonNestsFiveHundredDeepAndNoMore() throws IOException {
        IntFunction<String> nested = depth -> "{\"a\":".repeat(depth) + "1" + "}".repeat(depth) + "\n";
        assertThat(SHOP.post("/basics/map", nested.apply(500)).body().text()).isEqualTo("1");
        assertThat(SHOP.post("/basics/map", nested.apply(501)).status()).isEqualTo(Status.BAD_REQUEST);
        assertThat(SHOP.post("/basics/map", nested.apply(10_000)).status()).isEqualTo(Status.BAD_REQUEST);
        assertThat(SHOP.post("/basics/map", "{\"a\":[" + "{},".repeat(600) + "1]}")
                        .status())
                .isEqualTo(Status.OK);
    }

    @Test
    void anUploadedFileEndsWithItsRequest() throws IOException {
        String reply = SHOP.post("/basics/file", "abc").body().text();
        assertThat(reply).startsWith("3 ");
        soon().until(() -> !new File(reply.substring(2)).exists());
    }

    @ParameterizedTest
    @CsvSource({
        "/denied,403,403",
        "/denied/open,200,200",
        "/vault,403,200",
        "/lobby/inherited/1,403,200",
        "/vault/drawer,403,200",
        "/vault/drawer/deeper,403,200",
        "/lobby/drawer,200,200",
        "/lobby/locked,403,200",
        "/lobby/proxied,403,200",
        "/lobby/bean,403,200",
        "/lobby/child,403,200"
    })
    void rolesHoldOnEveryWayIn(String target, int forOthers, int forAdmin) throws IOException {
        assertThat(SHOP.get(target).status().code()).isEqualTo(forOthers);
        assertThat(send(as("ann", target)).status().code()).isEqualTo(forOthers);
        assertThat(send(Request.head(target)).status().code()).isEqualTo(forOthers);
        assertThat(send(as("admin", target)).status().code()).isEqualTo(forAdmin);
        assertThat(send(Request.of("OPTIONS", target)).status()).isEqualTo(Status.OK);
    }

    @Test
    void aGuardedBeanRefusesACallFromNoRequest() {
        assertThatThrownBy(SHOP.application().bean(Doors.Safe.class)::open).isInstanceOf(ForbiddenException.class);
    }

    @ParameterizedTest
    @CsvSource({"plain,500", "error,500", "unwritable,500", "described,409", "busy,503", "wrapped,503"})
    void aFailureIsAProblemThatPassesTheFiltersAndTellsNothing(String how, int status) throws IOException {
        Response response = SHOP.get("/basics/fail/" + how);
        assertThat(response.status().code()).isEqualTo(status);
        assertThat(response.header("Content-Type")).hasValue("application/problem+json");
        assertThat(response.header("X-Notes")).isPresent();
        assertThat(response.header("Retry-After").isPresent()).isEqualTo(status == 503);
        assertThat(response.body().text()).contains("requestId").doesNotContain("secret");
    }

    @Test
    void anUnmappedFailureIsLoggedAndAHeaderCannotBeSplit() throws IOException {
        Response response = SHOP.get("/basics/fail/header");
        assertThat(response.status()).isEqualTo(Status.INTERNAL_SERVER_ERROR);
        assertThat(response.header("X-B")).isEmpty();
        SHOP.get("/basics/fail/plain");
        assertThat(SHOP.faults()).anyMatch(fault -> "secret".equals(fault.getMessage()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/basics/fail/mapped",
                "/basics/fail/child",
                "/streams/refused",
                "/streams/burst",
                "/work/uni/failed"
            })
    void theApplicationsMapperTakesAFailureWhereverItArose(String target) throws IOException {
        assertThat(SHOP.get(target).status()).isEqualTo(Status.GONE);
    }

    @Test
    void aBodyThatBreaksOffNeverPassesForWhole() throws IOException {
        assertThat(SHOP.get("/streams/broken?size=10").status()).isEqualTo(Status.INTERNAL_SERVER_ERROR);
        assertThatThrownBy(() -> SHOP.get("/streams/broken?size=500000")).isInstanceOf(ClientException.class);
    }

    @Test
    void subtasksShareTheRequestScopeAndTheSecurityContextOfTheirOwnRequest() throws Exception {
        var ann = SHOP.client().sendAsync(as("ann", "/work/children"));
        var bob = SHOP.client().sendAsync(as("bob", "/work/children"));
        assertThat(ann.get().body().text()).isEqualTo("[ann] 51");
        assertThat(bob.get().body().text()).isEqualTo("[bob] 51");
        soon().until(() ->
                Visit.ENDED.stream().filter(notes -> notes.size() == 51).count() == 2);
    }

    @Test
    void aMethodOnAPoolKeepsItsScopesAndOverflowIsA503() throws Exception {
        var first = SHOP.client().sendAsync(as("ann", "/work/pool?wait=true"));
        soon().until(Work.GATE::hasQueuedThreads);
        assertThat(send(as("bob", "/work/pool")).status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        Work.GATE.release();
        assertThat(first.get().body().text()).isEqualTo("false [ann] ann");
        assertThat(send(as("bob", "/work/pool")).body().text()).isEqualTo("false [bob] bob");
    }

    @Test
    void methodsOfOneNameShareALimitWhoseQueueTheConfigurationOverrides() throws Exception {
        var first = SHOP.client().sendAsync(Request.get("/work/limited"));
        soon().until(Work.GATE::hasQueuedThreads);
        Response refused = SHOP.get("/work/stage");
        Work.GATE.release();
        assertThat(refused.status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        assertThat(refused.header("Retry-After")).isPresent();
        assertThat(first.get().body().text()).isEqualTo("done");
    }

    @Test
    void aStageIsAwaitedUnderItsLimitAndInItsScope() throws Exception {
        var call = SHOP.client().sendAsync(as("ann", "/work/stage"));
        var stage = Work.STAGES.take();
        assertThat(SHOP.get("/work/limited").status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        stage.complete(new Basics.Item("late", 1));
        assertThat(call.get().body().text()).isEqualTo("{\"count\":1,\"name\":\"late\"}");
        assertThat(call.get().header("X-Notes")).hasValue("[ann]");
        soon().until(() -> Running.limit("till", 1).running() == 0);

        var failing = SHOP.client().sendAsync(Request.get("/work/stage"));
        Work.STAGES.take().completeExceptionally(new Basics.Missing());
        assertThat(failing.get().status()).isEqualTo(Status.GONE);
        soon().until(() -> Running.limit("till", 1).running() == 0);
    }

    @Test
    void aRequestWhoseClientLeavesCancelsItsStageAndFreesItsPermit() throws Exception {
        var call = SHOP.client().sendAsync(as("leaver", "/work/stage"));
        var stage = Work.STAGES.take();
        call.cancel(true);
        soon().until(() -> Visit.ENDED.contains(List.of("leaver")));
        soon().until(stage::isCancelled);
        soon().until(() -> Running.limit("till", 1).running() == 0);
    }

    @Test
    void aSuspendedReplyThatAnotherRequestResumesKeepsTheScopesApart() throws Exception {
        var waiting = SHOP.client().sendAsync(as("ann", "/work/suspended"));
        assertThat(send(as("bob", "/work/resume")).body().text()).isEqualTo("[bob]");
        assertThat(waiting.get().body().text()).isEqualTo("resumed");
        assertThat(waiting.get().header("X-Notes")).hasValue("[ann]");
    }

    @Test
    void aStageThatAnotherRequestWaitsForIsNotCancelled() throws Exception {
        var stayer = SHOP.client().sendAsync(Request.get("/work/shared"));
        var leaver = SHOP.client().sendAsync(as("sharer", "/work/shared"));
        soon().until(() -> Work.SHARED.getNumberOfDependents() == 2);
        leaver.cancel(true);
        soon().until(() -> Visit.ENDED.contains(List.of("sharer")));
        Work.SHARED.complete("kept");
        assertThat(stayer.get().body().text()).isEqualTo("kept");
    }

    @Test
    void aUniIsAwaitedUnderItsLimitAndCancelledWhenItsClientLeaves() throws Exception {
        String item = "{\"count\":1,\"name\":\"uni\"}";
        assertThat(SHOP.text("/work/uni/item")).isEqualTo(item);
        Response accepted = SHOP.get("/work/uni/response");
        assertThat(accepted.status()).isEqualTo(Status.ACCEPTED);
        assertThat(accepted.body().text()).isEqualTo(item);
        assertThat(SHOP.get("/work/uni/empty").status()).isEqualTo(Status.NO_CONTENT);
        assertThat(SHOP.get("/work/uni/nested").status()).isEqualTo(Status.INTERNAL_SERVER_ERROR);
        soon().until(() -> Running.limit("unis", 1).running() == 0);

        var call = SHOP.client().sendAsync(Request.get("/work/uni/never"));
        soon().until(() -> Running.limit("unis", 1).running() == 1);
        call.cancel(true);
        soon().until(Work.CANCELLED::tryAcquire);
        soon().until(() -> Running.limit("unis", 1).running() == 0);
    }

    @Test
    void aSuspendedReplyLearnsThatItsClientHasLeft() throws Exception {
        int faults = SHOP.faults().size();
        List<String> told = new CopyOnWriteArrayList<>();
        var call = SHOP.client().sendAsync(as("poller", "/work/suspended"));
        var response = Work.SUSPENDED.take();
        response.register((ConnectionCallback) _ -> told.add("disconnect"));
        response.register((CompletionCallback) _ -> told.add("complete"));
        call.cancel(true);
        soon().until(() -> Visit.ENDED.contains(List.of("poller")));
        assertThat(told).containsExactly("disconnect", "complete");
        assertThat(response.isDone()).isTrue();
        assertThat(loggedSince(faults)).noneMatch(fault -> fault.toString().contains("Gone"));
    }

    @Test
    void aSuspendedReplyTimesOut() throws IOException {
        assertThat(SHOP.get("/work/suspended?millis=20").status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
    }

    @Test
    void aPublisherIsAskedForMoreBeforeItsDemandRunsOut() throws IOException {
        assertThat(SHOP.text("/streams/demands")).isEqualTo("[" + "16,".repeat(16) + "8,8]");
    }

    @Test
    void aPublisherIsFramedByItsMediaType() throws IOException {
        String one = "{\"count\":0,\"name\":\"a\"}";
        String two = "{\"count\":1,\"name\":\"a\"}";
        assertThat(accepting("application/json", "/streams/items?count=2")).isEqualTo("[" + one + "," + two + "]");
        assertThat(accepting("application/json", "/streams/items?count=0")).isEqualTo("[]");
        assertThat(accepting("application/x-ndjson", "/streams/items?count=2")).isEqualTo(one + "\n" + two + "\n");
        assertThat(accepting("application/x-ndjson", "/streams/items?count=100").lines())
                .hasSize(100);
        assertThat(accepting("text/event-stream", "/streams/items?count=2"))
                .isEqualTo("data: " + one + "\n\ndata: " + two + "\n\n");
        assertThat(accepting("text/plain", "/streams/words")).isEqualTo("a\"b");
        assertThat(accepting("application/json", "/streams/words")).isEqualTo("[\"a\\\"\",\"b\"]");
    }

    @Test
    void aSilentPublisherSendsItsHeadAndIsCancelledWhenItsClientLeaves() throws Exception {
        try (Response response = SHOP.client().open(Request.get("/streams/silent"))) {
            assertThat(response.status()).isEqualTo(Status.OK);
            assertThat(SHOP.application().server().streams().running()).isPositive();
        }
        Streams.CANCELLED.acquire();
    }

    @Test
    void eventsLeaveOneByOneFromAnyThread() throws Exception {
        try (EventSource events = SHOP.client().events(Request.get("/streams/events"))) {
            assertThat(events.next().data()).isEqualTo("one");
            try (SseEventSink sink = Streams.SINKS.take()) {
                var _ = sink.send(new OutboundEvent.Builder().data("two").build());
                assertThat(events.next().data()).isEqualTo("two");
            }
            assertThat(events.next()).isNull();
        }
    }

    @Test
    void aMethodThatSendsWithoutEndStopsQuietlyForHeadAndWhenItsClientLeaves() throws Exception {
        int faults = SHOP.faults().size();
        assertThat(send(Request.head("/streams/endless")).status()).isEqualTo(Status.OK);
        Streams.ENDED.acquire();
        try (EventSource events = SHOP.client().events(Request.get("/streams/endless"))) {
            assertThat(events.next().data()).isEqualTo("tick");
        }
        Streams.ENDED.acquire();
        soon().until(() -> SHOP.application().server().streams().running() == 0);
        assertThat(SHOP.faults().stream().skip(faults))
                .noneMatch(fault -> String.valueOf(fault.getMessage()).contains("closed"));
    }

    @Test
    void aFailureAfterAnEventCutsTheStreamShort() throws Exception {
        assertThatThrownBy(() -> SHOP.get("/streams/endless?fail=true")).isInstanceOf(ClientException.class);
        Streams.ENDED.acquire();
    }

    @Test
    void aSinkClosesWhenItsClientLeaves() throws Exception {
        SseEventSink sink;
        try (EventSource _ = SHOP.client().events(Request.get("/streams/events"))) {
            sink = Streams.SINKS.take();
        }
        soon().until(sink::isClosed);
    }

    @Test
    void aHealthCheckShowsInBothFormsAndItsFailureTellsNothing() throws IOException {
        assertThat(SHOP.text("/health/ready")).contains("\"stock\"", "\"shelves\": 3");
        assertThat(SHOP.text("/observe/health")).contains("\"application-ready\":\"UP\"");
        Stock.BROKEN.set(true);
        try {
            for (String target : List.of("/health", "/health/ready", "/observe/health/ready")) {
                assertThat(SHOP.get(target).status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
                assertThat(SHOP.get(target).body().text()).doesNotContain("secret");
            }
            for (String target : List.of("/health/live", "/health/started", "/observe/health/live")) {
                assertThat(SHOP.text(target)).contains("UP");
            }
        } finally {
            Stock.BROKEN.set(false);
        }
    }

    @Test
    void metersAndSpansNameThePathTemplate() throws IOException {
        SHOP.text("/basics/items/5");
        SHOP.text("/basics/shelf/5");
        SHOP.text("/basics/uri/a/b");
        assertThat(SHOP.get("/observe/metrics").status()).isEqualTo(Status.UNAUTHORIZED);
        Request scrape = Request.get("/observe/metrics").withHeader("Authorization", "Bearer open-sesame");
        soon().untilAsserted(() -> {
            assertThat(send(scrape).body().text())
                    .contains(
                            "route=\"/basics/items/{id}\"",
                            "route=\"/basics/shelf/*\"",
                            "route=\"/basics/uri/{rest...}\"")
                    .contains("limit=\"till\"");
            assertThat(SPANS.getFinishedSpanItems())
                    .extracting(SpanData::getName)
                    .contains("GET /basics/items/{id}");
        });
    }

    @Test
    void aSecondApplicationIsRefused() throws IOException {
        assertThatThrownBy(() -> MicroProfile.builder().start()).hasMessageContaining("already");
        assertThat(SHOP.get("/basics").status()).isEqualTo(Status.OK);
    }

    @Test
    void openApiDescribesTheResources() throws IOException {
        assertThat(SHOP.text("/openapi")).contains("openapi: 3.", "/basics/items/{id}:", "Item:");
        assertThat(accepting("application/json", "/openapi")).startsWith("{").contains("\"/basics/items/{id}\"");
    }
}
