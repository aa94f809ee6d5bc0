package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.WebSocketTest.close;
import static dev.treadle.server.WebSocketTest.frame;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.Completion;
import dev.treadle.server.Peer.Call;
import dev.treadle.websocket.CloseStatus;
import dev.treadle.websocket.WebSocket;
import dev.treadle.websocket.WebSocketOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A WebSocket on one stream of an HTTP/2 connection (RFC 8441), frame by frame. */
class WebSocketHttp2Test {
    private static final int ENABLE_CONNECT_PROTOCOL = 8;
    private static final String PROTOCOL = ":protocol: websocket";
    private static final String VERSION = "sec-websocket-version: 13";

    @RegisterExtension
    final Peers peers = new Peers();

    private final CompletableFuture<WebSocket> opened = new CompletableFuture<>();
    private final CompletableFuture<Completion> completed = new CompletableFuture<>();
    private final WebSocketOptions.Builder options = WebSocketOptions.builder();
    private Peer peer;

    @Test
    void theHandshakeNeedsNoKeyAndTheCloseEndsOnlyItsStream() throws Exception {
        options.subprotocols("v1");
        serve(WebSocketTest::echo);
        assertThat(peer.settings).containsEntry(ENABLE_CONNECT_PROTOCOL, 1L);
        Call call = connect(PROTOCOL, VERSION, "origin: http://a", "sec-websocket-protocol: v1")
                .send(frame(0x81, "a"), false)
                .awaitContent(3)
                .send(frame(0x89, "p"), false)
                .send(close(1000), true);
        assertThat(frames(call)).isEqualTo("810161" + "8a0170" + "880503e8627965");
        assertThat(call.blocks.getFirst())
                .contains("sec-websocket-protocol: v1")
                .noneMatch(field -> field.startsWith("sec-websocket-accept"));
        peer.assertAlive();
    }

    @Test
    void aFaultyHandshakeIsRefusedWithNoFieldOfHttp1() throws Exception {
        serve(WebSocketTest::echo);
        Call plain = peer.get("/", VERSION);
        assertThat(plain.status()).isEqualTo(426);
        assertThat(plain.blocks.getFirst()).noneMatch(field -> field.matches("(connection|upgrade):.*"));
        assertThat(connect(PROTOCOL, "sec-websocket-version: 8").status()).isEqualTo(426);
        assertThat(connect(PROTOCOL, VERSION, "origin: http://b").status()).isEqualTo(403);
        assertThat(opened).isNotDone();
    }

    @Test
    void aMessageLargerThanTheWindowComesBackWhole() throws Exception {
        Call call = open(WebSocketTest::echo);
        peer.openWindows();
        String text = Wire.letters(500_000, 1);
        call.send(frame(0x81, text), false).awaitContent(10 + text.length());
        assertThat(call.content.toString(ISO_8859_1).substring(10)).isEqualTo(text);
    }

    @Test
    void anExceptionClosesWith1011AndIsTheRequestsFailure() throws Exception {
        Call call = open(_ -> {
            throw new IOException("secret");
        });
        assertThat(frames(call.awaitContent(4).send(close(1011), true))).isEqualTo("880203f3");
        assertThat(peers.log.awaitError()).hasMessage("secret");
        assertThat(result(completed).failure().orElseThrow()).hasMessage("secret");
        peer.assertAlive();
    }

    @Test
    void aResetIs1006() throws Exception {
        open(WebSocketTest::echo).cancel();
        peer.assertAlive();
        result(completed);
        assertThat(result(opened).closeStatus()).contains(new CloseStatus(1006, ""));
    }

    @Test
    void aHandlerThatWaitsElsewhereIsCancelledAfterThePeersClose() throws Exception {
        options.closeTimeout(Duration.ofMillis(1));
        Call call = open(_ -> Cancellation.current().sleep(Duration.ofMinutes(1)));
        assertThat(frames(call.send(close(1000), true))).isEqualTo("880503e8627965");
        assertThat(result(completed).failure()).isEmpty();
        eventually().until(() -> peers.server().streams().running() == 0);
        peer.assertAlive();
    }

    @Test
    void anAbortEndsASendThatHasNoWindowAndSparesTheConnection() throws Exception {
        Call call = open(socket -> socket.send(new byte[2 * Peer.WINDOW]));
        peer.grant(1 << 20);
        call.awaitContent(Peer.WINDOW);
        result(opened).abort();
        call.awaitReset();
        result(completed);
        peer.assertAlive();
    }

    @Test
    void aStopClosesWith1001() throws Exception {
        Call call = open(WebSocketTest::echo);
        peers.server().shutdown();
        assertThat(frames(call)).isEqualTo("880203e9");
    }

    private void serve(WebSocket.Handler handler) throws IOException {
        WebSocketOptions built = options.build();
        peer = peers.connect(request -> WebSocket.accept(request, built, socket -> {
            request.onComplete(completed::complete);
            opened.complete(socket);
            handler.run(socket);
        }));
    }

    private Call connect(String... fields) {
        return peer.request("CONNECT", "/", false, fields);
    }

    private Call open(WebSocket.Handler handler) throws Exception {
        serve(handler);
        Call call = connect(PROTOCOL, VERSION);
        peer.until(() -> !call.blocks.isEmpty());
        result(opened);
        return call;
    }

    /** All that the server sent on a stream that it ended in good order, in hex. */
    private static String frames(Call call) throws IOException {
        return HexFormat.of().formatHex(call.text().getBytes(ISO_8859_1));
    }
}
