package example.demo;

import static dev.treadle.json.Json.JSON;

import dev.treadle.client.Client;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.observe.Observe;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.web.StaticFiles;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Serves a tour of Treadle on the port in {@code PORT}, or 8080. */
public final class Demo implements AutoCloseable {
    private static final Pattern LOOPBACK = Pattern.compile("(localhost|127\\.0\\.0\\.1)(:\\d+)?");

    private final Observe observe = Observe.builder().build();
    private final Warehouse warehouse;

    /** Calls this very server, and so exists only once that has a port. */
    private volatile @Nullable Client self;

    Demo(Warehouse warehouse) {
        this.warehouse = warehouse;
        // Jackson is slow to load, and the page's first requests would all hold their carriers until it had.
        JSON.mapper().writeValueAsString(new Chat.Line("", ""));
    }

    Router routes() {
        Filter guard = Demo::onlyFromHere;
        Load load = new Load(request -> self().send(request));
        return Router.builder()
                .get("/*", StaticFiles.classPath("page"))
                .mount(Basics.routes())
                .get("/chat", new Chat())
                .get("/stock", warehouse::stock)
                .get("/feed", warehouse::feed)
                .mount(Rpc.services())
                .get("/grpc", _ -> Rpc.check(self()))
                .post("/load", guard.around(load))
                .mount(observe.routes(guard))
                .build();
    }

    ServerBuilder configure(ServerBuilder server) {
        return observe.watch(server)
                .onStart(started ->
                        self = Client.builder().baseUri(started.uri()).build())
                .exitDelay(Duration.ZERO) // There is no load balancer to warn, so Ctrl-C can be quick.
                .stopGrace(Duration.ofSeconds(1));
    }

    private Client self() {
        return Objects.requireNonNull(self, "the server has not started");
    }

    /** The server is on loopback, but another site's page could still reach it through the user's browser. */
    private static Response onlyFromHere(Request request, Handler next) throws Exception {
        String host = request.header("Host").orElse("localhost");
        boolean ownPage =
                request.header("Origin").map(("http://" + host)::equals).orElse(true);
        return ownPage && LOOPBACK.matcher(host).matches()
                ? next.handle(request)
                : Response.problem(Status.FORBIDDEN, "this is only for the demo's own page, at localhost or 127.0.0.1");
    }

    @Override
    public void close() {
        if (self != null) {
            self.close();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        String port = System.getenv().getOrDefault("PORT", "").strip();
        if (port.isEmpty()) {
            port = "8080";
        }
        if (!port.matches("[0-9]{1,5}")) {
            exit("PORT is '" + port + "', which is not a port number");
        }
        try (Demo demo = new Demo(new Warehouse(10, 200, Duration.ofMillis(200)));
                Server server = demo.configure(Server.builder())
                        .port(Integer.parseInt(port))
                        .handler(demo.routes())
                        .start()) {
            System.out.println("Treadle's demo is at " + server.uri() + "/");
            server.await();
        } catch (IOException | IllegalArgumentException e) {
            exit(e.getMessage() + ". Set PORT to use another port");
        }
    }

    private static void exit(String problem) {
        System.err.println("The demo cannot start: " + problem + ".");
        System.exit(1);
    }
}
