package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.web.Auth;
import dev.treadle.web.Cors;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CorsTest {
    private static final String APP = "https://app.example";
    private static final String FROM_APP = "Origin: " + APP;
    private static final String FROM_OTHER = "Origin: https://other.example";
    private static final String ALLOW = "Access-Control-Allow-Origin";
    private static final String CREDENTIALS = "Access-Control-Allow-Credentials";
    private static final String ASKS = "Access-Control-Request-Method: ";
    private static final Cors CORS =
            Cors.builder().origins(APP, "https://admin.example").build();
    private static final Handler OK = _ -> Response.text("ok");

    @RegisterExtension
    final Servers servers = new Servers();

    private Wire connect(Handler handler) throws IOException {
        return servers.connect(Server.builder().port(0).handler(handler));
    }

    private static List<String> vary(Wire.Reply reply) {
        return reply.headers().getOrDefault("Vary", List.of()).stream()
                .flatMap(field -> Arrays.stream(field.split(", ")))
                .toList();
    }

    /** The listed origin may read the reply, and another may not. */
    private static void assertShared(Wire wire, String request, int status) throws IOException {
        for (String origin : List.of(FROM_APP, FROM_OTHER)) {
            Wire.Reply reply = wire.request(request, origin).read();
            assertThat(reply.status()).as(request).isEqualTo(status);
            assertThat(reply.header(ALLOW)).as(request).isEqualTo(origin.equals(FROM_APP) ? APP : null);
            assertThat(vary(reply)).as(request).containsExactly("Origin");
        }
    }

    @Test
    void withoutTheFilterNothingIsShared() throws Exception {
        Wire wire = servers.connect(Servers.plain());
        assertThat(wire.get("/hello", FROM_APP).header(ALLOW)).isNull();
        assertThat(wire.request("OPTIONS /hello", FROM_APP, ASKS + "PUT").read().header(ALLOW))
                .isNull();
    }

    @Test
    void everyReplyVariesByOriginBesideWhatItVariedByAlready() throws Exception {
        Wire wire = connect(CORS.around(_ -> Response.text("").varyingBy("Accept-Encoding")));
        for (String origin : List.of(APP, "https://admin.example")) {
            Wire.Reply reply = wire.get("/", "Origin: " + origin);
            assertThat(reply.header(ALLOW)).isEqualTo(origin);
            assertThat(reply.header(CREDENTIALS)).isNull();
            assertThat(vary(reply)).containsExactly("Accept-Encoding", "Origin");
        }
        assertThat(vary(wire.get("/"))).containsExactly("Accept-Encoding", "Origin");
        assertThat(vary(wire.request("OPTIONS /", FROM_APP, ASKS + "PUT").read()))
                .containsExactly("Origin", "Access-Control-Request-Method", "Access-Control-Request-Headers");
    }

    @Test
    void errorRepliesCarryTheHeaders() throws Exception {
        Body.Writer failing = _ -> {
            throw new IOException("no rows");
        };
        Wire wire = connect(Router.builder()
                .filter(CORS)
                .get("/boom", _ -> {
                    throw new IllegalStateException();
                })
                .get("/stream", _ -> Response.ok(Body.streaming(failing)))
                .get("/deferred", _ -> Response.deferred(_ -> failing.writeTo(null)))
                .get(
                        "/started",
                        _ -> Response.deferred(exchange -> failing.writeTo(exchange.start(Status.OK, Headers.EMPTY))))
                .build());
        assertShared(wire, "GET /nowhere", 404);
        assertShared(wire, "DELETE /boom", 405);
        for (String path : List.of("/boom", "/stream", "/deferred", "/started")) {
            assertShared(wire, "GET " + path, 500);
            servers.log.awaitError();
            servers.log.awaitError();
        }
    }

    @Test
    void deferredRepliesCarryTheHeadersOnce() throws Exception {
        Wire wire = connect(Router.builder()
                .filter(CORS)
                .get(
                        "/whole",
                        _ -> Response.deferred(
                                exchange -> exchange.send(Response.text("").withHeader(ALLOW, "*"))))
                .get(
                        "/pushed",
                        _ -> Response.deferred(exchange -> exchange.start(Status.OK, Headers.of(ALLOW, "*"))
                                .write('x')))
                .build());
        assertShared(wire, "GET /whole", 200);
        assertShared(wire, "GET /pushed", 200);
    }

    @Test
    void aGrantThatAReplyHadAlreadyDoesNotCount() throws Exception {
        Wire wire = connect(
                CORS.around(_ -> Response.text("").withHeader(ALLOW, "*").withHeader(CREDENTIALS, "true")));
        assertShared(wire, "GET /", 200);
        assertThat(wire.get("/", FROM_APP).header(CREDENTIALS)).isNull();
    }

    private static Handler placed(String place, Handler handler) {
        Router.Builder routes = Router.builder();
        return switch (place) {
            case "router" -> routes.filter(CORS).get("/api/x", handler).build();
            case "group" ->
                routes.group("/api", api -> api.filter(CORS).get("/x", handler)).build();
            case "route" -> routes.get("/api/x", CORS.around(handler)).build();
            default -> CORS.around(routes.get("/api/x", handler).build());
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"router", "group", "route", "around"})
    void aRefusalForOverloadCarriesTheHeaders(String place) throws Exception {
        Server server = servers.start(
                Server.builder().port(0).maxRequests(1).maxQueuedRequests(0).handler(placed(place, OK)));
        Wire wire = servers.connect(server);
        try (var _ = server.requests().acquire()) {
            assertShared(wire, "GET /api/x", 503);
        }
        assertShared(wire, "GET /api/x", 200);
        assertThat(wire.request("OPTIONS /api/x", FROM_APP, ASKS + "GET").read().header(ALLOW))
                .isEqualTo(APP);
    }

    @ParameterizedTest
    @ValueSource(strings = {"router", "group", "route", "around"})
    void theAnswerForAStuckHandlerCarriesTheHeaders(String place) throws Exception {
        CountDownLatch release = new CountDownLatch(1);
        Handler stuck = _ -> {
            pass(release);
            return Response.text("late");
        };
        Wire.Reply reply = servers.connect(
                        Server.builder().port(0).deadline(Duration.ofMillis(20)).handler(placed(place, stuck)))
                .get("/api/x", FROM_APP);
        release.countDown();
        assertThat(reply.status()).isEqualTo(504);
        assertThat(reply.header(ALLOW)).isEqualTo(APP);
    }

    @ParameterizedTest
    @ValueSource(strings = {"router", "group", "route", "around"})
    void aRoutesOwnRewriteDoesNotUndoThem(String place) throws Exception {
        Handler rewriting =
                RouteOptions.rewriteReplies(_ -> Response.of(Status.ACCEPTED)).around(OK);
        Server server = servers.start(
                Server.builder().port(0).maxRequests(1).maxQueuedRequests(0).handler(placed(place, rewriting)));
        Wire wire = servers.connect(server);
        try (var _ = server.requests().acquire()) {
            assertShared(wire, "GET /api/x", 202);
        }
        assertShared(wire, "GET /api/x", 202);
    }

    @ParameterizedTest
    @ValueSource(strings = {"router", "group", "around"})
    void aMethodWithNoRouteIsSharedWhetherAdmittedOrNot(String place) throws Exception {
        Server server = servers.start(
                Server.builder().port(0).maxRequests(1).maxQueuedRequests(0).handler(placed(place, OK)));
        Wire wire = servers.connect(server);
        try (var _ = server.requests().acquire()) {
            assertShared(wire, "DELETE /api/x", 503);
        }
        assertShared(wire, "DELETE /api/x", 405);
    }

    @Test
    void aGroupSharesNothingOutsideItself() throws Exception {
        Server server = servers.start(Server.builder()
                .port(0)
                .maxRequests(1)
                .maxQueuedRequests(0)
                .handler(Router.builder()
                        .group("/api", api -> api.filter(CORS).get("/x", OK))
                        .get("/private", OK)
                        .build()));
        Wire wire = servers.connect(server);
        assertThat(wire.get("/private", FROM_APP).header(ALLOW)).isNull();
        assertThat(wire.request("OPTIONS /private", FROM_APP, ASKS + "GET")
                        .read()
                        .header(ALLOW))
                .isNull();
        eventually().until(() -> server.requests().running() == 0);
        try (var _ = server.requests().acquire()) {
            assertThat(wire.get("/private", FROM_APP).header(ALLOW)).isNull();
        }
    }

    @Test
    void aPreflightMeetsTheFiltersOfTheRouteThatItAsksAbout() throws Exception {
        Wire wire = connect(Router.builder()
                .get("/x", CORS.around(OK))
                .put("/x", CORS.around(OK))
                .delete("/x", OK)
                .build());
        assertThat(wire.request("OPTIONS /x", FROM_APP, ASKS + "PUT").read().header(ALLOW))
                .isEqualTo(APP);
        assertThat(wire.request("OPTIONS /x", FROM_APP, ASKS + "DELETE").read().header(ALLOW))
                .isNull();
    }

    @Test
    void aPreflightIsAnsweredAheadOfAuthenticationWhoseRefusalIsShared() throws Exception {
        Cors cors = Cors.builder()
                .origins(APP)
                .methods("GET", "put")
                .headers("X-Tenant")
                .exposedHeaders("ETag", "X-Rows")
                .credentials(true)
                .maxAge(Duration.ofHours(1))
                .build();
        Wire wire = connect(Router.builder()
                .filter(cors)
                .filter(Auth.bearer("api", _ -> Optional.empty()))
                .put("/x", OK)
                .build());
        Wire.Reply preflight = wire.request(
                        "OPTIONS /x", FROM_APP, ASKS + "PUT", "Access-Control-Request-Headers: authorization,x-tenant")
                .read();
        assertThat(preflight.status()).isEqualTo(204);
        assertThat(preflight.header(ALLOW)).isEqualTo(APP);
        assertThat(preflight.header(CREDENTIALS)).isEqualTo("true");
        assertThat(preflight.header("Access-Control-Allow-Methods")).isEqualTo("GET, PUT");
        assertThat(preflight.header("Access-Control-Allow-Headers")).isEqualTo("authorization, x-tenant");
        assertThat(preflight.header("Access-Control-Max-Age")).isEqualTo("3600");

        Wire.Reply refusal = wire.request("PUT /x", FROM_APP).read();
        assertThat(refusal.status()).isEqualTo(401);
        assertThat(refusal.header(CREDENTIALS)).isEqualTo("true");
        assertThat(refusal.header("Access-Control-Expose-Headers")).isEqualTo("ETag, X-Rows");
        assertThat(wire.request("OPTIONS /x", FROM_APP).read().status())
                .as("not a preflight")
                .isEqualTo(401);
    }

    @ParameterizedTest
    @CsvSource({
        "https://other.example, PUT, content-type, origin 'https://other.example'",
        "https://app.example, PURGE, content-type, method 'PURGE'",
        "https://app.example, patch, content-type, method 'patch'",
        "https://app.example, PUT, x-secret, header 'x-secret'"
    })
    void aRefusedPreflightSaysWhyAndGrantsNothing(String origin, String method, String header, String reason)
            throws Exception {
        Wire.Reply reply = connect(CORS.around(OK))
                .request("OPTIONS /", "Origin: " + origin, ASKS + method, "Access-Control-Request-Headers: " + header)
                .read();
        assertThat(reply.status()).isEqualTo(403);
        assertThat(reply.body()).contains(reason);
        assertThat(reply.headers().keySet()).noneMatch(name -> name.startsWith("Access-Control"));
        assertThat(vary(reply)).contains("Origin");
    }

    @ParameterizedTest
    @CsvSource({
        "https://app.example:443, https://app.example, true",
        "HTTP://App.Example:80, http://app.example, true",
        "http://[::1]:3000, http://[::1]:3000, true",
        "https://app.example, http://app.example, false",
        "https://app.example, https://app.example:8443, false",
        "https://app.example, https://app.example.other.test, false",
        "https://app.example, null, false",
        "https://*.app.example, https://a.b.app.example, true",
        "https://*.app.example, https://app.example, false",
        "https://*.app.example, https://notapp.example, false",
        "https://*.app.example, https://a.appxexample, false",
        "https://*.app.example, https://other.test/.app.example, false"
    })
    void anOriginMatchesBySchemeHostAndPort(String listed, String origin, boolean shared) throws Exception {
        Response reply = Cors.builder()
                .origins(listed)
                .build()
                .around(OK)
                .handle(Request.get("/").withHeader("Origin", origin));
        assertThat(reply.header(ALLOW).orElse(null)).isEqualTo(shared ? origin : null);
    }

    @Test
    void aWildcardIsSentAsOneAndNeverGoesWithCredentials() throws Exception {
        assertThat(connect(Cors.builder().origins("*").build().around(OK))
                        .get("/", FROM_OTHER)
                        .header(ALLOW))
                .isEqualTo("*");
        assertThatIllegalStateException()
                .isThrownBy(Cors.builder().credentials(true).origins(APP, "*")::build)
                .withMessageContaining("list the origins");
        assertThatIllegalStateException()
                .isThrownBy(Cors.builder().credentials(true).origins(APP).exposedHeaders("*")::build)
                .withMessageContaining("list the exposedHeaders");
        assertThatIllegalStateException().isThrownBy(Cors.builder()::build);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "app.example",
                "https://app.example/",
                "https://*",
                "https://*.com",
                "https://a*.app.example",
                "https://u@app.example",
                "https://app.example:",
                "https://app.example,b.example",
                "https://bücher.example"
            })
    void anOriginThatCouldNeverMatchOrMatchesTooMuchIsRefused(String origin) {
        assertThatIllegalArgumentException().isThrownBy(() -> Cors.builder().origins(origin));
    }
}
