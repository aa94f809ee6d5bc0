package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.result;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.treadle.concurrent.Broadcast;
import dev.treadle.http.Completion;
import dev.treadle.internal.codec.websocket.Frames;
import dev.treadle.websocket.CloseStatus;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;
import dev.treadle.websocket.WebSocketOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A WebSocket's life, frame by frame. */
class WebSocketTest {
    private static final String KEY = "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==";
    private static final String VERSION = "Sec-WebSocket-Version: 13";
    private static final String UPGRADE = "Connection: keep-alive, Upgrade|Upgrade: WebSocket";
    private static final Duration BRIEF = Duration.ofMillis(1);

    @RegisterExtension
    final Servers servers = new Servers();

    private final CompletableFuture<WebSocket> opened = new CompletableFuture<>();
    private final CountDownLatch gate = new CountDownLatch(1);
    private final WebSocketOptions.Builder options = WebSocketOptions.builder();
    private final ServerBuilder settings = Server.builder().port(0);
    private final CompletableFuture<Completion> completed = new CompletableFuture<>();
    private Server server;

    @AfterEach
    void releaseHandlers() {
        gate.countDown();
    }

    @Test
    void theHandshakeAnswersTheKeyAndPicksTheServersBestSubprotocol() throws Exception {
        options.subprotocols("v3", "v2", "v1");
        serve(WebSocketTest::echo);
        Wire.Reply reply = handshake(
                UPGRADE,
                VERSION,
                KEY,
                "Sec-WebSocket-Protocol: v1, v2",
                "Sec-WebSocket-Extensions: permessage-deflate");
        assertThat(reply.header("sec-websocket-accept")).isEqualTo("s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
        assertThat(reply.header("sec-websocket-protocol")).isEqualTo("v2");
        assertThat(reply.headers()).doesNotContainKey("sec-websocket-extensions");
        assertThat(result(opened).subprotocol()).contains("v2");
    }

    @Test
    void aFaultyHandshakeIsRefused() throws Exception {
        serve(WebSocketTest::echo);
        assertThat(handshake(VERSION, KEY).status()).isEqualTo(426);
        assertThat(handshake(UPGRADE, "Sec-WebSocket-Version: 8", KEY).header("sec-websocket-version"))
                .isEqualTo("13");
        assertThat(handshake(UPGRADE, VERSION).status()).isEqualTo(400);
        assertThat(handshake(UPGRADE, VERSION, "Sec-WebSocket-Key: c2hvcnQ=").status())
                .isEqualTo(400);
        assertThat(opened).isNotDone();
    }

    @ParameterizedTest
    @CsvSource({
        "http://test, 101",
        "https://TEST:443, 101",
        "https://app.example, 101",
        "http://app.example, 403",
        "http://test:81, 403",
        "http://test.example, 403",
        "null, 403"
    })
    void onlyTheSameOriginAndThoseAllowedMayConnect(String origin, int status) throws Exception {
        options.allowedOrigins("https://app.example");
        serve(WebSocketTest::echo);
        assertThat(handshake(UPGRADE, VERSION, KEY, "Origin: " + origin).status())
                .isEqualTo(status);
    }

    @Test
    void aSocketPastMaxStreamsGets503() throws Exception {
        settings.maxStreams(1);
        open(WebSocketTest::echo);
        assertThat(handshake(UPGRADE, VERSION, KEY).status()).isEqualTo(503);
    }

    @Test
    void fragmentsAroundAPingAreOneMessage() throws Exception {
        Wire wire = open(WebSocketTest::echo);
        wire.send(frame(0x01, "a\u00e2")).send(frame(0x89, "p")).send(frame(0x80, "\u0082\u00ac"));
        assertThat(read(wire)).isEqualTo("8a p");
        assertThat(read(wire)).isEqualTo("81 a\u00e2\u0082\u00ac");
    }

    @Test
    void returningClosesWith1000AndWaitsOnlyBrieflyForTheAnswer() throws Exception {
        options.closeTimeout(BRIEF);
        assertLast(open(_ -> {}), 1000);
    }

    @Test
    void anExceptionIsLoggedClosesWith1011AndIsTheRequestsFailure() throws Exception {
        Wire wire = open(_ -> {
            throw new IOException("secret");
        });
        assertThat(read(wire)).isEqualTo("88 1011 ");
        wire.send(close(1011)).assertClosed();
        assertThat(servers.log.awaitError()).hasMessage("secret");
        assertThat(result(completed).failure().orElseThrow()).hasMessage("secret");
    }

    @Test
    void aSendToAPeerThatHasClosedIsNoFailure() throws Exception {
        Wire wire = open(socket -> {
            socket.awaitClose();
            socket.send("late");
        });
        assertLast(wire.send(close(1000)), 1000);
        assertThat(result(completed).failure()).isEmpty();
    }

    @Test
    void aCloseIsAnsweredThoughTheHandlerHasStoppedReceiving() throws Exception {
        options.closeTimeout(BRIEF);
        Wire wire = open(socket -> {
            socket.send(socket.receive());
            gate.await();
        });
        assertThat(read(wire.send(frame(0x81, "a")))).isEqualTo("81 a");
        assertLast(wire.send(frame(0x81, "b")).send(close(4003)), 4003);
        assertThat(result(opened).receive()).isEqualTo(Message.of("b"));
    }

    @Test
    void aPeerThatTalksOnAfterOurCloseGetsNoMoreTime() throws Exception {
        options.closeTimeout(BRIEF);
        Wire wire = open(socket -> {
            socket.close(1008, "");
            gate.await();
        });
        assertThat(read(wire)).isEqualTo("88 1008 ");
        eventually().until(() -> {
            wire.send(frame(0x81, "more"));
            return result(opened).closeStatus().isPresent();
        });
    }

    @Test
    void afterItsOwnCloseASocketNeitherSendsNorReceivesNorClosesAgain() throws Exception {
        Wire wire = open(_ -> gate.await());
        WebSocket socket = result(opened);
        assertThatIllegalArgumentException().isThrownBy(() -> socket.close(1006, ""));
        socket.close(4000, "first");
        socket.close(4001, "second");
        assertThatIOException().isThrownBy(() -> socket.send("late"));
        assertThat(read(wire)).isEqualTo("88 4000 first");
        wire.send(frame(0x81, "unwanted")).send(close(4000));
        assertThat(socket.receive()).isNull();
        wire.assertClosed();
    }

    @Test
    void pingsAndACloseAreAnsweredThoughNobodyReceives() throws Exception {
        Wire wire = open(_ -> gate.await());
        assertThat(read(wire.send(frame(0x81, "kept")).send(frame(0x89, "p")))).isEqualTo("8a p");
        assertLast(wire.send(close(4002)), 4002);
        WebSocket socket = result(opened);
        assertThat(socket.isOpen()).isFalse();
        assertThat(socket.closeStatus()).contains(new CloseStatus(4002, "bye"));
        assertThat(socket.receive()).isEqualTo(Message.of("kept"));
        assertThat(socket.receive()).isNull();
    }

    @Test
    void aSlowHandlerStillAnswersWhatCameBeforeTheClose() throws Exception {
        Wire wire = open(socket -> {
            socket.send(socket.receive());
            gate.await();
            echo(socket);
        });
        assertThat(read(wire.send(frame(0x81, "a")))).isEqualTo("81 a");
        wire.send(frame(0x81, "b")).send(close(1000));
        eventually().until(() -> result(opened).closeStatus().isPresent());
        gate.countDown();
        assertThat(read(wire)).isEqualTo("81 b");
        assertLast(wire, 1000);
    }

    @Test
    void aPeerIsHeldBackWhileNobodyReceives() throws Exception {
        Wire wire = open(_ -> gate.await());
        AtomicLong sent = new AtomicLong();
        byte[] frame = frame(0x82, "x".repeat(10_000));
        Future<?> _ = inBackground(() -> {
            while (sent.incrementAndGet() < 10_000) {
                wire.send(frame);
            }
            return null;
        });
        assertThat(Waits.stalled(sent::get)).isLessThan(5000);
    }

    @Test
    void aConnectionThatJustEndsIs1006() throws Exception {
        open(WebSocket::awaitClose).reset();
        eventually().until(() -> server.streams().running() == 0);
        assertThat(result(opened).closeStatus()).contains(new CloseStatus(1006, ""));
        assertThat(result(opened).closeCause()).contains(new CloseStatus(1006, ""));
    }

    @Test
    @Tag("slow")
    void aPeerLivesWhileItAnswersPingsAndIsDroppedWhenItStops() throws Exception {
        options.pingInterval(BRIEF).pongTimeout(Duration.ofSeconds(1));
        Wire wire = open(_ -> gate.await());
        assertThat(read(wire)).isEqualTo("89 ");
        assertThat(read(wire.send(frame(0x8a, "")))).isEqualTo("89 ");
        assertThat(read(wire)).startsWith("88 1001").contains("pongTimeout");
        wire.assertClosed();
    }

    @Test
    @Tag("slow")
    void aPeerThatWasHeldBackInMidMessageIsPingedOnceTheHandlerReceives() throws Exception {
        options.pingInterval(Duration.ofSeconds(1));
        Wire wire = open(socket -> {
            gate.await();
            echo(socket);
        });
        wire.send(frame(0x02, "x".repeat(70_000)));
        Waits.stalled(server::bufferedBytes);
        gate.countDown();
        assertThat(read(wire)).isEqualTo("89 ");
    }

    @Test
    void aMessagePastTheLimitClosesWith1009() throws Exception {
        options.maxMessageBytes(10);
        Wire wire = open(WebSocketTest::echo);
        assertLast(wire.send(frame(0x02, "123456")).send(frame(0x80, "78901")), 1009);
        servers.log.awaitLine("11 bytes exceeds 10 bytes (maxMessageBytes)");
    }

    @Test
    void messagesInAssemblyShareTheServersBudgetAndGiveItBack() throws Exception {
        settings.maxBufferedBytes(2 << 20);
        Wire holder = open(WebSocketTest::echo);
        String large = "x".repeat(1 << 20);
        assertThat(read(holder.send(frame(0x02, large)).send(frame(0x89, "")))).isEqualTo("8a ");
        try (Wire refused = connect()) {
            assertLast(refused.send(frame(0x82, large)), 1013);
        }
        assertThat(read(holder.send(frame(0x80, "")))).hasSize(3 + large.length());
        eventually().until(() -> server.bufferedBytes() == 0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStopClosesWith1001WhereverTheHandlerWaits(boolean receiving) throws Exception {
        Wire wire = open(receiving ? WebSocketTest::echo : _ -> gate.await());
        result(opened);
        Future<?> stop = inBackground(() -> {
            server.stop(Duration.ofMinutes(1));
            return null;
        });
        assertLast(wire, 1001);
        assertThat(result(opened).closeCause()).contains(new CloseStatus(1001, ""));
        result(stop);
    }

    @Test
    void partsLeaveAsFragmentsWithOnlyControlFramesBetweenThem() throws Exception {
        Wire wire = open(WebSocket::awaitClose);
        WebSocket socket = result(opened);
        socket.sendPart(Message.of("a"), false);
        assertThatIllegalStateException().isThrownBy(() -> socket.send("whole"));
        assertThatIllegalStateException().isThrownBy(() -> socket.sendPart(Message.of(new byte[1]), true));
        assertThatIllegalArgumentException().isThrownBy(() -> socket.ping(new byte[126]));
        socket.ping(new byte[] {'i'});
        socket.sendPart(Message.of("b"), false);
        socket.pong(new byte[] {'o'});
        socket.sendPart(Message.of("c"), true);
        socket.sendPart(Message.of("d"), true);
        for (String frame : new String[] {"1 a", "89 i", "0 b", "8a o", "80 c", "81 d"}) {
            assertThat(read(wire)).isEqualTo(frame);
        }
    }

    @Test
    void pongsAreReceivedOnRequestButNotThoseOfTheKeepAlive() throws Exception {
        options.receivePongs(true).pingInterval(BRIEF);
        CompletableFuture<Message> first = new CompletableFuture<>();
        Wire wire = open(socket -> first.complete(socket.receive()));
        assertThat(read(wire)).isEqualTo("89 ");
        wire.send(frame(0x8a, "")).send(frame(0x8a, "mine"));
        assertThat(result(first).isPong()).isTrue();
        assertThat(result(first).text()).isEqualTo("mine");
    }

    @Test
    void theKeepAliveDoesNotKeepASocketFromBeingIdle() throws Exception {
        options.pingInterval(BRIEF);
        Wire wire = open(socket -> {
            socket.onIdle(Duration.ofMillis(500), () -> socket.close(4000, "idle"));
            socket.awaitClose();
        });
        String frame = read(wire);
        for (int i = 0; i < 50 && frame.equals("89 "); i++) {
            frame = read(wire.send(frame(0x8a, "")));
        }
        assertThat(frame).isEqualTo("88 4000 idle");
        assertThat(result(opened).closeCause()).contains(new CloseStatus(4000, "idle"));
    }

    @Test
    void aSocketCanRaiseItsOwnLimitBetweenMessages() throws Exception {
        options.maxMessageBytes(5);
        Wire wire = open(socket -> {
            Message login = socket.receive();
            socket.maxMessageBytes(10);
            socket.send(login);
            echo(socket);
        });
        assertThat(read(wire.send(frame(0x81, "login")))).isEqualTo("81 login");
        assertThat(read(wire.send(frame(0x81, "1234567890")))).isEqualTo("81 1234567890");
        assertLast(wire.send(frame(0x81, "12345678901")), 1009);
        assertThat(result(opened).closeCause().orElseThrow().code()).isEqualTo(1009);
    }

    @Test
    void aBroadcastCutsOffASocketThatDoesNotRead() throws Exception {
        Broadcast<Message> room = Broadcast.create(4, Long.MAX_VALUE);
        Wire reading = open(socket -> {
            try (var _ = room.subscribe(socket)) {
                socket.awaitClose();
            }
        });
        connect();
        eventually().until(() -> room.subscriberCount() == 2);
        Message message = Message.of(new byte[200_000]);
        for (int i = 0; i < 1000 && room.subscriberCount() == 2; i++) {
            room.publish(message);
            assertThat(read(reading)).hasSize(200_003);
        }
        eventually().until(() -> server.streams().running() == 1);
        room.publish(Message.of("on"));
        assertThat(read(reading)).isEqualTo("81 on");
    }

    static void echo(WebSocket socket) throws IOException {
        for (Message message; (message = socket.receive()) != null; ) {
            socket.send(message);
        }
    }

    private void serve(WebSocket.Handler handler) throws IOException {
        WebSocketOptions built = options.build();
        server = servers.start(settings.handler(request -> WebSocket.accept(request, built, socket -> {
            request.onComplete(completed::complete);
            opened.complete(socket);
            handler.run(socket);
        })));
    }

    private Wire.Reply handshake(String... fields) throws IOException {
        return servers.connect(server).request("GET /", fields).readHead();
    }

    private Wire open(WebSocket.Handler handler) throws IOException {
        serve(handler);
        return connect();
    }

    private Wire connect() throws IOException {
        Wire wire = servers.connect(server).request("GET /", UPGRADE, VERSION, KEY);
        assertThat(wire.readHead().status()).isEqualTo(101);
        return wire;
    }

    static byte[] frame(int first, String payload) {
        return Frames.masked(first, payload.getBytes(ISO_8859_1), 0x5e17c3a9);
    }

    static byte[] close(int code) {
        return Frames.masked(0x88, Frames.closePayload(code, "bye"), 1);
    }

    /** The first byte of the next frame in hex, then its payload. */
    private static String read(Wire wire) throws IOException {
        int first = number(wire, 1);
        int length = number(wire, 1);
        length = length < 126 ? length : number(wire, length == 126 ? 2 : 8);
        return Integer.toHexString(first) + " "
                + (first == 0x88 ? number(wire, 2) + " " + wire.take(length - 2) : wire.take(length));
    }

    private static int number(Wire wire, int bytes) throws IOException {
        return wire.take(bytes).chars().reduce(0, (high, low) -> high << 8 | low);
    }

    private static void assertLast(Wire wire, int code) throws IOException {
        assertThat(read(wire)).startsWith("88 " + code);
        wire.assertClosed();
    }
}
