package dev.treadle.client;

import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.noise;
import static dev.treadle.client.CallRig.result;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.websocket.CloseStatus;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;
import dev.treadle.websocket.WebSocketOptions;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** WebSockets through a server whose handler is {@code client::open}. */
class WebSocketRelayTest {
    @RegisterExtension
    final CallRig rig = new CallRig();

    private final CompletableFuture<CloseStatus> ended = new CompletableFuture<>();

    private Client through(Handler upstream) throws IOException {
        return rig.client(rig.serve(rig.client(rig.serve(upstream))::open));
    }

    private Response echo(Request request) {
        return WebSocket.accept(
                request, WebSocketOptions.builder().subprotocols("chat").build(), socket -> {
                    for (Message message; (message = socket.receive()) != null; ) {
                        socket.send(message);
                    }
                    ended.complete(socket.closeStatus().orElseThrow());
                });
    }

    @Test
    void messagesTheSubprotocolAndTheCloseCodePassBothWays() throws Exception {
        WebSocketOptions options =
                WebSocketOptions.builder().subprotocols("other", "chat").build();

        try (WebSocket socket = through(this::echo).webSocket(Request.get("/"), options)) {
            for (Message message : List.of(Message.of("hello"), Message.of(noise(300_000)))) {
                socket.send(message);
                assertThat(socket.receive()).isEqualTo(message);
            }
            socket.close(4001, "done");

            assertThat(socket.receive()).isNull();
            assertThat(socket.subprotocol()).contains("chat");
            assertThat(socket.closeStatus()).contains(new CloseStatus(4001, "done"));
            assertThat(result(ended)).isEqualTo(new CloseStatus(4001, "done"));
        }
    }

    @Test
    void aCallerThatVanishesEndsTheUpstreamsSocket() throws Exception {
        through(this::echo).webSocket("/").abort();

        assertThat(result(ended).code()).isEqualTo(CloseStatus.ABNORMAL);
    }

    @Test
    void anUpstreamThatVanishesEndsTheCallersSocket() throws Exception {
        Client client = through(request -> WebSocket.accept(request, socket -> {
            socket.receive();
            socket.abort();
        }));

        try (WebSocket socket = client.webSocket("/")) {
            socket.send("go");
            assertThat(socket.receive()).isNull();
            assertThat(socket.closeStatus().orElseThrow().code()).isEqualTo(CloseStatus.ABNORMAL);
        }
    }

    @Test
    void aRefusalIsPassedOn() throws Exception {
        Client client = through(_ -> Response.problem(Status.FORBIDDEN));

        assertThat(failure(Kind.UNEXPECTED, () -> client.webSocket("/"))
                        .response()
                        .map(Response::status))
                .contains(Status.FORBIDDEN);
    }
}
