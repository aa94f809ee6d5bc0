package dev.treadle.server;

import static dev.treadle.server.Servers.plain;
import static dev.treadle.server.Servers.serving;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Tunnel;
import dev.treadle.http.Version;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.server.Peer.Call;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What requests and replies mean in HTTP/2, and the ways into it. */
class Http2RequestTest {
    @RegisterExtension
    final Peers peers = new Peers();

    private static final String UPGRADE =
            "Host: a\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n";

    @Test
    void priorKnowledgeIsServedAndTheLimitsAreAnnounced() throws Exception {
        Peer peer = peers.connect(request ->
                Response.text(request.version() + " " + request.header("host").orElse("")));
        assertThat(peer.get("/").text()).isEqualTo("HTTP/2 a");
        assertThat(peer.settings).containsEntry(3, 1000L).containsEntry(8, 1L);
    }

    @Test
    void anUpgradeIsAnsweredOnStreamOne() throws Exception {
        Peer peer = peers.dial(serving(request -> Response.text(
                request.version() + " " + request.header("upgrade").isPresent())));
        peer.raw("GET / HTTP/1.1\r\n" + UPGRADE + "\r\n");
        assertThat(peer.readHttp1Head()).startsWith("HTTP/1.1 101");
        Call first = peer.next();
        peer.greet();
        assertThat(first.text()).isEqualTo("HTTP/2 false");
        peer.assertAlive();
    }

    @Test
    void anUpgradeWithABodyIsServedInHttp11() throws Exception {
        Peer peer = peers.dial(plain());
        peer.raw("POST /echo HTTP/1.1\r\n" + UPGRADE + "Content-Length: 2\r\n\r\nhi");
        assertThat(peer.readHttp1Head()).startsWith("HTTP/1.1 200").containsIgnoringCase("content-length: 2");
    }

    @Test
    void switchedOffItIgnoresAnUpgrade() throws Exception {
        Peer peer = peers.dial(plain().http2(false));
        peer.raw("GET /hello HTTP/1.1\r\n" + UPGRADE + "\r\n");
        assertThat(peer.readHttp1Head()).startsWith("HTTP/1.1 200");
    }

    @Test
    void switchedOffItRefusesThePreface() throws Exception {
        Peer peer = peers.dial(plain().http2(false));
        peer.raw("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
        assertThat(peer.readHttp1Head()).startsWith("HTTP/1.1 505");
    }

    @Test
    void aHeaderOfSeveralFramesGoesBothWays() throws Exception {
        Peer peer = peers.connect(request ->
                Response.text("ok").withHeader("x-big", request.header("x-big").orElse("")));
        byte[] noise = new byte[45_000];
        new Random(1).nextBytes(noise);
        String field = "x-big: " + Base64.getEncoder().encodeToString(noise);
        List<Call> calls = List.of(peer.get("/", field), peer.get("/", field), peer.get("/", field));
        for (Call call : calls) {
            assertThat(call.await().blocks.getFirst()).contains(field);
        }
        peer.assertAlive();
    }

    @Test
    void cookieCrumbsAreJoined() throws Exception {
        Peer peer = peers.connect(
                request -> Response.text(request.headers().all("cookie").toString()));
        assertThat(peer.get("/", "cookie: a=1", "x: y", "cookie: b=2").text()).isEqualTo("[a=1; b=2]");
    }

    @Test
    void aReplyDropsTheFieldsOfHttp11() throws Exception {
        Peer peer = peers.connect(
                _ -> Response.text("ok").withHeader("Connection", "close").withHeader("X-Kept", "Yes"));
        assertThat(peer.get("/").await().blocks.getFirst())
                .contains("x-kept: Yes")
                .noneMatch(field -> field.startsWith("connection"));
        peer.assertAlive();
    }

    @Test
    void trailersGoBothWays() throws Exception {
        Peer peer = peers.connect(
                request -> Response.ok(Body.streaming(out -> request.body().writeTo(out)))
                        .withTrailers(() -> request.body().trailers()));
        Call call = peer.post("/").send("hi", false);
        peer.headers(call.id, true, "x-sum: 7");
        assertThat(call.text()).isEqualTo("hi");
        assertThat(call.blocks.getLast()).containsExactly("x-sum: 7");
    }

    @Test
    void aHandlerAnswersWhileItsRequestIsStillComing() throws Exception {
        Peer peer = peers.connect(request -> Response.ok(Body.streaming(out -> echo(request.body().stream(), out))));
        Call call = peer.post("/")
                .send("ping", false)
                .awaitContent(4)
                .send("pong", false)
                .awaitContent(8);
        assertThat(call.send("", true).text()).isEqualTo("pingpong");
    }

    @Test
    void continueIsSentOnlyWhenTheBodyIsRead() throws Exception {
        Peer peer = peers.connect(plain());
        Call read = peer.post("/echo", "expect: 100-continue");
        peer.until(() -> !read.blocks.isEmpty());
        assertThat(read.blocks.getFirst()).containsExactly(":status: 100");
        assertThat(read.send("hi", true).text()).isEqualTo("hi");
        Call unread = peer.post("/hello", "expect: 100-continue", "content-length: 2");
        assertThat(unread.awaitReset()).isEqualTo(ErrorCode.NO_ERROR);
        assertThat(unread.blocks).hasSize(1);
    }

    @Test
    void refusalsKeepTheConnection() throws Exception {
        Peer peer = peers.connect(
                plain().maxRequestLineBytes(100).maxHeadBytes(1000).maxHeaderCount(3));
        assertThat(peer.get("/" + "a".repeat(200)).status()).isEqualTo(414);
        assertThat(peer.get("/hello", "x: " + "a".repeat(2000)).status()).isEqualTo(431);
        assertThat(peer.get("/hello", "a: 1", "b: 2", "c: 3", "d: 4").status()).isEqualTo(431);
        assertThat(peer.get("/a b").status()).isEqualTo(400);
        assertThat(peer.get("/hello", "host: b").status()).isEqualTo(400);
        assertThat(peer.get("/hello", "content-length: x").status()).isEqualTo(400);
        assertThat(peer.open(false, ":method: CONNECT", ":authority: a:1").status())
                .isEqualTo(501);
        peer.assertAlive();
    }

    @Test
    void aMalformedHeadResetsOnlyItsStream() throws Exception {
        Peer peer = peers.connect(plain());
        for (String field : List.of(
                "Upper: a",
                "a b: c",
                "x: a\r\nb",
                "x:  a",
                "connection: close",
                "transfer-encoding: chunked",
                "te: gzip",
                ":path: /again",
                ":status: 200",
                ":other: a",
                ":protocol: chat",
                "content-length: 1")) {
            assertThat(peer.get("/hello", field).awaitReset()).as(field).isEqualTo(ErrorCode.PROTOCOL_ERROR);
        }
        assertThat(peer.get("hello").awaitReset()).isEqualTo(ErrorCode.PROTOCOL_ERROR);
        assertThat(peer.open(true, ":method: GET", ":path: /").awaitReset()).isEqualTo(ErrorCode.PROTOCOL_ERROR);
        peer.assertAlive();
    }

    @Test
    void malformedContentResetsOnlyItsStream() throws Exception {
        Peer peer = peers.connect(plain());
        Call tooLong = peer.post("/echo", "content-length: 1").send("ab", false);
        Call tooShort = peer.post("/echo", "content-length: 3").send("ab", true);
        Call openTrailers = peer.post("/echo");
        peer.headers(openTrailers.id, false, "x: y");
        Call pseudoTrailers = peer.post("/echo");
        peer.headers(pseudoTrailers.id, true, ":path: /");
        for (Call call : List.of(tooLong, tooShort, openTrailers, pseudoTrailers)) {
            assertThat(call.awaitReset()).isEqualTo(ErrorCode.PROTOCOL_ERROR);
        }
        peer.assertAlive();
    }

    @Test
    void theRestOfADeclaredBodyIsSkippedAfterAnEarlySuccess() throws Exception {
        Peer peer = peers.connect(plain());
        Call call = peer.post("/hello", "content-length: 500000").await();
        assertThat(call.sendWindow).as("window by the end of the reply").isEqualTo(500_000);
        call.send(new byte[500_000], true);
        peer.assertAlive();
        assertThat(call.reset).isNull();
    }

    @Test
    void anyOtherEarlyReplyAsksTheClientToStop() throws Exception {
        Peer peer = peers.connect(plain().maxDiscardBytes(100).discardTimeout(Duration.ofMillis(50)));
        for (Call call : List.of(
                peer.post("/hello"),
                peer.post("/hello", "content-length: 101"),
                peer.post("/hello", "content-length: 100"),
                peer.post("/missing", "content-length: 100"))) {
            assertThat(call.awaitReset()).isEqualTo(ErrorCode.NO_ERROR);
            assertThat(call.ended).isTrue();
        }
    }

    @Test
    void aClientMayCutItsUploadShortAfterAnError() throws Exception {
        Peer peer = peers.connect(plain());
        Call call = peer.post("/missing", "content-length: 100");
        assertThat(call.status()).isEqualTo(404);
        call.send("", true);
        peer.assertAlive();
        assertThat(call.reset).isIn(null, ErrorCode.NO_ERROR);
    }

    @Test
    void lateFramesOnManyResetStreamsAreIgnored() throws Exception {
        Peer peer = peers.connect(plain());
        Call first = peer.post("/hello");
        first.awaitReset();
        for (int i = 0; i < 300; i++) {
            peer.post("/hello").awaitReset();
        }
        first.data(0, new byte[10]);
        peer.headers(first.id, true, "x-sum: 7");
        peer.assertAlive();
    }

    @Test
    void aRouteCanBeLimitedToOneVersion() throws Exception {
        Handler ok = _ -> Response.text("ok");
        Peer peer = peers.connect(Router.builder()
                .get("/1", Filter.only(Version.HTTP_1_1).around(ok))
                .get("/2", Filter.only(Version.HTTP_2).around(ok))
                .build());
        assertThat(peer.get("/1").awaitReset()).isEqualTo(ErrorCode.HTTP_1_1_REQUIRED);
        assertThat(peer.get("/2").text()).isEqualTo("ok");
    }

    @Test
    void anExtendedConnectOpensATunnel() throws Exception {
        Peer peer = peers.connect(_ -> Response.deferred(exchange -> {
            Tunnel tunnel = exchange.upgrade("chat", Headers.of("x-room", "1"));
            echo(tunnel.input(), tunnel.output());
        }));
        Call call = peer.request("CONNECT", "/", false, ":protocol: chat")
                .send("ping", false)
                .awaitContent(4);
        peer.assertAlive();
        assertThat(call.send("pong", true).text()).isEqualTo("pingpong");
        assertThat(call.blocks.getFirst()).contains("x-room: 1");
        assertThat(peer.request("CONNECT", "/", false, ":protocol: other").status())
                .isEqualTo(426);
    }

    @Test
    void aPlainRouteRefusesAnExtendedConnect() throws Exception {
        Peer peer = peers.connect(plain());
        assertThat(peer.request("CONNECT", "/hello", false, ":protocol: chat").status())
                .isEqualTo(400);
        peer.assertAlive();
    }

    private static void echo(InputStream in, OutputStream out) throws IOException {
        for (int b; (b = in.read()) >= 0; ) {
            out.write(b);
            out.flush();
        }
    }
}
