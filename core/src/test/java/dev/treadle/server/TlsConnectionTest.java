package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.stalled;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.Task;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Response;
import dev.treadle.internal.exchange.ServerExchange;
import dev.treadle.internal.net.Connection;
import dev.treadle.tls.TestAuthority;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A TLS connection after its handshake. */
@ParameterizedClass
@ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
class TlsConnectionTest {
    private static final TestAuthority AUTHORITY = TestAuthority.create();
    private static final String BLOCK = Wire.letters(100_000, 1);
    private static final int BLOCKS = 120;

    @RegisterExtension
    final Servers servers = new Servers();

    @Parameter
    String version;

    private final AtomicLong blocksWritten = new AtomicLong();
    private Server server;
    private TlsPeer peer;

    private Wire connect(ServerBuilder settings) throws IOException {
        server = servers.start(settings.tls(AUTHORITY.issue("localhost").tls().build()));
        peer = new TlsPeer(servers.connect(server), TlsPeer.engine(AUTHORITY.clientContext(), version, "localhost"));
        return peer.handshake().wire;
    }

    /** More than a socket holds. */
    private Handler blocks() {
        return _ -> Response.ok(Body.streaming((long) BLOCKS * BLOCK.length(), out -> {
            for (int i = 0; i < BLOCKS; i++) {
                out.write(BLOCK.getBytes(ISO_8859_1));
                blocksWritten.incrementAndGet();
            }
        }));
    }

    private static void readBlocks(Wire wire) throws IOException {
        for (int i = 0; i < BLOCKS; i++) {
            assertThat(wire.take(BLOCK.length()).equals(BLOCK))
                    .as("block %d", i)
                    .isTrue();
        }
    }

    @AfterEach
    void nothingIsLeft() throws IOException {
        if (peer != null) {
            peer.wire.close();
            eventually().until(() -> server.connectionCount() == 0 && server.bufferedBytes() == 0);
        }
    }

    @Test
    void aRecordCanBeSplitAtEveryByte() throws Exception {
        Wire wire = connect(Servers.plain());
        wire.assertReusable();

        // The reply to a whole request in front shows that the first part was read on its own.
        for (int split = 1, length = 2; split < length; split++) {
            byte[] first = peer.seal(Wire.head("GET /hello"));
            byte[] second = peer.seal(Wire.head("POST /echo", "Content-Length: 4") + "ping");
            length = second.length;
            peer.raw.write(ByteBuffer.allocate(first.length + split)
                    .put(first)
                    .put(second, 0, split)
                    .array());
            assertThat(wire.read().body()).isEqualTo("hello");
            peer.raw.write(second, split, length - split);
            assertThat(wire.read().body()).isEqualTo("ping");
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {64 * 1024, 64 << 20})
    @Tag("slow")
    void aSlowReaderHoldsTheWriterBackAndGetsEverything(long maxBufferedBytes) throws Exception {
        Wire wire = connect(Servers.serving(blocks()).maxBufferedBytes(maxBufferedBytes));
        wire.request("GET /").readHead();

        assertThat(stalled(blocksWritten::get)).isLessThan(BLOCKS);
        assertThat(server.bufferedBytes()).isLessThan(256 * 1024);

        readBlocks(wire);
        wire.assertReusable();
        eventually().until(() -> server.bufferedBytes() == 0);
    }

    @Test
    void aReaderThatNeverReadsIsResetAtTheWriteTimeout() throws Exception {
        Wire wire = connect(Servers.serving(blocks()).writeTimeout(Duration.ofMillis(100)));
        wire.request("GET /");

        eventually().until(() -> blocksWritten.get() > 0 && server.connectionCount() == 0);
        assertThatThrownBy(wire::read).isInstanceOf(SocketException.class);
    }

    @Test
    void aClientThatAnnouncesAnOversizedRecordStillGetsItsReply() throws Exception {
        Wire wire = connect(Servers.serving(blocks()));
        wire.request("GET /").readHead();

        peer.raw.write(new byte[] {23, 3, 3, 0x50, 0});

        readBlocks(wire);
    }

    @Test
    void keysCanBeUpdatedBetweenRequestsAndWhileTheSocketIsFull() throws Exception {
        assumeTrue(version.equals("TLSv1.3"));
        Wire wire = connect(Servers.serving(blocks()));
        for (int i = 0; i < 50; i++) {
            peer.handshake().wire.assertReusable();
        }

        wire.request("GET /").readHead();
        stalled(blocksWritten::get);
        peer.handshake().flush();

        readBlocks(wire);
        wire.request("GET /hello", "Connection: close").readLast();
    }

    @Test
    void renegotiationEndsTheConnection() throws Exception {
        assumeTrue(version.equals("TLSv1.2"));
        connect(Servers.plain()).assertReusable();

        assertThatIOException().isThrownBy(peer::handshake).isNotInstanceOf(SocketTimeoutException.class);
        servers.log.awaitLine("renegotiation is not supported");
    }

    @Test
    void aDamagedRecordEndsTheConnectionAndReachesNoHandler() throws Exception {
        Wire wire = connect(Servers.serving(blocks()));
        wire.assertReusable();
        byte[] record = peer.seal(Wire.head("GET /"));
        record[record.length / 2] ^= 1;

        peer.raw.write(record);

        assertThatIOException().isThrownBy(wire::read).isNotInstanceOf(SocketTimeoutException.class);
        assertThat(blocksWritten).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"asked", "refused", "idle", "stop", "answered"})
    void everyOrderlyCloseSaysCloseNotify(String cause) throws Exception {
        Wire wire = connect(Servers.plain().idleTimeout(Duration.ofMillis(cause.equals("idle") ? 100 : 60_000)));
        switch (cause) {
            case "asked" -> wire.get("/hello", "Connection: close");
            case "refused" -> wire.send("nonsense||").read();
            case "stop" -> {
                wire.assertReusable();
                server.shutdown();
            }
            case "answered" -> peer.closeNotify();
            default -> {}
        }
        wire.assertClosed();
    }

    @Test
    void anHttp2ConnectionAnswersCloseNotify() throws Exception {
        connect(Servers.plain()).close();
        peer = new TlsPeer(
                servers.connect(server), TlsPeer.engine(AUTHORITY.clientContext(), version, "localhost", "h2"));
        peer.handshake().wire.take(9);

        peer.closeNotify();

        peer.wire.readToEnd();
    }

    @Test
    void closeNotifyCancelsAGet() throws Exception {
        CompletableFuture<Reason> reason = new CompletableFuture<>();
        CountDownLatch running = new CountDownLatch(1);
        Wire wire = connect(Servers.serving(request -> {
            request.cancellation()
                    .onCancel(() ->
                            reason.complete(request.cancellation().reason().orElseThrow()));
            running.countDown();
            request.cancellation().sleep(Duration.ofHours(1));
            return Response.text("slept");
        }));
        wire.request("GET /");
        pass(running);

        peer.closeNotify();

        assertThat(result(reason)).isEqualTo(Reason.DISCONNECT);
        wire.assertClosed();
    }

    @Test
    void onlyAWholeBodyThatEndsByTheCloseIsFollowedByCloseNotify() throws Exception {
        Handler streaming = request -> Response.ok(Body.streaming(out -> {
            out.write('a');
            out.flush();
            if (request.path().equals("/cut")) {
                throw new IOException("cut");
            }
        }));
        assertThat(connect(Servers.serving(streaming))
                        .send("GET / HTTP/1.0||")
                        .read()
                        .body())
                .isEqualTo("a");

        Wire cut = connect(Servers.serving(streaming)).send("GET /cut HTTP/1.0||");
        assertThatThrownBy(cut::read).isInstanceOf(SocketException.class);
        assertThat(servers.log.awaitError()).hasMessage("cut");
    }

    @ParameterizedTest(name = "with the handshake: {0}")
    @ValueSource(booleans = {false, true})
    void anEndInTheMiddleOfARecordIsNoEndOfATunnelsInput(boolean early) throws Exception {
        CompletableFuture<byte[]> received = new CompletableFuture<>();
        Wire wire = connect(Servers.plain().protocol(Protocol.startingWith(new byte[] {'#'}, tunnel -> {
            try {
                tunnel.output().write('!');
                tunnel.output().flush();
                received.complete(tunnel.input().readAllBytes());
            } catch (IOException e) {
                received.completeExceptionally(e);
            }
        })));
        if (early) {
            peer.raw.write(peer.seal("#"));
        } else {
            wire.send("#").take(1);
        }
        byte[] record = peer.seal("the rest");

        peer.raw.write(Arrays.copyOf(record, record.length - 1));
        wire.halfClose();

        assertThatThrownBy(() -> result(received)).hasCauseInstanceOf(SocketException.class);
    }

    @Test
    void anIdleConnectionHoldsNoRecordBuffers() throws Exception {
        CompletableFuture<Object> connection = new CompletableFuture<>();
        Wire wire = connect(Servers.serving(request -> {
            Field field = ServerExchange.class.getSuperclass().getDeclaredField("connection");
            field.setAccessible(true);
            connection.complete(field.get(Task.enclosing(ServerExchange.class)));
            request.body().bytes();
            return blocks().handle(request);
        }));
        wire.request("POST /", "Content-Length: " + BLOCK.length()).send(BLOCK).readHead();
        Connection served = (Connection) result(connection);
        readBlocks(wire);

        eventually().untilAsserted(() -> assertThat(bufferBytes(served)).isZero());

        peer.raw.write(peer.seal("GET"), 0, 10);
        eventually().untilAsserted(() -> assertThat(bufferBytes(served)).isEqualTo(10));
    }

    private static long bufferBytes(Connection connection) throws IllegalAccessException {
        return bufferBytes(connection, Collections.newSetFromMap(new IdentityHashMap<>()));
    }

    /** Follows Treadle's own objects, short of those that connections share. */
    private static long bufferBytes(Object object, Set<Object> seen) throws IllegalAccessException {
        if (object instanceof byte[] array) {
            return array.length;
        }
        if (object instanceof ByteBuffer buffer) {
            return buffer.capacity();
        }
        long bytes = 0;
        if (object != null
                && seen.add(object)
                && !Set.of("Loop", "Service").contains(object.getClass().getSimpleName())) {
            for (Class<?> type = object.getClass();
                    type.getName().startsWith("dev.treadle.");
                    type = type.getSuperclass()) {
                for (Field field : type.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers())) {
                        field.setAccessible(true);
                        bytes += bufferBytes(field.get(object), seen);
                    }
                }
            }
        }
        return bytes;
    }
}
