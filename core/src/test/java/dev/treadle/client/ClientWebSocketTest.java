package dev.treadle.client;

import static dev.treadle.client.Rig.awaitNoPermits;
import static dev.treadle.client.Rig.eventually;
import static dev.treadle.client.Rig.failure;
import static dev.treadle.client.Rig.noise;
import static dev.treadle.client.Rig.readHead;
import static dev.treadle.client.Rig.result;
import static dev.treadle.client.Rig.start;
import static dev.treadle.client.Rig.to;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Request;
import dev.treadle.server.Server;
import dev.treadle.tls.TestAuthority;
import dev.treadle.tls.Tls;
import dev.treadle.websocket.CloseStatus;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;
import dev.treadle.websocket.WebSocketOptions;
import java.io.IOException;
import java.io.InputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientWebSocketTest {
    private static final String SWITCH = "HTTP/1.1 101 Switching Protocols|Upgrade: websocket|Connection: Upgrade|";
    private static final String ACCEPT = SWITCH + "Sec-WebSocket-Accept: KEY|";
    private static final String DEFLATE = "Sec-WebSocket-Extensions: permessage-deflate";
    private static final WebSocketOptions OFFERS =
            WebSocketOptions.builder().subprotocols("a", "b").deflate(true).build();

    @RegisterExtension
    final Rig rig = new Rig();

    private Client client;
    private Socket peer;

    @AfterEach
    void everyPermitIsBack() {
        awaitNoPermits(client);
    }

    /** Answers a handshake with a head and, in the same write, some frames. */
    private WebSocket open(WebSocketOptions options, String head, String hexFrames) throws Exception {
        ServerSocket listener = rig.listen();
        client = rig.client(to(listener));
        Future<WebSocket> opening = start(() -> client.webSocket(Request.get("/"), options));
        peer = rig.accept(listener);
        List<String> request = readHead(peer);
        assertThat(request)
                .contains("Upgrade: websocket", "Sec-WebSocket-Version: 13")
                .anyMatch("Connection: upgrade"::equalsIgnoreCase);
        String key = request.stream()
                .filter(line -> line.startsWith("Sec-WebSocket-Key: "))
                .findFirst()
                .orElseThrow()
                .substring(19);
        assertThat(Base64.getDecoder().decode(key)).hasSize(16);
        byte[] digest = MessageDigest.getInstance("SHA-1")
                .digest((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(StandardCharsets.UTF_8));
        String reply = (head + "|")
                .replace("|", "\r\n")
                .replace("KEY", Base64.getEncoder().encodeToString(digest));
        send(HexFormat.of().formatHex(reply.getBytes(StandardCharsets.UTF_8)) + hexFrames);
        return result(opening);
    }

    private void send(String hex) throws IOException {
        peer.getOutputStream().write(HexFormat.of().parseHex(hex));
    }

    /** A short frame in hex: its first byte, a space, and its payload unmasked. */
    private String frame() throws IOException {
        InputStream in = peer.getInputStream();
        byte[] head = in.readNBytes(6);
        assertThat(head).hasSize(6);
        assertThat(head[1]).as("the mask bit").isNegative();
        byte[] payload = in.readNBytes(head[1] & 0x7f);
        for (int i = 0; i < payload.length; i++) {
            payload[i] ^= head[2 + i % 4];
        }
        return HexFormat.of().toHexDigits(head[0]) + " " + HexFormat.of().formatHex(payload);
    }

    private void expectEnd() throws IOException {
        assertThat(peer.getInputStream().read()).isEqualTo(-1);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "true, true"})
    void messagesOfAnySizeAreEchoedByTheServer(boolean secure, boolean deflate) throws Exception {
        TestAuthority authority = TestAuthority.create();
        WebSocketOptions options =
                WebSocketOptions.builder().subprotocols("b").deflate(deflate).build();
        Server server = rig.serve(
                secure ? Server.builder().tls(authority.issue("shop.test").tls().build()) : Server.builder(),
                request -> WebSocket.accept(request, options, socket -> {
                    for (Message message; (message = socket.receive()) != null; ) {
                        socket.send(message);
                    }
                }));
        String place = (secure ? "s" : "") + "://shop.test:" + server.port();
        client = rig.client(to("http" + place)
                .tls(Tls.builder().trustStore(authority.trustStore()).build()));
        WebSocket socket = client.webSocket(Request.get("/"), OFFERS);
        assertThat(socket.subprotocol()).contains("b");
        for (Message message : List.of(Message.of(""), Message.of("é".repeat(100_000)), Message.of(noise(1_000_000)))) {
            socket.send(message);
            assertThat(socket.receive()).isEqualTo(message);
        }
        socket.close();
        assertThat(socket.closeStatus()).contains(new CloseStatus(1000, ""));
        client.webSocket("ws" + place).close();
        eventually().until(() -> server.connectionCount() == 0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                SWITCH,
                SWITCH + "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=|",
                ACCEPT + "Sec-WebSocket-Accept: KEY|",
                "HTTP/1.1 101 OK|Upgrade: h2c|Connection: Upgrade|Sec-WebSocket-Accept: KEY|",
                "HTTP/1.1 101 OK|Upgrade: websocket|Sec-WebSocket-Accept: KEY|",
                ACCEPT + "Sec-WebSocket-Protocol: c|",
                ACCEPT + "Sec-WebSocket-Protocol: a, b|",
                ACCEPT + "Sec-WebSocket-Extensions: other|",
                ACCEPT + DEFLATE + "|",
                ACCEPT + DEFLATE + "; server_no_context_takeover; client_max_window_bits=10|"
            })
    void aHandshakeThatIsWrongFailsAndClosesTheConnection(String head) throws Exception {
        failure(Kind.MALFORMED, () -> open(OFFERS, head, ""));
        expectEnd();
    }

    @Test
    void compressionThatWasNotOfferedIsRefused() {
        failure(
                Kind.MALFORMED,
                () -> open(WebSocketOptions.DEFAULTS, ACCEPT + DEFLATE + "; server_no_context_takeover|", ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"200 OK|Content-Length: 0|", "401 No|Content-Length: 9|"})
    void aServerThatDeclinesHasItsReplyInTheFailure(String head) {
        ClientException failure = failure(Kind.UNEXPECTED, () -> open(OFFERS, "HTTP/1.1 " + head, ""));
        assertThat(head).startsWith(failure.response().orElseThrow().status().code() + " ");
    }

    /** The frames are the examples of RFC 6455 §5.7 and RFC 7692 §7.2.3.1. */
    @Test
    void framesThatComeWithTheHandshakeAreReadAndWhatIsSentIsMasked() throws Exception {
        WebSocket socket = open(
                OFFERS,
                ACCEPT + DEFLATE + "; server_no_context_takeover; server_max_window_bits=10|",
                "010348656c80026c6f" + "c107f248cdc9c90700");
        assertThat(socket.subprotocol()).isEmpty();
        assertThat(socket.receive()).isEqualTo(Message.of("Hello"));
        assertThat(socket.receive()).isEqualTo(Message.of("Hello"));
        socket.send("hi");
        assertThat(frame()).isEqualTo("81 6869");
        socket.send("a".repeat(1000));
        assertThat(frame()).startsWith("c1 ");
        socket.abort();
    }

    @Test
    void aPingAndACloseAreAnsweredThoughNobodyReceives() throws Exception {
        WebSocket socket = open(OFFERS, ACCEPT, "890107" + "81026869" + "88020fa0");
        assertThat(frame()).isEqualTo("8a 07");
        assertThat(frame()).isEqualTo("88 0fa0");
        expectEnd();
        assertThat(socket.receive()).isEqualTo(Message.of("hi"));
        assertThat(socket.receive()).isNull();
        assertThat(socket.closeStatus()).contains(new CloseStatus(4000, ""));
    }

    @ParameterizedTest
    @CsvSource({"81850000000048656c6c6f, 03ea", "8301008100, 03ea", "8101ff8100, 03ef", "8105, 03f1"})
    void aBadFrameIsAnsweredWithItsCodeEvenIfTheSocketIsClosedAtOnce(String frames, String code) throws Exception {
        try (WebSocket socket =
                open(WebSocketOptions.builder().maxMessageBytes(4).build(), ACCEPT, frames)) {
            assertThat(socket.receive()).isNull();
        }
        assertThat(frame()).startsWith("88 " + code);
        expectEnd();
    }

    @Test
    void aCloseThatIsNotAnsweredEndsAtCloseTimeout() throws Exception {
        WebSocket socket = open(
                WebSocketOptions.builder().closeTimeout(Duration.ofMillis(50)).build(), ACCEPT, "");
        socket.close();
        assertThat(frame()).isEqualTo("88 03e8");
        expectEnd();
        assertThat(socket.closeStatus().orElseThrow().code()).isEqualTo(1006);
    }

    @Test
    void aServerThatAnswersNoPingIsDropped() throws Exception {
        Duration brief = Duration.ofMillis(50);
        WebSocket socket = open(
                WebSocketOptions.builder()
                        .pingInterval(brief)
                        .pongTimeout(brief)
                        .build(),
                ACCEPT,
                "");
        assertThat(socket.receive()).isNull();
        assertThat(frame()).isEqualTo("89 ");
        assertThat(frame()).startsWith("88 03e9");
        expectEnd();
    }

    @ParameterizedTest
    @CsvSource({"end, true", "end, false", "reset, true", "reset, false", "abort, true", "client, true", "client, false"
    })
    void howeverItEndsItsPermitIsFreed(String how, boolean receiving) throws Exception {
        WebSocket socket = open(OFFERS, ACCEPT, "");
        assertThat(client.limits()).map(Limit::running).containsExactly(0, 1);
        Future<Message> message = start(() -> receiving ? socket.receive() : null);
        peer.setSoLinger(how.equals("reset"), 0);
        switch (how) {
            case "abort" -> socket.abort();
            case "client" -> client.close();
            default -> peer.close();
        }
        assertThat(result(message)).isNull();
        awaitNoPermits(client);
        assertThat(socket.closeStatus().orElseThrow().code()).isEqualTo(1006);
        assertThatThrownBy(() -> socket.send("late")).isInstanceOf(IOException.class);
    }

    @Test
    @Tag("slow")
    void aSocketOutlastsTheTimeoutsOfItsCall() throws Exception {
        Server server = rig.serve(request -> WebSocket.accept(request, socket -> {
            Thread.sleep(Rig.ROOMY.plusMillis(300)); // The silence that is under test.
            socket.send("late");
        }));
        client = rig.client(to(server));
        client.webSocket("/").abort();
        try (WebSocket socket =
                client.withTimeout(Rig.ROOMY).withReadTimeout(Rig.ROOMY).webSocket("/")) {
            assertThat(socket.receive()).isEqualTo(Message.of("late"));
        }
    }
}
