package dev.treadle.shop;

import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.observe.Observe;
import dev.treadle.server.Server;
import io.opentelemetry.api.OpenTelemetry;
import java.net.InetSocketAddress;
import java.time.Duration;

/** A service for a JVM of its own, outside the module's package. A byte on its input ends a freeze, and the input's end ends it. */
public final class Shop {
    private static volatile boolean thawed;

    private Shop() {}

    public static void main(String[] args) throws Exception {
        try {
            Observe.builder().mdc().build();
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage());
        }
        Observe observe = Observe.builder()
                .tracing(OpenTelemetry.noop())
                .liveness("own", () -> true)
                .checkTimeout(Duration.ofSeconds(20))
                .freezeTimeout(Duration.ofMillis(200))
                .build();
        observe.registry().counter("orders").increment();
        Router app = Router.builder()
                .mount(observe.health())
                .get("/", _ -> Response.text("served"))
                .get("/freeze", _ -> {
                    while (!thawed) {
                        Thread.onSpinWait();
                    }
                    return Response.text("thawed");
                })
                .build();
        Server server = observe.watch(Server.builder())
                .port(0)
                .listener(observe.listener(0))
                .exitDelay(Duration.ofSeconds(60))
                .handler(app)
                .start();
        server.addresses().forEach(address -> System.out.println(((InetSocketAddress) address).getPort()));
        while (System.in.read() >= 0) {
            thawed = true;
        }
        Runtime.getRuntime().halt(0);
    }
}
