package dev.treadle.server;

import static dev.treadle.server.Servers.plain;
import static dev.treadle.server.Servers.serving;
import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Response;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.server.Peer.Call;
import dev.treadle.server.Peer.GoAway;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The bounds on a peer that makes work and achieves nothing, and the busy clients that they must spare. */
class Http2GuardTest {
    @RegisterExtension
    final Peers peers = new Peers();

    @ParameterizedTest
    @ValueSource(strings = {"resets", "PING", "SETTINGS", "empty DATA", "stream errors", "no effect"})
    void aFloodEndsInGoAway(String kind) throws Exception {
        Peer peer = peers.connect(plain().maxConcurrentStreams(10));
        Call open = peer.post("/echo");
        for (int i = 0; i < 30_000; i++) {
            switch (kind) {
                case "resets" -> peer.post("/echo").cancel();
                case "PING" -> peer.frame(Peer.PING, 0, 0, new byte[8]);
                case "SETTINGS" -> peer.frame(Peer.SETTINGS, 0, 0, new byte[0]);
                case "empty DATA" -> open.data(0, new byte[0]);
                case "stream errors" -> peer.open(true, "a: b");
                default -> peer.frame(0x42, 0, 0, new byte[0]);
            }
        }
        GoAway last = peer.awaitClose();
        assertThat(last.code()).isEqualTo(ErrorCode.ENHANCE_YOUR_CALM);
        assertThat(last.detail()).contains(kind);
    }

    @ParameterizedTest
    @CsvSource({"0, 30000", "16384, 30"})
    void aFieldBlockThatNeverEndsEndsInGoAway(int size, int frames) throws Exception {
        Peer peer = peers.connect(plain());
        peer.frame(Peer.HEADERS, 0, 1, new byte[0]);
        for (int i = 0; i < frames; i++) {
            peer.frame(Peer.CONTINUATION, 0, 1, new byte[size]);
        }
        assertThat(peer.awaitClose().code()).isEqualTo(ErrorCode.ENHANCE_YOUR_CALM);
    }

    @ParameterizedTest
    @ValueSource(strings = {"\0\0\0\1\0\0\0\0\1", "\0\0\11\1\5\0\0\0\1abc"})
    @Tag("slow")
    void aHeadThatStallsBetweenFramesOrInsideOneTimesOut(String start) throws Exception {
        Peer peer = peers.connect(plain().headTimeout(Waits.ROOMY));
        peer.raw(start);
        assertThat(peer.awaitClose().detail()).contains("field block", "headTimeout");
    }

    @Test
    void aPeerThatNeverReadsHoldsLittleAndIsClosed() throws Exception {
        byte[] large = new byte[4_000_000];
        Peer peer = peers.connect(serving(_ -> Response.ok(Body.of(large))).writeTimeout(Duration.ofMillis(300)))
                .openWindows();
        for (int i = 0; i < 200; i++) {
            peer.get("/");
        }
        peer.flush();
        eventually().until(() -> {
            assertThat(peers.server().bufferedBytes()).isLessThan(2_000_000);
            return peers.server().connectionCount() == 0;
        });
    }

    @Test
    void bodiesThatNobodyReadsStayWithinTheBudget() throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        Peer peer = peers.connect(serving(request -> {
                    pass(gate);
                    return Response.text("" + request.body().stream().transferTo(OutputStream.nullOutputStream()));
                })
                .maxBufferedBytes(4 << 20));
        List<Call> calls = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            calls.add(peer.post("/").send(new byte[60_000], true));
        }
        peer.sync();
        assertThat(peers.server().bufferedBytes()).isLessThan(1_400_000);
        gate.countDown();
        List<Integer> statuses = new ArrayList<>();
        for (Call call : calls) {
            statuses.add(call.status());
        }
        assertThat(statuses).containsOnly(200, 503);
    }

    @Test
    void aClientThatCancelsEveryCallLaterIsNeverCutOff() throws Exception {
        Peer peer = peers.connect(plain().maxConcurrentStreams(100));
        for (int round = 0; round < 100; round++) {
            List<Call> calls =
                    IntStream.range(0, 100).mapToObj(_ -> peer.post("/echo")).toList();
            peer.sync();
            calls.forEach(Call::cancel);
        }
        peer.assertAlive();
    }

    @Test
    void aClientThatCancelsMostCallsAtOnceIsNeverCutOffWhileOthersComplete() throws Exception {
        Peer peer = peers.connect(plain().maxConcurrentStreams(100));
        peer.grant(1 << 20);
        for (int round = 0; round < 400; round++) {
            List<Call> kept = new ArrayList<>();
            for (int i = 0; i < 20; i++) {
                kept.add(peer.get("/hello"));
                peer.get("/hello").cancel();
                peer.get("/hello").cancel();
            }
            for (Call call : kept) {
                assertThat(call.await().ended).isTrue();
            }
        }
        peer.assertAlive();
    }
}
