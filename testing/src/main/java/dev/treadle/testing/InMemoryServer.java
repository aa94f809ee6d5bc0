package dev.treadle.testing;

import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.server.Listener;
import dev.treadle.server.LocalConnection;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;

/**
 * A real server with no socket. Each request is encoded, parsed, admitted and answered as one from the network would be.
 * Being a handler itself, it can stand in for a downstream service.
 *
 * {@snippet :
 * @AutoClose
 * static final InMemoryServer server = InMemoryServer.start(app);
 * }
 */
public final class InMemoryServer implements Handler, AutoCloseable {
    private final Server server;

    private InMemoryServer(Server server) {
        this.server = server;
    }

    public static InMemoryServer start(Handler handler) {
        return start(handler, _ -> {});
    }

    /** The customizer can override what is set for tests: a {@code stopGrace} of 100 ms, and no exit hook. */
    public static InMemoryServer start(Handler handler, Consumer<ServerBuilder> customizer) {
        ServerBuilder builder = ServerExtension.builderForTests(handler).listener(Listener.inMemory());
        customizer.accept(builder);
        try {
            return new InMemoryServer(builder.start());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Sends a request on a new connection, and reads its reply into memory.
     *
     * @throws IOException if the reply is cut short, or there is none
     */
    public Response send(Request request) throws IOException {
        return connect().send(request);
    }

    @Override
    public Response handle(Request request) throws IOException {
        return send(request);
    }

    /** Opens a connection, for raw bytes, a reply that streams, or a disconnect. */
    public LocalConnection connect() throws IOException {
        return server.connect();
    }

    public Server server() {
        return server;
    }

    @Override
    public void close() {
        server.close();
    }
}
