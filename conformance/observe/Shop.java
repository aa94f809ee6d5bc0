import dev.treadle.client.Client;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.observe.Observe;
import dev.treadle.server.Listener;
import dev.treadle.server.Server;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.stream.Collectors;

/**
 * A server whose requests wait in every way that the live page tells apart, each for as many milliseconds as its query
 * says. It prints its ports: the main one, one without a router, and the one for {@code /observe}.
 */
public final class Shop {
    static final Limit ORDERS =
            Limit.builder("orders-db").concurrency(20).queue(3000).maxWait(Duration.ofMinutes(1)).build();
    static final Limit HOSTILE = Limit.builder("<img src=x onerror=alert(1)>\"</script>")
            .concurrency(1)
            .queue(5)
            .maxWait(Duration.ofMinutes(1))
            .build();
    static volatile boolean databaseUp = true;

    public static void main(String[] args) throws Exception {
        Observe observe = Observe.builder().info("shop", "2.4.1").readiness("database", () -> databaseUp).build();
        Server payments = Server.builder().port(0).handler(Shop::poll).start();
        Client client = Client.builder().baseUri("http://127.0.0.1:" + payments.port()).build();
        Router app = Router.builder()
                .get("/", _ -> Response.text("home"))
                .get("/orders/{id}", request -> query(ORDERS, request))
                .get("/customers/{id}/orders", request -> query(ORDERS, request))
                .get("/checkout", request -> pay(client, request))
                .get("/notifications", Shop::poll)
                .get("/report", Shop::render)
                .get("/rates", _ -> Response.text(Rates.TABLE))
                .get("/database/{state}", request -> {
                    databaseUp = request.pathParam("state").equals("up");
                    return Response.text("done");
                })
                .mount("/admin", observe.routes((request, next) -> next.handle(request)))
                .build();
        Handler unrouted = request -> query(HOSTILE, request);
        try (Server server = observe.watch(Server.builder())
                .port(0)
                .listener(Listener.tcp("127.0.0.1", 0).withHandler(unrouted))
                .listener(observe.listener(0))
                .reportPins(Duration.ofMillis(20))
                .handler(app)
                .start()) {
            System.out.println(server.addresses().stream()
                    .map(address -> " " + ((InetSocketAddress) address).getPort())
                    .collect(Collectors.joining("", "ready", "")));
            server.await();
        }
    }

    static long millis(Request request) {
        return Long.parseLong(request.queryParam("ms").orElseThrow());
    }

    static Response query(Limit limit, Request request) throws Exception {
        try (var _ = limit.acquire()) {
            Thread.sleep(millis(request));
            return Response.text("rows");
        }
    }

    static Response pay(Client client, Request request) throws Exception {
        return Response.text(client.send(Request.get("/charge?ms=" + millis(request))).body().text());
    }

    static Response poll(Request request) throws InterruptedException {
        Thread.sleep(millis(request));
        return Response.text("nothing new");
    }

    static Response render(Request request) {
        long end = System.nanoTime() + millis(request) * 1_000_000;
        long pixels = 0;
        while (System.nanoTime() - end < 0) {
            pixels++;
        }
        return Response.text(pixels + " pixels");
    }

    /** A static initialiser pins its thread. */
    static final class Rates {
        static final String TABLE = load();

        static String load() {
            try {
                Thread.sleep(300);
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            return "rates";
        }
    }
}
