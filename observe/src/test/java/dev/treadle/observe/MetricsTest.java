package dev.treadle.observe;

import static dev.treadle.observe.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.concurrent.PinReport;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.observe.Rig.Served;
import dev.treadle.server.Server;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MetricsTest {
    private static final String SERVED = "http_server_requests_seconds_count";
    private static final String CALLED = "http_client_requests_seconds_count";
    private static final Handler OK = _ -> Response.text("ok");

    @RegisterExtension
    final Rig rig = new Rig();

    private final Observe observe = Observe.builder().build();

    @Test
    void requestsAreCountedByRouteMethodAndStatus() throws Exception {
        Served served = rig.serve(
                observe,
                Router.builder()
                        .get("/users/{id}", OK)
                        .post("/users/{id}", _ -> {
                            throw new IllegalStateException();
                        })
                        .build());
        for (int i = 0; i < 3; i++) {
            served.get("/users/" + i);
        }
        served.main().send(Request.post("/users/1", Body.empty()));
        eventually(() -> assertThat(served.scrape().sum(SERVED)).isEqualTo(4));
        Scrape scrape = served.scrape();
        assertThat(scrape.sum(SERVED, "method=GET", "route=/users/{id}", "status=200"))
                .isEqualTo(3);
        assertThat(scrape.sum(SERVED, "method=POST", "route=/users/{id}", "status=500"))
                .isOne();
        assertThat(served.observe("/metrics").header("Content-Type"))
                .hasValue("text/plain; version=0.0.4; charset=utf-8");
    }

    @Test
    void latencyLastsUntilAStreamedBodyEnds() throws Exception {
        Served served = rig.serve(
                observe,
                _ -> Response.ok(Body.streaming(out -> {
                    out.flush();
                    Cancellation.current().sleep(Duration.ofMillis(30));
                })));
        served.get("/");
        eventually(() -> assertThat(served.scrape().sum(SERVED)).isOne());
        Scrape scrape = served.scrape();
        assertThat(scrape.sum("http_server_requests_seconds_sum")).isBetween(0.03, 10.0);
        assertThat(scrape.sum("http_server_requests_seconds_bucket", "le=0.025"))
                .isZero();
        assertThat(scrape.sum("http_server_requests_seconds_bucket", "le=10.0")).isOne();
    }

    @Test
    void nothingThatAPeerSendsBecomesALabel() throws Exception {
        Served served = rig.serve(observe, Router.builder().any("/files/*", OK).build());
        for (int i = 0; i < 30; i++) {
            served.main().send(Request.of("MADE" + i, "/files/" + i).withHeader("Host", "made" + i + ".example"));
            served.get("/made%22%0a" + i + "?made=" + i);
        }
        served.main().send(Request.post("/files/x", Body.empty()).withHeader("Content-Type", "application/grpc"));
        eventually(() -> assertThat(served.scrape().sum(SERVED)).isEqualTo(61));
        Scrape scrape = served.scrape();
        assertThat(scrape.sum(SERVED, "method=_OTHER", "route=/files/*", "status=200"))
                .isEqualTo(30);
        assertThat(scrape.sum(SERVED, "method=GET", "route=none", "status=404")).isEqualTo(30);
        assertThat(scrape.values(SERVED, "grpc_status")).containsExactly("");
        assertThat(scrape.toString()).doesNotContainIgnoringCase("made");
    }

    @Test
    void probesAreLeftOutWhereverTheyAreMountedButAnApplicationsRoutesAreNot() throws Exception {
        Served served = rig.serve(
                observe,
                Router.builder()
                        .mount(observe.health())
                        .mount("/admin", observe.health())
                        .get("/observe/birds", OK)
                        .get("/observe/info", OK)
                        .build());
        for (String path : List.of("/observe/health", "/admin/observe/health", "/observe/birds", "/observe/info")) {
            assertThat(served.get(path).status()).isEqualTo(Status.OK);
        }
        served.observe("/info");
        eventually(() -> assertThat(served.scrape().values(SERVED, "route"))
                .containsExactlyInAnyOrder("/observe/birds", "/observe/info"));
        assertThat(served.scrape().sum(SERVED)).isEqualTo(2);
    }

    @Test
    void aLimitShowsWhoRunsWhoWaitsAndWhoWasRefused() throws Exception {
        Limit db = Limit.builder("orders \"db\"")
                .concurrency(2)
                .queue(3)
                .maxWait(Duration.ofMinutes(1))
                .build();
        Served served = rig.serve(observe, request -> db.call(() -> rig.waitAtGate(request)));
        for (int i = 0; i < 9; i++) {
            var _ = served.main().sendAsync(Request.get("/"));
        }
        eventually(() -> assertThat(served.scrape().sum(SERVED, "status=503")).isEqualTo(4));
        String limit = "limit=orders \\\"db\\\"";
        Scrape scrape = served.scrape();
        assertThat(scrape.sum("treadle_limit_running", limit)).isEqualTo(2);
        assertThat(scrape.sum("treadle_limit_concurrency", limit)).isEqualTo(2);
        assertThat(scrape.sum("treadle_limit_waiting", limit)).isEqualTo(3);
        assertThat(scrape.sum("treadle_limit_refused_total", limit)).isEqualTo(4);
        assertThat(scrape.sum("treadle_limit_running", "limit=requests")).isEqualTo(5);
        rig.gate.countDown();
        eventually(() ->
                assertThat(served.scrape().sum("treadle_limit_running", limit)).isZero());
    }

    @Test
    void refusalsNeverFallWhileALimitOfTheNameIsLeft() throws Exception {
        Served served = rig.serve(observe, OK);
        List<Limit> twins = new ArrayList<>(List.of(refusedOnce(), refusedOnce()));
        assertThat(served.scrape().sum("treadle_limit_refused_total", "limit=twin"))
                .isEqualTo(2);
        awaitCollection(new WeakReference<>(twins.removeLast()));
        assertThat(served.scrape().sum("treadle_limit_refused_total", "limit=twin"))
                .isEqualTo(2);
        awaitCollection(new WeakReference<>(twins.removeLast()));
        eventually(() -> assertThat(served.scrape().values("treadle_limit_running", "limit"))
                .doesNotContain("twin"));
    }

    private static Limit refusedOnce() throws InterruptedException {
        Limit limit = Limit.builder("twin").concurrency(1).queue(0).build();
        try (var _ = limit.acquire()) {
            assertThatThrownBy(limit::acquire).isInstanceOf(LimitExceededException.class);
        }
        return limit;
    }

    private static void awaitCollection(WeakReference<?> reference) {
        eventually(() -> {
            System.gc();
            assertThat(reference.refersTo(null)).isTrue();
        });
    }

    @Test
    void aRequestThatIsRefusedOrAbandonedIsCountedToo() throws Exception {
        Served served = rig.serve(
                observe,
                Server.builder().maxRequests(1).maxQueuedRequests(0),
                Router.builder().get("/slow", Rig::waitForCancellation).build());
        CompletableFuture<Response> first = served.main().sendAsync(Request.get("/slow"));
        eventually(() -> assertThat(served.server().requests().running()).isOne());
        served.get("/slow");
        first.cancel(false);
        eventually(() -> {
            assertThat(served.scrape().sum(SERVED, "route=none", "status=503")).isOne();
            assertThat(served.scrape().sum(SERVED, "route=/slow", "status=none"))
                    .isOne();
        });
    }

    @Test
    void connectionsAndTheSchedulerAreMeasured() throws Exception {
        Served served = rig.serve(observe, OK);
        assertThat(served.scrape().sum("treadle_server_connections")).isOne();
        served.get("/");
        Scrape scrape = served.scrape();
        assertThat(scrape.sum("treadle_server_connections")).isEqualTo(2);
        assertThat(scrape.sum("treadle_scheduler_parallelism"))
                .isEqualTo(Runtime.getRuntime().availableProcessors());
        assertThat(scrape.sum("treadle_pins_total")).isZero();
        assertThat(scrape.sum("jvm_memory_used_bytes")).isPositive();
    }

    /** A virtual thread cannot leave its carrier in a static initialiser. */
    private static final class Pinning {
        static final Response REPLY;

        static {
            try {
                Thread.sleep(30);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            REPLY = Response.text("pinned");
        }
    }

    @Test
    void pinsAreCountedWithTheirTime() throws Exception {
        Served served = rig.serve(observe, Server.builder().reportPins(Duration.ofMillis(20)), _ -> Pinning.REPLY);
        served.get("/");
        eventually(() -> assertThat(served.scrape().sum("treadle_pins_total"))
                .isPositive()
                .isEqualTo((double) served.server().pins().stream()
                        .mapToLong(PinReport.Site::count)
                        .sum()));
        assertThat(served.scrape().sum("treadle_pinned_seconds_total")).isBetween(0.025, 20.0);
    }

    @Test
    void aClientsCallsAndPoolsAreMeasuredOnceHoweverManyViewsAreWatched() throws Exception {
        Server upstream = rig.start(
                Server.builder(),
                Router.builder().get("/", OK).get("/slow", rig::waitAtGate).build());
        Served served = rig.serve(observe, OK);
        Client plain = rig.client(upstream);
        Client client = observe.watch(plain);
        Client patient = observe.watch(plain.withTimeout(Duration.ofMinutes(1)));
        String host = "host=http://127.0.0.1:" + upstream.port();
        CompletableFuture<Response> slow = patient.sendAsync(Request.get("/slow"));
        eventually(() -> assertThat(upstream.requests().running()).isOne());
        client.send(Request.get("/"));
        client.send(Request.get("/missing"));
        Scrape scrape = served.scrape();
        assertThat(scrape.sum("treadle_client_connections", host, "state=active"))
                .isOne();
        assertThat(scrape.sum("treadle_client_connections", host, "state=idle")).isOne();
        assertThat(scrape.sum("treadle_limit_running", "limit=http://127.0.0.1:" + upstream.port()))
                .isOne();
        assertThat(scrape.sum(CALLED, host, "method=GET", "status=200")).isOne();
        assertThat(scrape.sum(CALLED, host, "method=GET", "status=404")).isOne();
        slow.cancel(false);
        eventually(() ->
                assertThat(served.scrape().sum(CALLED, host, "status=none")).isOne());
    }

    @Test
    void hostsBeyondABoundShareOneLabel() throws Exception {
        // The filter answers, so nothing is sent.
        Client client = observe.watch(rig.client(Client.builder().filter((_, _) -> Response.text(""))));
        for (int i = 0; i < 300; i++) {
            client.send(Request.get("http://hook" + i + ".example/"));
        }
        Scrape scrape = rig.serve(observe, OK).scrape();
        assertThat(scrape.values(CALLED, "host")).hasSize(251);
        assertThat(scrape.sum(CALLED, "host=other")).isEqualTo(50);
    }

    @Test
    void aWatchedClientIsKeptOnlyAsLongAsItsViewIs() throws Exception {
        Served served = rig.serve(observe, OK);
        List<Client> view = new ArrayList<>();
        WeakReference<Client> watched =
                watch(Client.builder().baseUri(served.server().uri()).build(), view);
        view.getFirst().send(Request.get("/"));
        awaitCollection(new WeakReference<>(new Object()));
        assertThat(served.scrape().sum("treadle_client_connections")).isOne();
        view.removeFirst().close();
        awaitCollection(watched);
        eventually(() -> assertThat(served.scrape().values("treadle_client_connections", "host"))
                .isEmpty());
    }

    private WeakReference<Client> watch(Client client, List<Client> views) {
        views.add(observe.watch(client));
        return new WeakReference<>(client);
    }

    @Test
    void aSecondRegistryGetsTheSameMetersAndTheApplicationsOwn() throws Exception {
        SimpleMeterRegistry second = new SimpleMeterRegistry();
        Observe both = Observe.builder().registry(second).build();
        Served served = rig.serve(both, Router.builder().get("/users/{id}", OK).build());
        both.registry().counter("orders.placed").increment(7);
        served.get("/users/1");
        eventually(() -> assertThat(second.find("http.server.requests")
                        .tag("route", "/users/{id}")
                        .timers())
                .extracting(Timer::count)
                .containsExactly(1L));
        assertThat(second.get("orders.placed").counter().count()).isEqualTo(7);
        assertThat(second.get("treadle.server.connections").gauge().value()).isOne();
        Limit late = Limit.builder("built-late").concurrency(3).build();
        eventually(() -> assertThat(second.find("treadle.limit.concurrency")
                        .tag("limit", late.name())
                        .gauges())
                .extracting(Gauge::value)
                .containsExactly(3.0));
        assertThat(served.scrape().sum("orders_placed_total")).isEqualTo(7);
        assertThat(served.scrape().sum("http_server_requests_seconds_bucket", "le=10.0"))
                .isOne();
    }
}
