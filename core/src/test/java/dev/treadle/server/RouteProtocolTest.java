package dev.treadle.server;

import static dev.treadle.server.Servers.serving;
import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Completion;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.server.Peer.Call;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a route needs to speak a protocol of its own over HTTP/2, as gRPC does. */
class RouteProtocolTest {
    private static final RouteOptions ALWAYS_OK = RouteOptions.rewriteReplies(response -> Response.text(
            response.status().code() + " " + response.problemDetail().orElse("")));

    @RegisterExtension
    final Peers peers = new Peers();

    private final CountDownLatch entered = new CountDownLatch(1);
    private final CountDownLatch gate = new CountDownLatch(1);
    private final CompletableFuture<Completion> completion = new CompletableFuture<>();

    private void watch(Request request) {
        request.onComplete(end -> completion.complete(end));
        entered.countDown();
    }

    private Response hold(Request request) throws InterruptedException {
        watch(request);
        pass(gate);
        return Response.text("held");
    }

    private static Response readStream(Request request) throws IOException {
        request.markLongLived();
        return Response.text(new String(request.body().stream().readAllBytes(), UTF_8));
    }

    @Test
    void aRewriteWordsTheRefusalsThatSkipTheFilters() throws Exception {
        Peer peer = peers.connect(serving(ALWAYS_OK.around(this::hold))
                .maxRequests(1)
                .maxQueuedRequests(0)
                .deadline(Duration.ofMillis(500)));
        Call late = peer.get("/");
        peer.flush();
        pass(entered);
        assertThat(peer.get("/").text()).isEqualTo("503 the server is busy");
        assertThat(late.text()).isEqualTo("504 the request did not finish in 500 ms (deadline)");
        gate.countDown();
        assertThat(result(completion).status()).contains(Status.GATEWAY_TIMEOUT);
    }

    @Test
    void aClientsDeadlineOnlyShortensTheServersAndIsNotLogged() throws Exception {
        Router routes = Router.builder()
                .get(
                        "/longer",
                        RouteOptions.deadlineAtMost(Duration.ofDays(1))
                                .around(_ -> Response.text(Cancellation.current()
                                                .timeLeft()
                                                .orElseThrow()
                                                .toHours() + " hours")))
                .get(
                        "/shorter",
                        RouteOptions.deadlineAtMost(Duration.ofMillis(200)).around(this::hold))
                .build();
        Peer peer = peers.connect(Server.builder().port(0).handler(routes).deadline(Duration.ofMinutes(150)));
        assertThat(peer.get("/longer").text()).isEqualTo("2 hours");
        assertThat(peer.get("/shorter").status()).isEqualTo(504);
        gate.countDown();
        eventually().until(() -> peers.server().requests().running() == 0);
        assertThat(peers.log.lines()).noneMatch(line -> line.contains("deadline"));
    }

    @Test
    void aResetCancelsAPostThatAsksForIt() throws Exception {
        Peer peer = peers.connect(RouteOptions.cancelOnDisconnect().around(request -> {
            watch(request);
            request.cancellation().sleep(Duration.ofMinutes(1));
            return Response.text("late");
        }));
        Call call = peer.post("/").send("whole", true);
        pass(entered);
        call.cancel();
        peer.flush();
        assertThat(result(completion).failure()).containsInstanceOf(CancelledException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResetInTheMiddleOfSuchABodyIsACancellationAndNoBadRequest(boolean longLived) throws Exception {
        RouteOptions options = longLived ? RouteOptions.NONE : RouteOptions.cancelOnDisconnect();
        Peer peer = peers.connect(options.around(request -> {
            watch(request);
            return longLived
                    ? readStream(request)
                    : Response.text(request.body().text());
        }));
        Call call = peer.post("/").send("part", false);
        pass(entered);
        call.cancel();
        call.data(0, new byte[1]);
        assertThat(call.awaitReset()).isEqualTo(ErrorCode.STREAM_CLOSED);
        assertThat(result(completion).failure()).containsInstanceOf(CancelledException.class);
        assertThat(peers.log.lines()).noneMatch(line -> line.contains("refused") || line.contains("reset"));
    }

    @Test
    void aResponderHoldsMemoryWithinTheBudgetUntilItReturns() throws Exception {
        Peer peer = peers.connect(serving(_ -> Response.deferred(exchange -> {
                    List<?> seen = List.of(
                            exchange.hold(100_000),
                            exchange.hold(2 << 20),
                            peers.server().bufferedBytes());
                    exchange.send(Response.text(seen.toString()));
                }))
                .maxBufferedBytes(1 << 20));
        assertThat(peer.get("/").text()).isEqualTo("[true, false, 100000]");
    }

    @Test
    void aResponderCanMapAFailureAfterItsReplyHasBegun() throws Exception {
        RuntimeException failure = new NoSuchElementException("gone");
        Peer peer = peers.connect(Router.builder()
                .exception(NoSuchElementException.class, (_, e) -> Response.problem(Status.NOT_FOUND, e.getMessage()))
                .get(
                        "/",
                        request -> Response.deferred(exchange -> {
                            watch(request);
                            OutputStream out = exchange.start(Status.OK, Headers.EMPTY);
                            out.flush();
                            out.write(exchange.errorReply(failure)
                                    .problemDetail()
                                    .orElseThrow()
                                    .getBytes(UTF_8));
                        }))
                .build());
        assertThat(peer.get("/").text()).isEqualTo("gone");
        assertThat(result(completion).failure()).containsSame(failure);
    }

    @Test
    @Tag("slow")
    void anIdleLongLivedRequestLivesWhileItsClientAnswersPingsAndNoLonger() throws Exception {
        Peer peer = peers.connect(serving(RouteProtocolTest::readStream).readTimeout(Waits.ROOMY));
        Call call = peer.post("/").send("a", false);
        for (int i = 0; i < 2; i++) {
            peer.until(() -> !peer.pings.isEmpty());
            peer.frame(Peer.PING, Peer.ACK, 0, peer.pings.removeFirst());
        }
        assertThat(call.send("b", true).text()).isEqualTo("ab");
        peer.post("/").send("a", false);
        assertThat(peer.awaitClose().detail()).isEqualTo("no answer to a ping in 1 s (readTimeout)");
        eventually().until(() -> peers.server().streams().running() == 0);
    }
}
