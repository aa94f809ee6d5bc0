package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.stalled;
import static dev.treadle.server.Waits.staysTrue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Limit;
import dev.treadle.http.Handler;
import dev.treadle.http.HttpException;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code maxBufferedBytes}: of a mebibyte, bodies have 768 KiB and unread input 256 KiB. */
class BufferBudgetTest {
    private static final int KIB = 1024;

    @RegisterExtension
    final Servers servers = new Servers();

    private final CountDownLatch gate = new CountDownLatch(1);
    private final AtomicInteger holding = new AtomicInteger();
    private final List<Wire> wires = new ArrayList<>();
    private Server server;

    private ServerBuilder budgeted() {
        Handler count = request -> Response.text("" + request.body().bytes().length);
        Router routes = Servers.routes()
                .post("/count", count)
                .post("/exempt", RouteOptions.exempt().around(count))
                .post(
                        "/stream",
                        request ->
                                Response.text("" + request.body().stream().transferTo(OutputStream.nullOutputStream())))
                .post("/hold", request -> {
                    Response counted = count.handle(request);
                    holding.incrementAndGet();
                    pass(gate);
                    return counted;
                })
                .post("/throw", request -> {
                    count.handle(request);
                    throw new HttpException(Status.CONFLICT, "taken");
                })
                .build();
        return Server.builder()
                .port(0)
                .handler(routes)
                .maxBufferedBytes(1024 * KIB)
                .queueTimeout(Waits.PATIENCE);
    }

    private Wire connect() throws IOException {
        wires.add(servers.connect(server));
        return wires.getLast();
    }

    private static Wire.Reply upload(Wire wire, String path, int size, boolean chunked) throws IOException {
        String content = "a".repeat(size);
        return chunked
                ? wire.request("POST " + path, "Transfer-Encoding: chunked")
                        .send(Integer.toHexString(size) + "|" + content + "|0||")
                        .read()
                : wire.request("POST " + path, "Content-Length: " + size)
                        .send(content)
                        .read();
    }

    private Future<Wire.Reply> beginUpload(String path, int size) throws IOException {
        Wire wire = connect();
        return inBackground(() -> upload(wire, path, size, false));
    }

    private void awaitNothingBuffered() {
        eventually().untilAsserted(() -> assertThat(server.bufferedBytes()).isZero());
    }

    @AfterEach
    void nothingStaysCounted() throws IOException {
        gate.countDown();
        for (Wire wire : wires) {
            wire.close();
        }
        if (server != null) {
            eventually().until(() -> server.connectionCount() == 0);
            assertThat(server.bufferedBytes()).isZero();
        }
    }

    @Test
    void aCrowdOfUploadsTakesTurns() throws Exception {
        server = servers.start(budgeted());
        List<Future<Wire.Reply>> replies = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            replies.add(beginUpload("/hold", 300 * KIB));
        }

        eventually().until(() -> holding.get() == 2 && server.requests().running() == 12);
        staysTrue(() -> holding.get() == 2);
        gate.countDown();

        for (Future<Wire.Reply> reply : replies) {
            assertThat(result(reply).body()).isEqualTo("" + 300 * KIB);
        }
        awaitNothingBuffered();
    }

    @ParameterizedTest(name = "chunked: {0}")
    @ValueSource(booleans = {false, true})
    void aBodyThatFindsNoRoomGets503WhileSmallStreamedAndExemptOnesPass(boolean chunked) throws Exception {
        server = servers.start(budgeted().queueTimeout(Duration.ofMillis(20)));
        Future<Wire.Reply> holder = beginUpload("/hold", 700 * KIB);
        eventually().until(() -> holding.get() == 1);

        Wire wire = connect();
        Wire.Reply refused = upload(wire, "/count", 300 * KIB, chunked);
        assertThat(refused.status()).isEqualTo(503);
        assertThat(refused.header("Retry-After")).isEqualTo("1");
        servers.log.awaitLine("maxBufferedBytes", "of their " + 768 * KIB);
        assertThat(upload(wire, "/count", 10 * KIB, chunked).status()).isEqualTo(200);
        assertThat(upload(wire, "/stream", 2048 * KIB, chunked).status()).isEqualTo(200);
        assertThat(upload(wire, "/exempt", 2048 * KIB, chunked).status()).isEqualTo(200);

        gate.countDown();
        result(holder);
        awaitNothingBuffered();
        assertThat(upload(wire, "/count", 768 * KIB, chunked).body()).isEqualTo("" + 768 * KIB);
    }

    @ParameterizedTest(name = "chunked: {0}")
    @ValueSource(booleans = {false, true})
    void aBodyThatCouldNeverFitGets413(boolean chunked) throws Exception {
        server = servers.start(budgeted());

        Wire.Reply reply = upload(connect(), "/count", 768 * KIB + 1, chunked);

        assertThat(reply.status()).isEqualTo(413);
        assertThat(reply.body()).contains("exceeds " + 768 * KIB, "maxBufferedBytes");
        awaitNothingBuffered();
    }

    @Test
    void aSmallUploadWaitsItsTurnAndDoesNotFailHalfWay() throws Exception {
        server = servers.start(budgeted().maxBufferedBytes(16 * 1024 * KIB));
        Future<Wire.Reply> holder = beginUpload("/hold", (12 * 1024 - 100) * KIB);
        eventually().until(() -> holding.get() == 1);

        Future<Wire.Reply> small = beginUpload("/count", 190 * KIB);
        staysTrue(() -> !small.isDone());
        gate.countDown();

        assertThat(result(small).status()).isEqualTo(200);
        assertThat(result(holder).status()).isEqualTo(200);
    }

    @Test
    void aSmallUploadDoesNotWaitOutALengthThatIsOnlyDeclared() throws Exception {
        server = servers.start(budgeted().maxBufferedBytes(16 * 1024 * KIB).queueTimeout(Duration.ofHours(1)));
        connect().request("POST /count", "Content-Length: " + 12 * 1024 * KIB);
        eventually().until(() -> server.bufferedBytes() > 0);

        assertThat(upload(connect(), "/count", 190 * KIB, false).status()).isEqualTo(200);
    }

    @Test
    void aLengthThatIsOnlyDeclaredKeepsNobodyOut() throws Exception {
        server = servers.start(budgeted().queueTimeout(Duration.ofMillis(20)));
        connect().request("POST /count", "Content-Length: " + 768 * KIB);
        eventually().until(() -> server.bufferedBytes() > 0);

        assertThat(upload(connect(), "/count", 500 * KIB, false).status()).isEqualTo(200);
    }

    @Test
    void theShareOfABodyReturnsAfterAFailureABrokenChunkAndAReset() throws Exception {
        server = servers.start(budgeted());

        assertThat(upload(connect(), "/throw", 300 * KIB, false).status()).isEqualTo(409);
        awaitNothingBuffered();

        Wire broken = connect()
                .request("POST /count", "Transfer-Encoding: chunked")
                .send("40000|" + "a".repeat(0x40000) + "|zz|");
        assertThat(broken.read().status()).isEqualTo(400);
        broken.close();
        awaitNothingBuffered();

        Wire leaving =
                connect().request("POST /count", "Content-Length: " + 500 * KIB).send("a".repeat(200 * KIB));
        eventually().until(() -> server.bufferedBytes() >= 200 * KIB);
        leaving.reset();
        awaitNothingBuffered();
    }

    @Test
    void largePartialHeadsGet503PastTheBudgetAndUsualRequestsGoOn() throws Exception {
        server = servers.start(budgeted());
        for (int i = 0; i < 20; i++) {
            connect().send("GET /hello HTTP/1.1|Host: test|Filler: " + "a".repeat(100 * KIB));
        }

        List<Wire> refused = eventually().until(this::answered, some -> some.size() >= 15);
        for (Wire wire : refused) {
            Wire.Reply reply = wire.readLast();
            assertThat(reply.status()).isEqualTo(503);
            assertThat(reply.header("Retry-After")).isEqualTo("1");
            assertThat(reply.body()).contains("maxBufferedBytes");
        }
        connect().assertReusable();
    }

    @Test
    void aCrowdOfPartialHeadsOfAUsualSizeIsBoundedToo() throws Exception {
        server = servers.start(budgeted());
        for (int i = 0; i < 200; i++) {
            connect().send("GET /hello HTTP/1.1|Host: test|Filler: " + "a".repeat(15_000));
        }

        for (Wire wire : eventually().until(this::answered, some -> some.size() >= 50)) {
            assertThat(wire.readLast().status()).isEqualTo(503);
        }
        connect().assertReusable();
    }

    private List<Wire> answered() throws IOException {
        List<Wire> answered = new ArrayList<>();
        for (Wire wire : wires) {
            if (!wire.isSilent()) {
                answered.add(wire);
            }
        }
        return answered;
    }

    @Test
    void theUnreadBodiesOfQueuedRequestsStayNearTheBudgetAndAllArrive() throws Exception {
        server = servers.start(budgeted().maxRequests(1));
        List<Future<Wire.Reply>> replies = new ArrayList<>();
        try (Limit.Permit _ = server.requests().acquire()) {
            for (int i = 0; i < 40; i++) {
                replies.add(beginUpload("/count", 200 * KIB));
            }
            eventually().until(() -> server.requests().waiting() == 40);

            // Each would hold 32 KiB or more, where the read that spends the budget is all that may pass it.
            assertThat(stalled(server::bufferedBytes)).isLessThan(768 * KIB);
        }
        for (Future<Wire.Reply> reply : replies) {
            assertThat(result(reply).body()).isEqualTo("" + 200 * KIB);
        }
        awaitNothingBuffered();
    }

    @ParameterizedTest(name = "chunked: {0}")
    @ValueSource(booleans = {false, true})
    @Tag("slow")
    void aFloodOfUploadsDoesNotExhaustASmallHeapWithDefaultSettings(boolean chunked, @TempDir Path folder)
            throws Exception {
        try (Fork fork = new Fork(folder, Fork.java("-Xmx48m", "-XX:+ExitOnOutOfMemoryError"))) {
            List<Future<Integer>> statuses = new ArrayList<>();
            for (int i = 0; i < 32; i++) {
                Wire wire = servers.connect(fork.address);
                statuses.add(inBackground(() -> uploadFiveMebibytes(wire, chunked)));
            }

            for (Future<Integer> status : statuses) {
                assertThat(result(status)).isIn(200, 503);
            }
            Wire probe = servers.connect(fork.address);
            eventually().until(() -> probe.get("/buffered").body().equals("0"));
            assertThat(uploadFiveMebibytes(probe, chunked)).isEqualTo(200);
            assertThat(fork.output()).doesNotContain("OutOfMemoryError");
        }
    }

    private static int uploadFiveMebibytes(Wire wire, boolean chunked) throws IOException {
        String part = "a".repeat(0x40000);
        wire.request("POST /upload", chunked ? "Transfer-Encoding: chunked" : "Content-Length: " + 20 * part.length());
        for (int i = 0; i < 20; i++) {
            wire.send(chunked ? "40000|" + part + "|" : part);
        }
        return wire.send(chunked ? "0||" : "").read().status();
    }
}
