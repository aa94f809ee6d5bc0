package example.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class WarehouseTest {
    @Test
    void refusesMoreItemsThanItsQueueHolds() throws Exception {
        Warehouse stuck = new Warehouse(2, 10, Duration.ofHours(1));
        Router routes = Router.builder().get("/stock", stuck::stock).build();

        Response response = routes.handle(Request.get("/stock?" + "item=tea&".repeat(13)));

        assertThat(response.status()).isSameAs(Status.SERVICE_UNAVAILABLE);
        assertThat(response.header("Retry-After")).isPresent();
    }
}
