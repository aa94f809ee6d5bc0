package dev.treadle.server;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts servers on loopback and connects to them. After the test it closes all of that, and checks the log. */
final class Servers implements BeforeEachCallback, AfterEachCallback {
    final LogCapture log = new LogCapture();

    private final List<Server> servers = new CopyOnWriteArrayList<>();
    private final List<Wire> wires = new CopyOnWriteArrayList<>();

    /** {@code /hello}, and {@code /echo}, which reads its body into memory. */
    static Router.Builder routes() {
        return Router.builder()
                .any("/hello", _ -> Response.text("hello"))
                .any("/echo", request -> Response.ok(Body.of(request.body().bytes())));
    }

    /** A server on a free port that gives every request but those for {@link #routes} to a handler. */
    static ServerBuilder serving(Handler handler) {
        return Server.builder().port(0).handler(routes().fallback(handler).build());
    }

    /** A server on a free port with only the {@link #routes}. */
    static ServerBuilder plain() {
        return Server.builder().port(0).handler(routes().build());
    }

    Server start(ServerBuilder builder) throws IOException {
        Server server = builder.start();
        servers.add(server);
        return server;
    }

    Wire connect(SocketAddress address) throws IOException {
        Wire wire = new Wire(address);
        wires.add(wire);
        return wire;
    }

    Wire connect(Server server) throws IOException {
        return connect(server.addresses().getFirst());
    }

    Wire connect(ServerBuilder builder) throws IOException {
        return connect(start(builder));
    }

    Wire connect(Handler handler) throws IOException {
        return connect(serving(handler));
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        log.attach();
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        try {
            for (Wire wire : wires) {
                wire.close();
            }
            servers.forEach(server -> server.stop(Duration.ofSeconds(1)));
            log.assertNoOtherError();
        } finally {
            log.close();
        }
    }
}
