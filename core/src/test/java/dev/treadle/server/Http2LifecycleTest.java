package dev.treadle.server;

import static dev.treadle.server.Servers.plain;
import static dev.treadle.server.Servers.serving;
import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.staysTrue;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.server.Peer.Call;
import dev.treadle.server.Peer.GoAway;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Slots, cancellation, deadlines and the close of an HTTP/2 connection. */
class Http2LifecycleTest {
    @RegisterExtension
    final Peers peers = new Peers();

    private final CountDownLatch gate = new CountDownLatch(1);
    private final AtomicInteger started = new AtomicInteger();

    /** Ignores its cancellation. */
    private Response hold(Request request) throws InterruptedException {
        started.incrementAndGet();
        pass(gate);
        return Response.text("held " + request.path());
    }

    @Test
    void aSlotIsHeldUntilItsHandlerEnds() throws Exception {
        Peer peer = peers.connect(serving(this::hold).maxConcurrentStreams(1));
        Call first = peer.get("/first");
        assertThat(peer.get("/over").awaitReset()).isEqualTo(ErrorCode.REFUSED_STREAM);
        eventually().until(() -> started.get() == 1);
        first.cancel();
        peer.get("/withdrawn").cancel();
        Call second = peer.get("/second");
        peer.sync();
        staysTrue(() -> started.get() == 1);
        gate.countDown();
        assertThat(second.text()).isEqualTo("held /second");
        assertThat(started).hasValue(2);
    }

    @Test
    void aClientAtExactlyTheLimitIsNeverRefused() throws Exception {
        Peer peer = peers.connect(plain().maxConcurrentStreams(2));
        Call previous = peer.get("/hello");
        for (int i = 0; i < 1000; i++) {
            Call call = i % 2 == 0 ? peer.get("/hello") : peer.post("/echo").send("hello", true);
            assertThat(previous.text()).isEqualTo("hello");
            previous = call;
        }
    }

    @Test
    void aResetCancelsAGetButNotAPost() throws Exception {
        CompletableFuture<Cancellation> get = new CompletableFuture<>();
        CompletableFuture<Cancellation> post = new CompletableFuture<>();
        CompletableFuture<String> body = new CompletableFuture<>();
        Peer peer = peers.connect(request -> {
            (request.method().equals("GET") ? get : post).complete(request.cancellation());
            pass(gate);
            if (request.method().equals("POST")) {
                body.complete(request.body().text());
            }
            return Response.text("late");
        });
        List<Call> calls = List.of(peer.get("/"), peer.post("/").send("whole", true));
        Cancellation ofGet = result(get);
        Cancellation ofPost = result(post);
        calls.forEach(Call::cancel);
        peer.sync();
        eventually().until(ofGet::isCancelled);
        gate.countDown();
        assertThat(result(body)).isEqualTo("whole");
        assertThat(ofPost.isCancelled()).isFalse();
        peer.assertAlive();
    }

    @Test
    void aFailureAfterTheHeadResetsOnlyItsStream() throws Exception {
        Peer peer = peers.connect(_ -> Response.ok(Body.streaming(out -> {
            out.write(1);
            out.flush();
            throw new IllegalStateException("broken");
        })));
        Call call = peer.get("/");
        assertThat(call.awaitReset()).isEqualTo(ErrorCode.INTERNAL_ERROR);
        assertThat(call.ended).isFalse();
        assertThat(peers.log.awaitError()).hasMessage("broken");
        peer.assertAlive();
    }

    @Test
    void aStalledBodyTimesOutAlone() throws Exception {
        Peer peer = peers.connect(plain().readTimeout(Duration.ofMillis(100)));
        assertThat(peer.post("/echo").status()).isEqualTo(408);
        peer.assertAlive();
    }

    @Test
    void aDeadlineAnswersForAStuckHandlerAndEndsItsUpload() throws Exception {
        Peer peer = peers.connect(Servers.routes()
                .post("/", RouteOptions.deadline(Duration.ofMillis(50)).around(this::hold))
                .build());
        Call call = peer.post("/");
        assertThat(call.status()).isEqualTo(504);
        assertThat(call.awaitReset()).isEqualTo(ErrorCode.NO_ERROR);
        gate.countDown();
        peer.assertAlive();
    }

    @Test
    void aRequestBeyondTheServersBoundGets503() throws Exception {
        Peer peer = peers.connect(serving(this::hold).maxRequests(1).maxQueuedRequests(0));
        Call held = peer.get("/");
        peer.flush();
        eventually().until(() -> started.get() == 1);
        assertThat(peer.get("/").status()).isEqualTo(503);
        gate.countDown();
        assertThat(held.status()).isEqualTo(200);
    }

    @Test
    void aStopServesWhatWasOnItsWayAndNothingAfterTheLastGoAway() throws Exception {
        Peer peer = peers.connect(this::hold);
        Call slow = peer.get("/slow");
        peer.sync();
        Future<Boolean> stop = inBackground(() -> {
            peers.server().stop(Duration.ofMinutes(1));
            return true;
        });
        peer.until(() -> !peer.pings.isEmpty());
        Call crossing = peer.get("/crossing");
        peer.frame(Peer.PING, Peer.ACK, 0, peer.pings.getFirst());
        peer.until(() -> peer.goAways.size() == 2);
        Call late = peer.post("/late").send("ignored", true);
        peer.sync();
        gate.countDown();
        peer.awaitClose();
        assertThat(peer.goAways)
                .containsExactly(
                        new GoAway(Integer.MAX_VALUE, ErrorCode.NO_ERROR, ""),
                        new GoAway(crossing.id, ErrorCode.NO_ERROR, ""));
        assertThat(slow.text()).isEqualTo("held /slow");
        assertThat(crossing.text()).isEqualTo("held /crossing");
        assertThat(late.blocks).isEmpty();
        assertThat(result(stop)).isTrue();
        assertThat(started).hasValue(2);
    }

    @Test
    @Tag("slow")
    void anIdleConnectionClosesInTwoStepsEvenIfThePingIsNotAnswered() throws Exception {
        Peer peer = peers.connect(plain().idleTimeout(Waits.ROOMY));
        peer.awaitClose();
        assertThat(peer.goAways).extracting(GoAway::lastStream).containsExactly(Integer.MAX_VALUE, 0);
    }

    @Test
    void aLostConnectionFreesRunningAndWaitingStreams() throws Exception {
        Peer peer = peers.connect(serving(this::hold).maxConcurrentStreams(1));
        Call running = peer.post("/", "x: " + "a".repeat(30_000)).send(new byte[50_000], true);
        eventually().until(() -> started.get() == 1);
        running.cancel();
        peer.post("/", "x: " + "a".repeat(30_000)).send(new byte[50_000], false);
        peer.sync();
        assertThat(peers.server().bufferedBytes()).isGreaterThan(100_000);
        peer.close();
        gate.countDown();
    }
}
