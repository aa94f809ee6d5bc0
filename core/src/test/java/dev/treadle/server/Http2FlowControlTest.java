package dev.treadle.server;

import static dev.treadle.server.Servers.plain;
import static dev.treadle.server.Servers.serving;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.stalled;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Response;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.server.Peer.Call;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Windows in both directions, and how streams share a connection. */
class Http2FlowControlTest {
    @RegisterExtension
    final Peers peers = new Peers();

    private static final Handler ENDLESS = _ -> Response.ok(Body.streaming(out -> {
        for (byte[] part = new byte[100_000]; ; ) {
            out.write(part);
        }
    }));

    @Test
    void aLongReplyKeepsWithinAWindowThatShrinksMidway() throws Exception {
        Peer peer = peers.connect(_ -> Response.ok(Body.streaming(out -> {
            for (int i = 0; i < 2000; i++) {
                out.write(new byte[100_000]);
            }
        })));
        Call call = peer.get("/");
        long total = 0;
        for (boolean lowered = false; !call.ended; ) {
            if (total > 190_000_000 && !lowered) {
                lowered = true;
                peer.setInitialWindow(20_000);
            }
            peer.until(() -> call.ended || call.receiveWindow <= 0);
            total += call.content.size();
            if (!call.ended) {
                call.grant(call.content.size());
                peer.grant(call.content.size());
            }
            call.content.reset();
        }
        assertThat(total).isEqualTo(200_000_000);
    }

    @Test
    void aHeadLeavesWithNoWindowAndASettingLetsTheContentFollow() throws Exception {
        Peer peer = peers.connect(plain());
        peer.setInitialWindow(0);
        Call call = peer.get("/hello");
        peer.until(() -> !call.blocks.isEmpty());
        peer.setInitialWindow(5);
        assertThat(call.text()).isEqualTo("hello");
    }

    @Test
    void aResetWakesABlockedWriter() throws Exception {
        CompletableFuture<IOException> failure = new CompletableFuture<>();
        Peer peer = peers.connect(_ -> Response.ok(Body.streaming(out -> {
            try {
                out.write(new byte[10_000_000]);
            } catch (IOException e) {
                failure.complete(e);
                throw e;
            }
        })));
        peer.get("/").awaitContent(Peer.WINDOW).cancel();
        peer.flush();
        assertThat(result(failure)).hasMessageContaining("reset");
        peer.grant(100);
        peer.assertAlive();
    }

    @Test
    void streamsTakeTurnsAtTheConnectionsWindow() throws Exception {
        Peer peer = peers.connect(_ -> Response.ok(Body.of(new byte[10_000_000])));
        peer.setInitialWindow(1 << 30);
        List<Call> calls = List.of(peer.get("/"), peer.get("/"), peer.get("/"));
        peer.until(() -> peer.connectionReceiveWindow == 0 && calls.stream().noneMatch(call -> call.blocks.isEmpty()));
        while (calls.stream().anyMatch(call -> call.content.size() < 1_000_000)) {
            peer.grant(Peer.MAX_FRAME);
            peer.until(() -> peer.connectionReceiveWindow == 0);
            assertThat(calls).noneMatch(call -> call.ended);
        }
    }

    @Test
    void aShortReplyOvertakesAnEndlessOne() throws Exception {
        Peer peer = peers.connect(ENDLESS).openWindows();
        Call endless = peer.get("/").awaitContent(1);
        Call brief = peer.get("/hello");
        peer.until(() -> {
            endless.content.reset();
            return brief.ended;
        });
        assertThat(endless.reset).isNull();
    }

    @Test
    void aRefusalIsAnsweredWhileANeighbourHoldsAllTheWindow() throws Exception {
        Peer peer = peers.connect(ENDLESS);
        peer.get("/").awaitContent(Peer.WINDOW);
        assertThat(peer.get("/a b").status()).isEqualTo(400);
    }

    @Test
    void aRefusalIsAnsweredWhileANeighbourFillsTheSocket() throws Exception {
        Peer peer = peers.connect(ENDLESS).openWindows();
        peer.get("/").awaitContent(1);
        stalled(peers.server()::bufferedBytes);
        Call refused = peer.get("/a b");
        assertThat(refused.status()).isEqualTo(400);
        assertThat(refused.content.toString(ISO_8859_1)).contains("invalid character");
    }

    @Test
    void aStreamThatIsNotReadTimesOutAlone() throws Exception {
        Peer peer = peers.connect(serving(ENDLESS).writeTimeout(Duration.ofMillis(200)));
        peer.grant(1 << 20);
        Call stuck = peer.get("/").awaitContent(Peer.WINDOW);
        peer.assertAlive();
        assertThat(stuck.awaitReset()).isEqualTo(ErrorCode.CANCEL);
        peer.assertAlive();
    }

    @Test
    void anInterruptedWriterEndsAlone() throws Exception {
        CompletableFuture<Thread> writer = new CompletableFuture<>();
        Peer peer = peers.connect(request -> {
            writer.complete(Thread.currentThread());
            return ENDLESS.handle(request);
        });
        peer.grant(1 << 20);
        Call call = peer.get("/").awaitContent(Peer.WINDOW);
        result(writer).interrupt();
        assertThat(call.awaitReset()).isEqualTo(ErrorCode.CANCEL);
        peer.assertAlive();
    }

    @Test
    void windowComesBackOnlyAsTheHandlerReadsAndDoesNotGrowForASlowOne() throws Exception {
        Semaphore reads = new Semaphore(0);
        Peer peer = peers.connect(request -> {
            InputStream in = request.body().stream();
            do {
                reads.acquire();
            } while (in.readNBytes(40_000).length == 40_000);
            return Response.text("done");
        });
        Call call = peer.post("/").send(new byte[Peer.WINDOW], false);
        assertThat(peer.post("/echo").send(new byte[60_000], true).text()).hasSize(60_000);
        assertThat(call.sendWindow).isZero();
        reads.release();
        peer.until(() -> call.sendWindow > 0);
        assertThat(call.sendWindow).isLessThanOrEqualTo(40_000);
        reads.release();
        assertThat(call.send("", true).text()).isEqualTo("done");
    }

    @Test
    void theWindowGrowsForAHandlerThatKeepsUp() throws Exception {
        Peer peer = peers.connect(
                request -> Response.text("" + request.body().stream().transferTo(OutputStream.nullOutputStream())));
        Call call = peer.post("/");
        long sent = 0;
        for (; call.sendWindow < 2_000_000 && sent < 1_000_000_000; sent += 50_000) {
            call.send(new byte[50_000], false);
            peer.sync();
        }
        assertThat(call.sendWindow).isGreaterThanOrEqualTo(2_000_000);
        assertThat(call.send("", true).text()).isEqualTo("" + sent);
    }

    @Test
    void aWindowThatHasGrownCanBeFilledOnASmallBudget() throws Exception {
        int first = 100 * 20_000;
        CountDownLatch gate = new CountDownLatch(1);
        Peer peer = peers.connect(Servers.serving(request -> {
                    InputStream in = request.body().stream();
                    in.skipNBytes(first);
                    pass(gate);
                    return Response.text("" + in.transferTo(OutputStream.nullOutputStream()));
                })
                .maxBufferedBytes(2 << 20));
        Call call = peer.post("/");
        for (int sent = 0; sent < first; sent += 20_000) {
            call.send(new byte[20_000], false);
            peer.sync();
        }
        int rest = (int) call.sendWindow;
        assertThat(rest).isBetween(1, 512 * 1024);
        call.send(new byte[rest], false);
        peer.sync();
        gate.countDown();
        assertThat(call.send("", true).text()).isEqualTo("" + rest);
    }

    @Test
    void paddingIsGivenBackButEarnsNoLargerWindow() throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        Peer peer = peers.connect(request -> {
            pass(gate);
            return Response.text(request.body().text());
        });
        Call call = peer.post("/");
        byte[] padded = new byte[257];
        padded[0] = (byte) 255;
        padded[1] = 'x';
        for (int i = 0; i < 1000; i++) {
            peer.until(() -> call.room() >= padded.length);
            call.data(Peer.PADDED, padded);
            assertThat(call.sendWindow).isLessThan(Peer.WINDOW);
        }
        gate.countDown();
        assertThat(call.send("", true).text()).isEqualTo("x".repeat(1000));
    }

    @Test
    void contentBeyondTheWindowResetsItsStream() throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        Peer peer = peers.connect(_ -> {
            pass(gate);
            return Response.text("late");
        });
        Call call = peer.post("/").send(new byte[Peer.WINDOW], false);
        call.data(0, new byte[1]);
        assertThat(call.awaitReset()).isEqualTo(ErrorCode.FLOW_CONTROL_ERROR);
        gate.countDown();
        peer.assertAlive();
    }
}
