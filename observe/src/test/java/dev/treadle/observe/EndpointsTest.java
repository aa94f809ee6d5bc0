package dev.treadle.observe;

import static dev.treadle.observe.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Filter;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.observe.Rig.Served;
import dev.treadle.server.Server;
import dev.treadle.web.Auth;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class EndpointsTest {
    private static final List<String> PRIVATE = List.of("", "/", "/live", "/info", "/config", "/metrics", "/requests");
    private static final Filter GUARD = Auth.bearer(
            "observe", token -> token.equals("right") ? Optional.of(new Auth.User("operator")) : Optional.empty());

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void onlyHealthIsOnTheMainPortAndTheListenerIsOnLoopback() throws Exception {
        Observe observe = Observe.builder().build();
        Served served = rig.serve(observe, observe.health());
        for (String path : PRIVATE) {
            assertThat(served.get("/observe" + path).status()).as(path).isEqualTo(Status.NOT_FOUND);
        }
        assertThat(((InetSocketAddress) served.server().addresses().getLast())
                        .getAddress()
                        .getHostAddress())
                .isEqualTo("127.0.0.1");
    }

    @Test
    void aGuardCoversEverythingButHealthOnEitherPort() throws Exception {
        Observe observe = Observe.builder().build();
        Server server = rig.start(
                observe.watch(Server.builder()).listener(observe.listener("127.0.0.1", 0, GUARD)),
                observe.routes(GUARD));
        Client client = rig.client(Client.builder());
        for (SocketAddress address : server.addresses()) {
            String base = "http://127.0.0.1:" + ((InetSocketAddress) address).getPort() + "/observe";
            for (String path : PRIVATE) {
                for (String method : List.of("GET", "HEAD", "POST", "OPTIONS")) {
                    Request request = Request.of(method, base + path).withHeader("Authorization", "Bearer wrong");
                    assertThat(client.send(request).status()).as("%s", request).isEqualTo(Status.UNAUTHORIZED);
                }
            }
            assertThat(client.send(Request.get(base + "/%63onfig")).status()).isEqualTo(Status.UNAUTHORIZED);
            assertThat(client.send(Request.get(base + "/health")).status()).isEqualTo(Status.OK);
            assertThat(client.send(Request.get(base + "/config").withHeader("Authorization", "Bearer right"))
                            .status())
                    .isEqualTo(Status.OK);
        }
    }

    @Test
    void theListenerRefusesANameThatAnySiteCouldPointAtLoopback() throws Exception {
        Observe observe = Observe.builder().build();
        Client side = rig.serve(observe, observe.health()).side();
        for (Version version : List.of(Version.HTTP_1_1, Version.HTTP_2)) {
            Client client = side.withVersion(version);
            for (String host : List.of("site.example", "localhost.site.example:9090", "127.0.0.1.site.example")) {
                for (String path : PRIVATE) {
                    assertThat(client.send(Request.get("/observe" + path).withHeader("Host", host))
                                    .status())
                            .as(host + path)
                            .isEqualTo(Status.FORBIDDEN);
                }
                assertThat(client.send(Request.get("/observe/health").withHeader("Host", host))
                                .status())
                        .isEqualTo(Status.OK);
            }
            for (String host : List.of("localhost", "LOCALHOST:9090", "127.0.0.1:1", "[::1]:9090")) {
                assertThat(client.send(Request.get("/observe/info").withHeader("Host", host))
                                .status())
                        .as(host)
                        .isEqualTo(Status.OK);
            }
        }
    }

    @Test
    void infoHasTheApplicationsFactsAndTheJvms() throws Exception {
        Observe observe = Observe.builder().info("version", "1.2 \"é\"\n").build();
        assertThat(rig.serve(observe, observe.health()).observe("/info").body().text())
                .startsWith("{\"application\":{\"version\":\"1.2 \\u0022\\u00e9\\u0022\\u000a\"},")
                .contains(
                        "\"java\":\"" + Runtime.version() + "\"",
                        "\"pid\":" + ProcessHandle.current().pid() + ",");
    }

    @Test
    void configShowsOnlyTheValuesThatItWasGiven() throws Exception {
        Observe observe = Observe.builder()
                .config(Map.of("treadle.server.port", Optional.of("8080"), "db.password", Optional.empty()))
                .build();
        assertThat(rig.serve(observe, observe.health())
                        .observe("/config")
                        .body()
                        .text())
                .isEqualTo("{\"db.password\":\"(hidden)\",\"treadle.server.port\":\"8080\"}");
        Observe plain = Observe.builder().build();
        assertThat(rig.serve(plain, plain.health()).observe("/config").body().text())
                .isEqualTo("{}");
    }

    @Test
    void requestsSaysWhatEachWaitsForInTextOrJson() throws Exception {
        Limit db = Limit.builder("report-db")
                .concurrency(1)
                .queue(5)
                .maxWait(Duration.ofMinutes(1))
                .build();
        Router app = Router.builder()
                .get("/reports/{id}", request -> db.call(() -> rig.waitAtGate(request)))
                .build();
        Served served = rig.serve(Observe.builder().build(), app);
        for (int i = 0; i < 3; i++) {
            var _ = served.main().sendAsync(Request.get("/reports/" + i + "?token=hunter2"));
        }
        eventually(() -> assertThat(db.waiting()).isEqualTo(2));
        eventually(() -> assertThat(served.observe("/requests").body().text())
                .startsWith("3 requests in flight\n")
                .contains("GET /reports/{id}", "limit 'report-db'", "CountDownLatch.await")
                .doesNotContain("hunter2", "GET /observe"));
        Request ask = Request.get("/observe/requests");
        Response json = served.side().send(ask.withHeader("Accept", "application/json"));
        assertThat(json.header("Content-Type")).hasValue("application/json");
        assertThat(json.header("Vary")).hasValue("Accept");
        assertThat(json.body().text())
                .contains("\"count\":3", "\"route\":\"GET /reports/{id}\"", "\"waitingFor\":\"limit 'report-db'\"");
        assertThat(served.side()
                        .send(ask.withHeader("Accept", "text/html,*/*;q=0.8"))
                        .header("Content-Type")
                        .orElseThrow())
                .startsWith("text/plain");
    }
}
