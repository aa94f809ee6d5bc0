package dev.treadle.client;

import static dev.treadle.client.FrameServer.ACK;
import static dev.treadle.client.FrameServer.DATA;
import static dev.treadle.client.FrameServer.ENABLE_PUSH;
import static dev.treadle.client.FrameServer.END_HEADERS;
import static dev.treadle.client.FrameServer.HEADERS;
import static dev.treadle.client.FrameServer.INITIAL_WINDOW_SIZE;
import static dev.treadle.client.FrameServer.MAX_CONCURRENT_STREAMS;
import static dev.treadle.client.FrameServer.PING;
import static dev.treadle.client.FrameServer.PUSH_PROMISE;
import static dev.treadle.client.FrameServer.RST_STREAM;
import static dev.treadle.client.FrameServer.WINDOW_UPDATE;
import static dev.treadle.client.Rig.awaitNoPermits;
import static dev.treadle.client.Rig.eventually;
import static dev.treadle.client.Rig.failure;
import static dev.treadle.client.Rig.noise;
import static dev.treadle.client.Rig.result;
import static dev.treadle.client.Rig.start;
import static dev.treadle.client.Rig.to;
import static dev.treadle.client.Rig.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.client.FrameServer.Frame;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.codec.http2.ErrorCode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** HTTP/2 against a server that is scripted frame by frame. */
class Http2ClientTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private ServerSocket listener;
    private Client client;

    @BeforeEach
    void listen() throws IOException {
        listener = rig.listen();
        use(builder -> builder);
    }

    private void use(UnaryOperator<ClientBuilder> settings) {
        client = rig.client(settings.apply(to(listener).version(Version.HTTP_2)));
    }

    private FrameServer accept(int... settings) throws IOException {
        return new FrameServer(rig.accept(listener), settings);
    }

    /** A connection that has answered stream 1. */
    private FrameServer warm(int... settings) throws Exception {
        Future<Response> call = call();
        FrameServer server = accept(settings);
        answer(server, call);
        return server;
    }

    private Future<Response> call() {
        return client.sendAsync(Request.get("/"));
    }

    private Future<Response> post(int size) {
        return client.sendAsync(Request.post("/", Body.of(noise(size))));
    }

    private static void answer(FrameServer server, Future<Response> call) throws Exception {
        server.reply(server.next(HEADERS).stream(), "ok");
        assertThat(result(call).body().text()).isEqualTo("ok");
    }

    @AfterEach
    void everyPermitIsBack() {
        awaitNoPermits(client);
    }

    @Test
    void aRequestHasItsPseudoHeadersFirstAndNoFieldOfTheConnection() throws Exception {
        Future<Response> call = client.sendAsync(Request.post("/a?b", Body.of("hi"))
                .withHeader("X-Name", "v")
                .withHeader("Connection", "keep-alive")
                .withHeader("Keep-Alive", "timeout=5")
                .withHeader("TE", "gzip")
                .withHeader("Host", "other.test"));
        FrameServer server = accept();
        assertThat(server.clientSettings).containsEntry(ENABLE_PUSH, 0);
        List<String> fields = server.next(HEADERS).fields();
        assertThat(fields.subList(0, 4))
                .containsExactlyInAnyOrder(":method: POST", ":scheme: http", ":authority: other.test", ":path: /a?b");
        assertThat(fields.subList(4, fields.size()))
                .containsExactlyInAnyOrder(
                        "x-name: v", "user-agent: Treadle", "accept-encoding: gzip", "content-length: 2");
        assertThat(server.next(DATA).ends()).isTrue();
        server.headers(1, true, ":status=204");
        assertThat(result(call).status()).isEqualTo(Status.NO_CONTENT);
    }

    @Test
    void interimRepliesArePassedOverAndTrailersGoBothWays() throws Exception {
        Body body = Body.streaming(out -> out.write('x')).withTrailers(() -> Headers.of("Sum", "1"));
        Future<Response> call = client.sendAsync(Request.post("/", body));
        FrameServer server = accept();
        server.next(HEADERS);
        server.headers(1, false, ":status=100");
        server.content(1);
        assertThat(server.next(HEADERS).fields()).containsExactly("sum: 1");
        server.headers(1, false, ":status=103", "link=</a>");
        server.headers(1, false, ":status=200");
        server.data(1, false, "ok");
        server.headers(1, true, "sum=2");
        Response response = result(call);
        assertThat(response.header("link")).isEmpty();
        assertThat(response.body().text()).isEqualTo("ok");
        assertThat(response.body().trailers().first("sum")).contains("2");
    }

    @Test
    void aReplyToHeadHasALengthAndNoContent() throws Exception {
        Future<Response> call = client.sendAsync(Request.head("/"));
        FrameServer server = accept();
        server.headers(server.next(HEADERS).stream(), true, ":status=200", "content-length=9");
        assertThat(result(call).header("content-length")).contains("9");
    }

    /** Frames are split by bars: H is a head and D content, and in lower case they leave the stream open. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "H a=b",
                "H :status=20",
                "H :status=2x0",
                "H :status=600",
                "H :status=200 :status=200",
                "H :status=200 :path=/",
                "H a=b :status=200",
                "H :status=200 Upper=b",
                "H :status=200 connection=close",
                "H :status=200 transfer-encoding=chunked",
                "H :status=200 a=b\nc",
                "H :status=200 content-length=x",
                "H :status=200 content-length=3",
                "H :status=100",
                "h :status=101",
                "D early",
                "h :status=200 content-length=3|D ab",
                "h :status=200 content-length=1|D ab",
                "h :status=204|D a",
                "h :status=200|h a=b",
                "h :status=200|H :status=200",
                "h :status=200 content-length=3|d ab|H a=b"
            })
    void aMalformedReplyFailsItsCallAndNotItsConnection(String script) throws Exception {
        Future<Response> call = call();
        FrameServer server = accept();
        server.next(HEADERS);
        for (String frame : script.split("\\|", -1)) {
            boolean end = Character.isUpperCase(frame.charAt(0));
            if (Character.toUpperCase(frame.charAt(0)) == 'H') {
                server.headers(1, end, frame.substring(2).split(" ", -1));
            } else {
                server.data(1, end, frame.substring(2));
            }
        }
        assertThat(failure(Kind.MALFORMED, call)).hasMessageContaining("127.0.0.1:" + listener.getLocalPort());
        assertThat(server.sync()).allMatch(frame -> frame.type() == RST_STREAM);
        answer(server, call());
    }

    @Test
    void aHeadPastALimitNamesIt() throws Exception {
        use(builder -> builder.maxHeaderCount(1));
        Future<Response> call = call();
        FrameServer server = accept();
        server.headers(server.next(HEADERS).stream(), true, ":status=200", "a=1", "b=2");
        assertThat(failure(Kind.TOO_LARGE, call)).hasMessageContaining("maxHeaderCount");
    }

    @ParameterizedTest
    @ValueSource(strings = {"promise", "push setting", "even stream", "idle stream"})
    void aFaultOfTheConnectionEndsInGoAway(String fault) throws Exception {
        Future<Response> call = call();
        FrameServer server = accept();
        server.next(HEADERS);
        switch (fault) {
            case "promise" -> server.frame(PUSH_PROMISE, END_HEADERS, 1, new byte[] {0, 0, 0, 2});
            case "push setting" -> server.settings(ENABLE_PUSH, 1);
            case "even stream" -> server.headers(2, true, ":status=200");
            default -> server.data(9, true, "x");
        }
        failure(Kind.MALFORMED, call);
        server.expectGoAway(ErrorCode.PROTOCOL_ERROR);
    }

    @Test
    void aServerOfHttp1IsSaidNotToBeHttp2() throws Exception {
        listener = rig.script(socket -> {
            write(socket, "HTTP/1.1 400 Bad Request|Content-Length: 0||");
            socket.getInputStream().readAllBytes();
        });
        use(builder -> builder);
        assertThat(failure(Kind.MALFORMED, call())).hasMessageContaining("it is not HTTP/2");
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 200_000})
    void aRefusedPostIsSentAgain(int size) throws Exception {
        Future<Response> call = post(size);
        FrameServer server = accept(INITIAL_WINDOW_SIZE, 1 << 20);
        server.grant(0, 1 << 20);
        server.next(HEADERS);
        server.content(size);
        server.reset(1, ErrorCode.REFUSED_STREAM);
        assertThat(server.next(HEADERS).stream()).isEqualTo(3);
        assertThat(server.content(size)).isEqualTo(noise(size));
        server.reply(3, "ok");
        assertThat(result(call).body().text()).isEqualTo("ok");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aServerThatServesNothingIsGivenUp(boolean goAway) throws Exception {
        AtomicInteger tries = new AtomicInteger();
        listener = rig.script(socket -> {
            FrameServer server = new FrameServer(socket);
            while (true) {
                int stream = server.next(HEADERS).stream();
                tries.incrementAndGet();
                if (goAway) {
                    server.goAway(Integer.MAX_VALUE, ErrorCode.NO_ERROR);
                    server.goAway(0, ErrorCode.NO_ERROR);
                } else {
                    server.reset(stream, ErrorCode.REFUSED_STREAM);
                }
            }
        });
        use(builder -> builder);
        assertThat(failure(Kind.DISCONNECTED, post(0)).isUnprocessed()).isTrue();
        assertThat(tries).hasValue(4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aResetFailsTheCallWithItsCodeAndNothingIsSentAgain(boolean afterHead) throws Exception {
        FrameServer server = warm();
        Future<Response> call = call();
        server.next(HEADERS);
        if (afterHead) {
            server.headers(3, false, ":status=200");
            server.data(3, false, "part");
        }
        ErrorCode code = afterHead ? ErrorCode.REFUSED_STREAM : ErrorCode.INTERNAL_ERROR;
        server.reset(3, code);
        ClientException failure = failure(Kind.DISCONNECTED, call);
        assertThat(failure.resetCode()).hasValue(code.number());
        assertThat(failure.isUnprocessed()).isFalse();
        assertThat(server.sync()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1000, 200, true", "1000, 413, true", "1000, 413, false", "500000, 200, true", "500000, 413, false"})
    void aWholeReplyEndsAnUploadThatIsNotWanted(int size, int status, boolean reset) throws Exception {
        FrameServer server = warm(INITIAL_WINDOW_SIZE, 10);
        Future<Response> call = post(size);
        server.next(HEADERS);
        server.content(10);
        server.headers(3, false, ":status=" + status);
        server.data(3, true, "enough");
        if (reset) {
            server.reset(3, ErrorCode.NO_ERROR);
        } else {
            assertThat(server.next(RST_STREAM).code()).isEqualTo(ErrorCode.CANCEL);
        }
        assertThat(result(call).status().code()).isEqualTo(status);
        assertThat(result(call).body().text()).isEqualTo("enough");
    }

    @Test
    void anUploadThatIsAcceptedEarlyIsStillSentWhole() throws Exception {
        FrameServer server = warm();
        Future<Response> call = post(100_000);
        server.next(HEADERS);
        server.content(65_535);
        server.headers(3, true, ":status=202");
        server.goAway(3, ErrorCode.NO_ERROR);
        server.grant(0, 100_000);
        server.grant(3, 100_000);
        server.content(100_000 - 65_535);
        assertThat(result(call).status().code()).isEqualTo(202);
    }

    @Test
    void anUploadKeepsToBothWindowsAndToAChangeOfThem() throws Exception {
        FrameServer server = warm(INITIAL_WINDOW_SIZE, 1000);
        Future<Response> call = post(100_000);
        server.next(HEADERS);
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        all.write(server.content(1000));
        server.settings(INITIAL_WINDOW_SIZE, 0);
        server.grant(3, 1000);
        assertThat(server.sync()).isEmpty();
        server.grant(3, 500);
        all.write(server.content(500));
        server.settings(INITIAL_WINDOW_SIZE, 1 << 20);
        all.write(server.content(65_535 - 1500));
        assertThat(server.sync()).isEmpty();
        server.grant(0, 1 << 20);
        all.write(server.content(100_000 - 65_535));
        assertThat(all.toByteArray()).isEqualTo(noise(100_000));
        server.reply(3, "ok");
        assertThat(result(call).body().text()).isEqualTo("ok");
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, 100_000})
    void anUploadThatGetsNoWindowTimesOut(int size) throws Exception {
        use(builder -> builder.writeTimeout(Duration.ofMillis(100)));
        FrameServer server = warm(INITIAL_WINDOW_SIZE, 0);
        assertThat(failure(Kind.TIMEOUT, post(size))).hasMessageContaining("writeTimeout");
        server.next(HEADERS);
        assertThat(server.next(RST_STREAM).code()).isEqualTo(ErrorCode.CANCEL);
    }

    /** Starts a POST that only its socket holds back. */
    private Future<Response> postWithoutEnd(FrameServer server) throws IOException {
        server.settings(INITIAL_WINDOW_SIZE, 1 << 30);
        server.grant(0, 1 << 30);
        Future<Response> call = client.sendAsync(Request.post("/", Body.streaming(out -> {
            for (int i = 0; i < 1 << 16; i++) {
                out.write(new byte[1 << 14]);
            }
        })));
        server.next(HEADERS);
        return call;
    }

    @Test
    void aSocketThatTakesNothingTimesOut() throws Exception {
        use(builder -> builder.writeTimeout(Duration.ofMillis(100)));
        assertThat(failure(Kind.TIMEOUT, postWithoutEnd(warm()))).hasMessageContaining("writeTimeout");
    }

    /** The writer and the reader race to find it out. */
    @RepeatedTest(20)
    void aConnectionThatBreaksUnderAnUploadFailsItsCallAtOnce() throws Exception {
        FrameServer server = warm();
        Future<Response> call = postWithoutEnd(server);
        server.next(DATA);
        server.socket.setSoLinger(true, 0);
        server.socket.close();
        assertThat(failure(Kind.DISCONNECTED, call).resetCode()).isEmpty();
    }

    private Response openWithFullWindow(FrameServer server) throws Exception {
        Future<Response> call = start(() -> client.open(Request.get("/")));
        int stream = server.next(HEADERS).stream();
        server.headers(stream, false, ":status=200");
        Response response = result(call);
        for (int left = server.clientSettings.get(INITIAL_WINDOW_SIZE); left > 0; left -= 16_384) {
            server.frame(DATA, 0, stream, new byte[Math.min(left, 16_384)]);
        }
        assertThat(server.sync()).isEmpty();
        return response;
    }

    @Test
    void aReplyGetsWindowOnlyAsItIsReadAndHoldsUpNoOther() throws Exception {
        FrameServer server = warm();
        try (Response unread = openWithFullWindow(server)) {
            answer(server, call());
            unread.body().stream().readNBytes(server.clientSettings.get(INITIAL_WINDOW_SIZE));
            assertThat(server.next(WINDOW_UPDATE).stream()).isEqualTo(3);
        }
    }

    @Test
    void contentPastTheWindowResetsTheStream() throws Exception {
        FrameServer server = warm();
        Response response = openWithFullWindow(server);
        server.data(3, false, "x");
        assertThat(server.next(RST_STREAM).code()).isEqualTo(ErrorCode.FLOW_CONTROL_ERROR);
        failure(Kind.MALFORMED, () -> response.body().bytes());
    }

    @Test
    void aSmallBudgetStillHoldsManyUnreadRepliesAndGetsItsBytesBack() throws Exception {
        use(builder -> builder.maxBufferedBytes(4 << 20));
        FrameServer server = warm();
        for (int round = 0; round < 3; round++) {
            List<Response> unread = new ArrayList<>();
            for (int i = 0; i < 16; i++) {
                unread.add(openWithFullWindow(server));
            }
            for (Response response : unread) {
                assertThat(response.body().stream().read()).isZero();
                response.close();
                assertThat(server.next(RST_STREAM).code()).isEqualTo(ErrorCode.CANCEL);
            }
        }
    }

    @Test
    void cancellingACallResetsItsStreamAndLetsTheNextOneIn() throws Exception {
        FrameServer server = warm(MAX_CONCURRENT_STREAMS, 1);
        Future<Response> first = call();
        server.next(HEADERS);
        Future<Response> givesUp = call();
        Future<Response> next = call();
        eventually().until(() -> client.limits().getFirst().running() == 3);
        givesUp.cancel(true);
        eventually().until(() -> client.limits().getFirst().running() == 2);
        assertThat(server.sync()).isEmpty();
        first.cancel(true);
        assertThat(server.next(RST_STREAM).code()).isEqualTo(ErrorCode.CANCEL);
        server.reply(3, "crossed the reset");
        answer(server, next);
    }

    @Test
    void aWaitForAStreamIsBoundedAndEndsWhenTheLimitRises() throws Exception {
        use(builder -> builder.queueTimeout(Duration.ofMillis(100)));
        FrameServer server = warm();
        server.settings(MAX_CONCURRENT_STREAMS, 0);
        server.sync();
        assertThatThrownBy(() -> result(call()))
                .isInstanceOf(LimitExceededException.class)
                .hasMessageContaining("queueTimeout");
        server.settings(MAX_CONCURRENT_STREAMS, 1);
        server.sync();
        answer(server, call());
    }

    /** {@code warns} is the GOAWAY that names no stream, which comes before the connection has answered any. */
    @ParameterizedTest
    @CsvSource({"1000, false, 200", "50, false, 200", "1, false, 20", "1, true, 20"})
    void callsBeyondTheStreamLimitWaitAndEachRunsOnce(int perConnection, boolean warns, int calls) throws Exception {
        Queue<String> run = new ConcurrentLinkedQueue<>();
        AtomicInteger mostOpen = new AtomicInteger();
        listener = rig.script(socket -> {
            FrameServer server = new FrameServer(socket, MAX_CONCURRENT_STREAMS, warns ? 1 : 10);
            AtomicInteger open = new AtomicInteger();
            for (int served = 0; ; ) {
                Frame frame = server.read();
                if (frame.type() == HEADERS && served++ < perConnection) {
                    run.add(frame.path());
                    mostOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
                    if (served == perConnection) {
                        server.goAway(warns ? Integer.MAX_VALUE : frame.stream(), ErrorCode.NO_ERROR);
                    }
                    var _ = start(() -> {
                        Thread.sleep(5); // The server's work.
                        open.decrementAndGet();
                        server.reply(frame.stream(), frame.path());
                        return null;
                    });
                }
            }
        });
        use(builder -> builder);
        List<String> paths = IntStream.range(0, calls).mapToObj(i -> "/" + i).toList();
        var replies = paths.stream()
                .map(path -> client.sendAsync(Request.post(path, Body.of("x"))))
                .toList();
        for (int i = 0; i < calls; i++) {
            assertThat(result(replies.get(i)).body().text()).isEqualTo(paths.get(i));
        }
        assertThat(run).containsExactlyInAnyOrderElementsOf(paths);
        assertThat(mostOpen).hasValueLessThanOrEqualTo(10);
    }

    @Test
    void aPostThatMayHaveRunIsNotSentAgainAndItsFailureNamesTheGoAway() throws Exception {
        FrameServer server = warm();
        Future<Response> call = post(0);
        server.next(HEADERS);
        server.goAway(3, ErrorCode.ENHANCE_YOUR_CALM);
        server.socket.shutdownOutput();
        ClientException failure = failure(Kind.DISCONNECTED, call);
        assertThat(failure).hasMessageContaining("ENHANCE_YOUR_CALM");
        assertThat(failure.isUnprocessed()).isFalse();
    }

    @Test
    void aGetOnAConnectionThatDiesIsSentAgain() throws Exception {
        FrameServer server = warm();
        Future<Response> call = call();
        server.next(HEADERS);
        server.socket.close();
        answer(accept(), call);
    }

    @Test
    void aConnectionThatHasGoneSilentCostsOneCall() throws Exception {
        FrameServer server = warm();
        failure(
                Kind.TIMEOUT,
                () -> client.withReadTimeout(Duration.ofMillis(200)).send(Request.get("/")));
        warm();
        server.next(HEADERS);
        server.next(RST_STREAM);
        server.expectGoAway(ErrorCode.NO_ERROR);
    }

    @Test
    void aLongLivedStreamLastsWhilePingsAreAnswered() throws Exception {
        use(builder -> builder.pingInterval(Duration.ofMillis(100)).writeTimeout(Rig.ROOMY));
        Future<byte[]> call =
                start(() -> client.longLived().open(Request.get("/")).body().bytes());
        FrameServer server = accept();
        server.headers(server.next(HEADERS).stream(), false, ":status=200");
        server.frame(PING, ACK, 0, server.next(PING).bytes());
        server.next(PING);
        assertThat(failure(Kind.TIMEOUT, call)).hasMessageContaining("pingInterval");
    }

    @Test
    void anIdleConnectionIsClosedInGoodOrder() throws Exception {
        use(builder -> builder.idleTimeout(Rig.ROOMY));
        warm().expectGoAway(ErrorCode.NO_ERROR);
        warm();
    }

    @Test
    void anOldConnectionFinishesItsStreamsAndTakesNoMore() throws Exception {
        use(builder -> builder.maxConnectionAge(Rig.ROOMY));
        Future<Response> slow = call();
        FrameServer old = accept(MAX_CONCURRENT_STREAMS, 1);
        old.next(HEADERS);
        warm();
        old.reply(1, "late");
        assertThat(result(slow).body().text()).isEqualTo("late");
        old.expectGoAway(ErrorCode.NO_ERROR);
    }

    @Test
    void closingTheClientEndsCallsThatRunAndCallsThatWait() throws Exception {
        FrameServer server = warm(MAX_CONCURRENT_STREAMS, 1);
        List<Future<Response>> calls = List.of(call(), call());
        server.next(HEADERS);
        client.close();
        calls.forEach(call -> failure(Kind.CLOSED, call));
    }
}
