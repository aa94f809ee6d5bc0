package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.websocket.WebSocket;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Virtual threads, with Actuator on the main port. */
class LimitsOnOnePortTest {
    @AutoClose
    private static final LimitedShop SHOP = new LimitedShop(
            "server.servlet.context-path=/shop",
            "treadle.server.max-requests=3",
            "treadle.server.max-queued-requests=0",
            "treadle.limits.paths.actuator.patterns=/actuator/**",
            "treadle.limits.paths.actuator.concurrency=1",
            "treadle.limits.paths.actuator.queue=0",
            "management.endpoint.health.show-components=always",
            "management.endpoint.health.group.all.include=*",
            "management.endpoint.health.group.all.additional-path=server:/fine");

    @AfterEach
    void release() throws Exception {
        SHOP.release();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/shop/query", "/shop/transaction"})
    void aRefusedConnectionIsA503(String path) throws Exception {
        SHOP.hold("/shop/transaction/hold");
        Response refusal = SHOP.get(path);
        assertThat(refusal.status().code()).isEqualTo(503);
        assertThat(refusal.header("Retry-After")).contains("1");
        SHOP.release();
        assertThat(SHOP.get(path).body().text()).isEqualTo("1");
    }

    private static void fillEveryBound() throws InterruptedException {
        SHOP.hold("/shop/transaction/hold");
        SHOP.hold("/shop/hold");
        SHOP.hold("/shop/actuator/hold");
    }

    @Test
    void healthAnswersWhenEveryBoundIsFull() throws Exception {
        fillEveryBound();
        assertThat(SHOP.get("/shop/actuator/health").body().text()).contains("\"db\":{\"status\":\"UP\"}");
        for (String path : List.of("/actuator/health/db", "/actuator/health/liveness", "/fine")) {
            assertThat(SHOP.statusOf("GET", "/shop" + path)).as(path).isEqualTo(200);
        }
    }

    @Test
    void nothingButHealthSkipsABound() throws Exception {
        fillEveryBound();
        for (String path : List.of(
                "/livez",
                "/readyz",
                "/fine/page",
                "/actuator/healthy",
                "/actuator",
                "/actuator/health/../../query",
                "/actuator/health/..;/query",
                "/actuator/health;a",
                "/page/../actuator/health")) {
            assertThat(SHOP.statusOf("GET", "/shop" + path)).as(path).isEqualTo(503);
        }
        assertThat(SHOP.statusOf("POST", "/shop/actuator/health")).isEqualTo(503);
        assertThat(SHOP.send(Request.get("/shop/actuator/health").withBody(Body.of("large")))
                        .status()
                        .code())
                .isEqualTo(503);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/shop/reports/a",
                "/shop/reports",
                "/shop/%72eports/a",
                "/shop/reports;v=1/a",
                "/shop//reports/a",
                "/%73hop;v/reports/a",
                "/shop/a/../reports/a",
                "/shop/reports/../a",
                "/shop/a//../reports/a",
                "/shop/export/",
                "/shop/export?a"
            })
    void noSpellingOfAPathDodgesItsLimit(String target) throws Exception {
        SHOP.hold("/shop/reports/hold");
        assertThat(SHOP.statusOf("GET", target)).isEqualTo(503);
    }

    @Test
    void anAsynchronousRequestHoldsItsPermitToTheEnd() throws Exception {
        SHOP.hold("/shop/reports/later");
        assertThat(SHOP.get("/shop/reports/a").header("Retry-After")).contains("1");
        assertThat(SHOP.get("/shop/reportsman").body().text()).isEqualTo("page");
        SHOP.release();
        assertThat(SHOP.get("/shop/reports/a").body().text()).isEqualTo("page");
    }

    @Test
    void aWebSocketHoldsAPermitOnlyForItsHandshake() throws Exception {
        try (WebSocket socket = SHOP.webSocket("/shop/reports/socket")) {
            socket.send("hello");
            assertThat(socket.receive()).isNotNull();
            assertThat(SHOP.get("/shop/reports/a").body().text()).isEqualTo("page");
        }
    }

    @Test
    void metersShowTheLimitsAndThePool() throws Exception {
        MeterRegistry meters = SHOP.context.getBean(MeterRegistry.class);
        SHOP.hold("/shop/transaction/hold");
        assertThat(meters.get("hikaricp.connections.active").gauge().value()).isEqualTo(1);
        assertThat(meters.get("jdbc.connections.max").gauge().value()).isEqualTo(2);
        assertThat(meters.get("treadle.server.connections").gauge().value()).isPositive();
        assertThat(meters.get("treadle.sessions").gauge().value()).isZero();
        LimitedShop.until(() -> meters.find("treadle.limit.running").tag("limit", "dataSource").gauges().stream()
                .anyMatch(gauge -> gauge.value() == 1));
    }

    @Test
    void theRequestsInFlightAreNotExposedByDefault() throws Exception {
        assertThat(SHOP.context.getBeansOfType(InFlightEndpoint.class)).isEmpty();
        assertThat(SHOP.get("/shop/actuator/inflight").body().text()).isEqualTo("page");
    }
}
