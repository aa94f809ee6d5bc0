package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Handler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts a test's one server and connects HTTP/2 peers. Once they have closed, the server must hold nothing. */
final class Peers implements BeforeEachCallback, AfterEachCallback {
    private final Servers servers = new Servers();
    private final List<Peer> peers = new ArrayList<>();
    private @Nullable Server server;

    final LogCapture log = servers.log;

    Server server() {
        return Objects.requireNonNull(server);
    }

    /** Sends no preface. */
    Peer dial(ServerBuilder builder) throws IOException {
        server = servers.start(builder);
        peers.add(new Peer(server.addresses().getFirst()));
        return peers.getLast();
    }

    Peer connect(ServerBuilder builder) throws IOException {
        return dial(builder).greet();
    }

    Peer connect(Handler handler) throws IOException {
        return connect(Servers.serving(handler));
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        servers.beforeEach(context);
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        try {
            for (Peer peer : peers) {
                peer.close();
            }
            if (context.getExecutionException().isEmpty()) {
                eventually().untilAsserted(() -> {
                    assertThat(server().connectionCount()).as("connections").isZero();
                    assertThat(server().bufferedBytes()).as("buffered bytes").isZero();
                });
            }
        } finally {
            servers.afterEach(context);
        }
    }
}
