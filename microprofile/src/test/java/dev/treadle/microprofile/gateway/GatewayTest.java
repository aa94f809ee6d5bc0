package dev.treadle.microprofile.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.microprofile.Running;
import dev.treadle.server.Server;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The REST client, JWT and Fault Tolerance, under an application's path. */
class GatewayTest {
    private static final KeyPair KEYS = keys();
    private static final Server PRICES = prices();

    @RegisterExtension
    static final Running GATEWAY = new Running(() -> Running.onAnyPort()
            .scan(Gateway.class)
            .set("prices/mp-rest/url", PRICES.uri().toString())
            .set("mp.jwt.verify.issuer", "tests")
            .set("mp.jwt.verify.publickey.algorithm", "ES256")
            .set(
                    "mp.jwt.verify.publickey",
                    Base64.getEncoder().encodeToString(KEYS.getPublic().getEncoded())));

    private static KeyPair keys() {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    private static Server prices() {
        Router routes = Router.builder()
                .get(
                        "/prices/none",
                        _ -> Response.of(Status.NOT_FOUND, Body.of("secret")).withHeader("Set-Cookie", "a=b"))
                .get("/prices/{name}", request -> json("{\"cents\":5,\"name\":\"" + request.pathParam("name") + "\"}"))
                .post("/prices", request -> json(request.body().text()))
                .build();
        try {
            return Server.builder().port(0).handler(routes).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Response json(String text) {
        return Response.ok(Body.of(text)).withHeader("Content-Type", "application/json");
    }

    @AfterAll
    static void stopPrices() {
        PRICES.close();
    }

    private static Response admin(KeyPair keys, String group, long lifeSeconds) throws Exception {
        Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
        long now = Instant.now().getEpochSecond();
        String claims = "{\"iss\":\"tests\",\"sub\":\"7\",\"upn\":\"ann\",\"team\":\"blue\",\"groups\":[\"" + group
                + "\"],\"iat\":" + (now - 7200) + ",\"exp\":" + (now + lifeSeconds) + "}";
        String signed = base64.encodeToString("{\"alg\":\"ES256\"}".getBytes(UTF_8)) + "."
                + base64.encodeToString(claims.getBytes(UTF_8));
        Signature signature = Signature.getInstance("SHA256withECDSAinP1363Format");
        signature.initSign(keys.getPrivate());
        signature.update(signed.getBytes(UTF_8));
        return admin(signed + "." + base64.encodeToString(signature.sign()));
    }

    private static Response admin(String token) throws IOException {
        return GATEWAY.client().send(Request.get("/api/admin").withHeader("Authorization", "Bearer " + token));
    }

    @Test
    void aTokenGivesItsRolesAndClaimsToTheRequestAndItsSubtasks() throws Exception {
        assertThat(admin(KEYS, "admin", 3600).body().text()).isEqualTo("[ann] blue");
        assertThat(admin(KEYS, "guest", 3600).status()).isEqualTo(Status.FORBIDDEN);
    }

    @Test
    void aMissingExpiredOrForeignTokenIsA401() throws Exception {
        for (Response response : List.of(
                GATEWAY.get("/api/admin"),
                admin("nonsense"),
                admin(KEYS, "admin", -3600),
                admin(keys(), "admin", 3600))) {
            assertThat(response.status()).isEqualTo(Status.UNAUTHORIZED);
            assertThat(response.header("WWW-Authenticate").orElseThrow()).startsWith("Bearer");
        }
    }

    @Test
    void aRestClientCallsThroughTreadlesClient() throws IOException {
        assertThat(GATEWAY.text("/api/price/tea")).isEqualTo("Price[name=tea, cents=5]");
        assertThat(GATEWAY.text("/api/later/ale")).isEqualTo("Price[name=ale, cents=5]");
        MeterRegistry meters = GATEWAY.application().bean(MeterRegistry.class);
        await().pollInterval(Duration.ofMillis(5))
                .until(() -> meters.find("http.client.requests")
                                .tag("method", "POST")
                                .timer()
                        != null);
    }

    @Test
    void anotherServersRefusalIsNotPassedOn() throws IOException {
        for (String target : List.of("/api/price/none", "/api/later/none")) {
            Response response = GATEWAY.get(target);
            assertThat(response.status()).isEqualTo(Status.BAD_GATEWAY);
            assertThat(response.header("Set-Cookie")).isEmpty();
            assertThat(response.body().text()).doesNotContain("secret");
        }
    }

    @Test
    void resourcesAreOnlyUnderTheApplicationsPath() throws IOException {
        for (String target : List.of("/guarded/async", "/apiguarded/async", "/api", "/api/", "/api/nothing")) {
            assertThat(GATEWAY.get(target).status()).as(target).isEqualTo(Status.NOT_FOUND);
        }
        assertThat(GATEWAY.text("/%61pi/guarded/async")).contains("true");
        assertThat(GATEWAY.text("/health")).isEqualTo("{\"status\":\"UP\",\"checks\":[]}");
        assertThat(GATEWAY.get("/observe/metrics").status()).isEqualTo(Status.NOT_FOUND);
    }

    @Test
    void retriesEndInTheFallbackAndAreCounted() throws IOException {
        assertThat(GATEWAY.text("/api/guarded/retry")).isEqualTo("gave up after 3");
        assertThat(GATEWAY.application()
                        .bean(MeterRegistry.class)
                        .get("ft.retry.retries.total")
                        .counter()
                        .count())
                .isEqualTo(2);
    }

    @Test
    void aTimeoutIsA504AndAnOpenCircuitA503() throws IOException {
        assertThat(GATEWAY.get("/api/guarded/slow").status()).isEqualTo(Status.GATEWAY_TIMEOUT);
        assertThat(GATEWAY.get("/api/guarded/breaker").status()).isEqualTo(Status.INTERNAL_SERVER_ERROR);
        assertThat(GATEWAY.get("/api/guarded/breaker").status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
    }

    @Test
    void aFullBulkheadIsA503() throws Exception {
        var first = GATEWAY.client().sendAsync(Request.get("/api/guarded/bulkhead"));
        await().pollInterval(Duration.ofMillis(5)).until(Guarded.GATE::hasQueuedThreads);
        Response second = GATEWAY.get("/api/guarded/bulkhead");
        Guarded.GATE.release();
        assertThat(second.status()).isEqualTo(Status.SERVICE_UNAVAILABLE);
        assertThat(first.get().body().text()).isEqualTo("done");
    }

    @Test
    void anAsynchronousMethodRunsOnAVirtualThread() throws IOException {
        assertThat(GATEWAY.text("/api/guarded/async")).isEqualTo("treadle-async true");
    }
}
