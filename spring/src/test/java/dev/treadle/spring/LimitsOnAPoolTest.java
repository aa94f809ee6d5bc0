package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Request;
import dev.treadle.http.Response;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A platform pool of two threads, with Actuator on a port of its own. */
class LimitsOnAPoolTest {
    @AutoClose
    private static final LimitedShop SHOP = new LimitedShop(
            "spring.threads.virtual.enabled=false",
            "server.tomcat.threads.max=2",
            "treadle.server.max-requests=4",
            "treadle.server.max-queued-requests=0",
            "treadle.limits.paths.reports.queue=2",
            "treadle.limits.paths.reports.max-wait=1m",
            "management.server.port=0",
            "management.server.address=127.0.0.1",
            "management.server.base-path=/ops",
            "management.endpoints.web.exposure.include=health,inflight",
            "management.endpoint.health.probes.add-additional-paths=true");

    private static Response actuator(String endpoint) throws IOException {
        return SHOP.get("http://127.0.0.1:" + SHOP.context.getEnvironment().getProperty("local.management.port")
                + "/ops/actuator/" + endpoint);
    }

    @AfterEach
    void release() throws Exception {
        SHOP.release();
    }

    @Test
    void aWaitForAPathLimitTakesNoThread() throws Exception {
        SHOP.hold("/reports/hold");
        List<Future<Response>> queued = List.of(SHOP.start("/reports/a"), SHOP.start("/reports/b"));
        LimitedShop.until(() -> SHOP.server().requests().running() == 3);
        assertThat(SHOP.get("/other").body().text()).isEqualTo("page");
        SHOP.release();
        for (Future<Response> reply : queued) {
            assertThat(reply.get().body().text()).isEqualTo("page");
        }
    }

    @Test
    void theManagementPortAnswersWhenTheMainOneIsFull() throws Exception {
        SHOP.hold("/transaction/hold");
        SHOP.hold("/reports/hold");
        List<Future<Response>> _ = List.of(SHOP.start("/reports/a"), SHOP.start("/reports/b"));
        LimitedShop.until(() -> SHOP.server().requests().running() == 4);
        assertThat(actuator("health").body().text()).contains("\"status\":\"UP\"");
        LimitedShop.until(() -> actuator("inflight").body().text().contains("\"waitingFor\":\"limit 'reports'\""));
        assertThat(actuator("inflight").body().text()).contains("Routes.hold");
        assertThat(SHOP.statusOf("GET", "/actuator/health"))
                .as("which is the application's on this port")
                .isEqualTo(503);
        assertThat(SHOP.statusOf("GET", "/ops/actuator/health")).isEqualTo(503);
    }

    @Test
    void theBoundOnRequestsThatMetersShowIsTheMainServers() {
        var bound = SHOP.context
                .getBean(MeterRegistry.class)
                .find("treadle.limit.concurrency")
                .tag("limit", "requests");
        LimitedShop.until(() -> bound.gauges().stream().anyMatch(gauge -> gauge.value() == 4));
    }

    @Test
    void aProbeOnTheMainPortSkipsItsBound() throws Exception {
        SHOP.hold("/reports/hold");
        SHOP.server().requests().resize(1);
        try {
            assertThat(SHOP.statusOf("GET", "/other")).isEqualTo(503);
            assertThat(SHOP.get("/livez").body().text()).isEqualTo("{\"status\":\"UP\"}");
        } finally {
            SHOP.server().requests().resize(4);
        }
    }

    @Test
    void childrenGetTheContextButNoTransactionAndPoolThreadsKeepNothing() throws Exception {
        for (String user : List.of("ann", "bob", "cy")) {
            assertThat(SHOP.send(Request.get("/scope?user=" + user).withHeader("Accept-Language", "fr"))
                            .body()
                            .text())
                    .isEqualTo("null null [U, U, U, fr, true, false, 0] U".replace("U", user));
        }
    }
}
