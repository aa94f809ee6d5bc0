package dev.treadle.observe;

import static dev.treadle.observe.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.Client;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.observe.Rig.Served;
import dev.treadle.server.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HealthTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private static String answer(Response response) throws IOException {
        return response.status().code() + " " + response.body().text().replace("\"", "");
    }

    @Test
    void livenessAndReadinessEachHaveTheirOwnChecks() throws Exception {
        AtomicBoolean db = new AtomicBoolean(true);
        Observe observe = Observe.builder()
                .checkTimeout(Duration.ofSeconds(20))
                .liveness("loop", () -> true)
                .readiness("db", db::get)
                .build();
        Served served = rig.serve(observe, observe.health());
        Response all = served.get("/observe/health");
        assertThat(all.body().text())
                .isEqualTo(
                        "{\"status\":\"UP\",\"checks\":{\"carriers\":\"UP\",\"server\":\"UP\",\"loop\":\"UP\",\"db\":\"UP\"}}");
        assertThat(all.header("Content-Type")).hasValue("application/json");
        assertThat(all.header("Cache-Control")).hasValue("no-store");
        db.set(false);
        assertThat(answer(served.get("/observe/health/live")))
                .isEqualTo("200 {status:UP,checks:{carriers:UP,loop:UP}}");
        assertThat(answer(served.get("/observe/health/ready")))
                .isEqualTo("503 {status:DOWN,checks:{server:UP,db:DOWN}}");
        assertThat(served.observe("/health").status().code()).isEqualTo(503);
        db.set(true);
        assertThat(served.main().send(Request.head("/observe/health/ready")).status())
                .isEqualTo(Status.OK);
    }

    @Test
    void whatACheckThrowsGoesToTheLogOnceAndNeverToTheCaller() throws Exception {
        LogLines log = rig.own(new LogLines());
        Observe observe = Observe.builder()
                .checkTimeout(Duration.ofSeconds(20))
                .readiness("db", () -> {
                    throw new AssertionError("password=hunter2");
                })
                .build();
        Served served = rig.serve(observe, observe.health());
        for (int i = 0; i < 3; i++) {
            assertThat(answer(served.get("/observe/health/ready")))
                    .isEqualTo("503 {status:DOWN,checks:{server:UP,db:DOWN}}");
        }
        assertThat(log.lines)
                .filteredOn(line -> line.contains("health check"))
                .singleElement()
                .asString()
                .contains("WARN", "'db' failed", "hunter2");
    }

    @Test
    void aCheckThatHangsIsDownHoldsOneThreadAndCanRecover() throws Exception {
        AtomicInteger calls = new AtomicInteger();
        Observe observe = Observe.builder()
                .checkTimeout(Duration.ofMillis(200))
                .liveness("stuck", () -> {
                    calls.incrementAndGet();
                    rig.gate.await();
                    return true;
                })
                .build();
        Served served = rig.serve(observe, observe.health());
        // Were each of these to wait for the timeout, the test would run out of time.
        for (int i = 0; i < 400; i++) {
            assertThat(served.observe("/health/live").status().code()).isEqualTo(503);
        }
        eventually(() -> assertThat(calls).hasValue(1));
        rig.gate.countDown();
        eventually(() -> assertThat(served.observe("/health/live").status()).isEqualTo(Status.OK));
    }

    @Test
    void theTimeoutEndsACallThatACheckWaitsFor() throws Exception {
        AtomicBoolean hang = new AtomicBoolean(true);
        Client db = rig.client(
                rig.start(Server.builder(), request -> hang.get() ? rig.waitAtGate(request) : Response.text("")));
        CompletableFuture<Exception> ended = new CompletableFuture<>();
        Observe observe = Observe.builder()
                .checkTimeout(Duration.ofMillis(200))
                .readiness("db", () -> {
                    try {
                        return db.send(Request.get("/")).status().equals(Status.OK);
                    } catch (CancelledException e) {
                        ended.complete(e);
                        throw e;
                    }
                })
                .build();
        Served served = rig.serve(observe, observe.health());
        assertThat(served.get("/observe/health/ready").status().code()).isEqualTo(503);
        assertThat(ended.get()).isInstanceOf(CancelledException.class);
        hang.set(false);
        eventually(
                () -> assertThat(served.get("/observe/health/ready").status()).isEqualTo(Status.OK));
    }

    @Test
    void healthAnswersOnTheMainPortWhileEverythingElseIsRefused() throws Exception {
        Observe observe = Observe.builder().build();
        Router app = Router.builder()
                .mount(observe.health())
                .get("/slow", rig::waitAtGate)
                .build();
        Served served = rig.serve(observe, Server.builder().maxRequests(1).maxQueuedRequests(0), app);
        var _ = served.main().sendAsync(Request.get("/slow"));
        eventually(() -> assertThat(served.server().requests().running()).isOne());
        assertThat(served.get("/slow").status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        assertThat(answer(served.get("/observe/health"))).isEqualTo("200 {status:UP,checks:{carriers:UP,server:UP}}");
    }

    @Test
    void readinessIsDownBeforeAStartAndFromTheFirstMomentOfAStop() throws Exception {
        Observe observe = Observe.builder().build();
        Request ready = Request.get("/observe/health/ready");
        assertThat(answer(observe.health().handle(ready))).isEqualTo("503 {status:DOWN,checks:{server:DOWN}}");
        Served served = rig.serve(observe, observe.health());
        assertThat(observe.health().handle(ready).status()).isEqualTo(Status.OK);
        served.server().shutdown();
        assertThat(answer(observe.health().handle(ready))).isEqualTo("503 {status:DOWN,checks:{server:DOWN}}");
    }

    @Test
    void mistakesInTheSetUpAreNamed() {
        assertThatThrownBy(() -> Observe.builder().liveness("db", () -> true).readiness("db", () -> true))
                .hasMessage("there is a check named 'db' already");
        assertThatThrownBy(() -> Observe.builder().readiness("server", () -> true))
                .hasMessage("there is a check named 'server' already");
        assertThatThrownBy(() -> Observe.builder().checkTimeout(Duration.ZERO)).hasMessageContaining("checkTimeout");
        Observe observe = Observe.builder().build();
        observe.watch(Server.builder());
        assertThatThrownBy(() -> observe.watch(Server.builder())).hasMessageContaining("watches a server already");
    }
}
