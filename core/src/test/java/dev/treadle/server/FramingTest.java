package dev.treadle.server;

import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Wire.letters;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.server.Wire.Reply;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How HTTP/1.1 and HTTP/1.0 messages are delimited, and what becomes of the connection after each. */
class FramingTest {
    private static final String CHUNKED = "Transfer-Encoding: chunked";
    private static final String EXPECT = "Expect: 100-continue";

    @RegisterExtension
    final Servers servers = new Servers();

    private static Response streamed(String text) {
        return Response.ok(Body.streaming(out -> out.write(text.getBytes(UTF_8))));
    }

    @Test
    void aConnectionServesManyRequestsUntilTheClientAsksForTheClose() throws Exception {
        Wire wire = servers.connect(Servers.plain());
        for (int i = 0; i < 10; i++) {
            wire.assertReusable();
        }
        assertThat(wire.request("GET /hello", "Connection: TE, Close")
                        .readLast()
                        .body())
                .isEqualTo("hello");
    }

    @Test
    void aHandlerCanAskForTheClose() throws Exception {
        Wire wire = servers.connect(_ -> Response.text("bye").withHeader("Connection", "close"));
        assertThat(wire.request("GET /").readLast().body()).isEqualTo("bye");
    }

    @Test
    void aConnectionOutlivesErrorReplies() throws Exception {
        Wire wire = servers.connect(_ -> {
            throw new IOException("broken");
        });
        assertThat(wire.get("/").status()).isEqualTo(500);
        assertThat(servers.log.awaitError()).hasMessage("broken");
        wire.assertReusable();
    }

    @Test
    void aReplyHasTheCurrentDateUnlessItsHandlerSetOne() throws Exception {
        String own = "Sun, 06 Nov 1994 08:49:37 GMT";
        Wire wire = servers.connect(_ -> Response.text("").withHeader("date", own));
        Instant date =
                DateTimeFormatter.RFC_1123_DATE_TIME.parse(wire.get("/hello").header("Date"), Instant::from);
        assertThat(date).isBetween(Instant.now().minusSeconds(60), Instant.now());
        assertThat(wire.get("/").header("Date")).isEqualTo(own);
    }

    @Test
    void headKeepsTheLengthAndNeverClaimsAWrongOne() throws Exception {
        Wire wire = servers.connect(request -> switch (request.path()) {
            case "/text" -> Response.text("x".repeat(1694));
            case "/known" -> Response.of(Status.OK).withHeader("Content-Length", "77");
            default -> streamed("rows");
        });
        assertThat(wire.request("HEAD /text").readHead().header("Content-Length"))
                .isEqualTo("1694");
        assertThat(wire.request("HEAD /known").readHead().header("Content-Length"))
                .isEqualTo("77");
        assertThat(wire.request("HEAD /rows").readHead().header("Content-Length"))
                .isNull();
        wire.assertReusable();
    }

    @ParameterizedTest
    @ValueSource(ints = {204, 205, 304})
    void aStatusWithNoContentSendsNoneWhateverTheHandlerWrites(int code) throws Exception {
        Status status = Status.of(code);
        Wire wire = servers.connect(request -> switch (request.path()) {
            case "/none" -> Response.of(status);
            case "/bytes" -> Response.of(status, Body.of("oops"));
            case "/stream" -> streamed("oops").withStatus(status);
            case "/closed" ->
                Response.deferred(
                        exchange -> exchange.start(status, Headers.EMPTY).close());
            default ->
                Response.deferred(exchange -> {
                    OutputStream out = exchange.start(status, Headers.EMPTY);
                    out.write(new byte[20_000]);
                    out.flush();
                });
        });
        for (String path : List.of("/none", "/bytes", "/stream", "/closed", "/flushed")) {
            Reply reply = wire.request("POST " + path, "Accept-Encoding: gzip", "Content-Length: 2")
                    .send("{}")
                    .read();
            assertThat(reply.status()).isEqualTo(code);
            assertThat(reply.header("Content-Length")).as(path).isEqualTo(code == 205 ? "0" : null);
            assertThat(reply.header("Transfer-Encoding")).as(path).isNull();
            wire.assertReusable();
        }
    }

    @Test
    void a304KeepsTheLengthOfWhatItStandsFor() throws Exception {
        Wire wire = servers.connect(_ -> Response.of(Status.NOT_MODIFIED).withHeader("Content-Length", "1694"));
        assertThat(wire.get("/").header("Content-Length")).isEqualTo("1694");
        wire.assertReusable();
    }

    @Test
    void trailersFollowACompleteGzipStream() throws Exception {
        byte[] rows = letters(100_000, 1).getBytes(UTF_8);
        Wire wire = servers.connect(_ -> Response.ok(Body.streaming(out -> {
                    try (OutputStream gzip = new GZIPOutputStream(out)) {
                        gzip.write(rows);
                    }
                }))
                .withTrailers(() -> Headers.of("X-Result", "ok")));
        Reply reply = wire.get("/rows", "TE: trailers", "Connection: TE", "Accept-Encoding: gzip");
        assertThat(new GZIPInputStream(new ByteArrayInputStream(reply.body().getBytes(ISO_8859_1))))
                .hasBinaryContent(rows);
        assertThat(reply.trailers()).isEqualTo(Map.of("X-Result", List.of("ok")));
        wire.assertReusable();
    }

    @Test
    void anExchangeSendsEarlyHintsAtOnceAndTrailersAtItsEnd() throws Exception {
        CountDownLatch hinted = new CountDownLatch(1);
        Wire wire = servers.connect(_ -> Response.deferred(exchange -> {
            exchange.inform(Status.EARLY_HINTS, Headers.of("Link", "</a.css>"));
            pass(hinted);
            exchange.start(Status.OK, Headers.EMPTY).write('x');
            exchange.end(Headers.of("Grpc-Status", "0", "Content-Length", "9"));
        }));
        Reply hints = wire.get("/");
        assertThat(hints.status()).isEqualTo(103);
        assertThat(hints.header("Link")).isEqualTo("</a.css>");
        hinted.countDown();
        Reply reply = wire.read();
        assertThat(reply.body()).isEqualTo("x");
        assertThat(reply.trailers()).isEqualTo(Map.of("Grpc-Status", List.of("0")));
        assertThat(wire.send("GET / HTTP/1.0||").readLast().body())
                .as("HTTP/1.0 gets neither")
                .isEqualTo("x");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 1000})
    void requestChunksAndTrailersAreReadHoweverTheyAreSplit(int piece) throws Exception {
        Wire wire = servers.connect(request -> Response.text(request.body().text() + " "
                + request.body().trailers().all("X-Sum") + request.headers().all("X-Sum")));
        String text = (Wire.head("POST /", CHUNKED) + "3|abc|00A;x=\"y\"|0123456789|0|X-Sum: 1||").replace("|", "\r\n");
        for (int at = 0; at < text.length(); at += piece) {
            wire.send(text.substring(at, Math.min(text.length(), at + piece)));
        }
        assertThat(wire.read().body()).isEqualTo("abc0123456789 [1][]");
        wire.assertReusable();
    }

    @Test
    void aBodyIsEchoedChunkByChunkWhileItArrives() throws Exception {
        Wire wire = servers.connect(request -> Response.ok(request.body()));
        wire.request("POST /", CHUNKED).send("3|one|").readHead();
        assertThat(wire.readChunk()).isEqualTo("one");
        assertThat(wire.send("3|two|").readChunk()).isEqualTo("two");
        assertThat(wire.send("0||").readChunk()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/echo", "/streamed"})
    void continueIsSentOnceToAClientWhoseBodyIsRead(String path) throws Exception {
        Wire wire = servers.connect(request -> Response.ok(request.body()));
        assertThat(wire.request("PUT " + path, EXPECT, "Content-Length: 5")
                        .read()
                        .status())
                .isEqualTo(100);
        assertThat(wire.send("hello").read().body()).isEqualTo("hello");
        wire.assertReusable();
    }

    @ParameterizedTest
    @CsvSource({"/refuse,403", "/streamed,403", "/none,404"})
    void aRefusalComesWithNoContinueAndClosesTheConnection(String path, int status) throws Exception {
        Wire wire = servers.connect(Server.builder()
                .port(0)
                .handler(Router.builder()
                        .put("/refuse", _ -> Response.of(Status.FORBIDDEN))
                        .put("/streamed", _ -> streamed("no").withStatus(Status.FORBIDDEN))
                        .build()));
        assertThat(wire.request("PUT " + path, EXPECT, "Content-Length: 5")
                        .readLast()
                        .status())
                .isEqualTo(status);
    }

    @Test
    void anExpectationFromHttp10IsIgnored() throws Exception {
        Wire wire = servers.connect(Servers.plain());
        assertThat(wire.send("PUT /echo HTTP/1.0|" + EXPECT + "|Content-Length: 2||hi")
                        .readLast()
                        .body())
                .isEqualTo("hi");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/hello HTTP/1.0|Host: a|Connection: close||",
                "/hello HTTP/1.0||",
                "/stream HTTP/1.0|Host: a|Connection: close||",
                "/stream HTTP/1.0||",
                "/stream HTTP/1.0|Connection: keep-alive||"
            })
    void http10IsNeverChunked(String rest) throws Exception {
        Reply reply =
                servers.connect(_ -> streamed("hello")).send("GET " + rest).readLast();
        assertThat(reply.body()).isEqualTo("hello");
        assertThat(reply.header("Transfer-Encoding")).isNull();
    }

    @Test
    void http10KeepsItsConnectionWhenItAsksTo() throws Exception {
        Wire wire = servers.connect(request -> Response.text(request.version().toString()));
        for (int i = 0; i < 2; i++) {
            Reply reply = wire.send("GET / HTTP/1.0|Connection: Keep-Alive||").read();
            assertThat(reply.header("Connection")).isEqualToIgnoringCase("keep-alive");
            assertThat(reply.body()).isEqualTo("HTTP/1.0");
        }
    }

    @Test
    void aCutOffBodyThatTheCloseDelimitsEndsInAReset() throws Exception {
        CountDownLatch seen = new CountDownLatch(1);
        Wire wire = servers.connect(_ -> Response.ok(Body.streaming(out -> {
            out.write('x');
            out.flush();
            pass(seen);
            throw new IOException("cut off");
        })));
        wire.send("GET / HTTP/1.0||").readHead();
        assertThat(wire.take(1)).isEqualTo("x");
        seen.countDown();
        assertThatThrownBy(wire::readToEnd).isInstanceOf(SocketException.class);
        assertThat(servers.log.awaitError()).hasMessage("cut off");
    }

    @ParameterizedTest
    @ValueSource(strings = {"HTTP/1.0|", "HTTP/1.1|Host: a|Connection: close|", "HTTP/1.1|Host: a|"})
    void aClientThatHalfClosesGetsItsWholeReply(String version) throws Exception {
        String body = letters(1 << 20, 2);
        Wire wire = servers.connect(Servers.plain());
        wire.send("POST /echo " + version + "Content-Length: " + body.length() + "||" + body)
                .halfClose();
        assertThat(wire.read().body()).isEqualTo(body);
        wire.assertClosed();
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true", "false,false"})
    void anUnreadBodyIsSkippedAndNeverTakenForARequest(boolean chunked, boolean afterReply) throws Exception {
        Wire wire = servers.connect(_ -> Response.text("unread"));
        String decoy = Wire.head("GET /decoy").replace("|", "\r\n").repeat(3000);
        String body = chunked ? Integer.toHexString(decoy.length()) + "|" + decoy + "|0|X-Sum: 1||" : decoy;
        wire.request("POST /", chunked ? CHUNKED : "Content-Length: " + decoy.length());
        assertThat(wire.send(afterReply ? "" : body).read().body()).isEqualTo("unread");
        wire.send(afterReply ? body : "").assertReusable();
    }

    @Test
    void theRestOfAPartlyReadBodyIsSkipped() throws Exception {
        Wire wire = servers.connect(
                request -> Response.ok(Body.of(request.body().stream().readNBytes(2))));
        assertThat(wire.request("POST /", CHUNKED)
                        .send("3|abc|3|def|0||")
                        .read()
                        .body())
                .isEqualTo("ab");
        wire.assertReusable();
    }

    @Test
    void anEmptyLineBeforeARequestIsIgnored() throws Exception {
        Wire wire = servers.connect(Servers.plain());
        assertThat(wire.request("POST /echo", "Content-Length: 2")
                        .send("hi|")
                        .read()
                        .body())
                .isEqualTo("hi");
        wire.assertReusable();
    }

    @ParameterizedTest
    @CsvSource({
        "/gree%74/a%20b,a b",
        "/greet/a+b,a+b",
        "/greet/100%2525,100%25",
        "/greet/a%2Fb,a/b",
        "/x/../greet/a,a",
        "/q?f[a]=[x%20y],[x y]",
        "http://example.test/greet/a,a",
        "http://example.test:81/host,example.test:81"
    })
    void aTargetIsDecodedExactlyOnce(String target, String expected) throws Exception {
        Wire wire = servers.connect(Server.builder()
                .port(0)
                .handler(Router.builder()
                        .get("/greet/{name}", request -> Response.text(request.pathParam("name")))
                        .get("/q", request -> Response.text(request.requiredQueryParam("f[a]")))
                        .get(
                                "/host",
                                request -> Response.text(request.header("Host").orElseThrow()))
                        .build()));
        assertThat(wire.get(target).body()).isEqualTo(expected);
    }

    @Test
    void optionsForTheWholeServerIsAnswered() throws Exception {
        assertThat(servers.connect(Servers.plain()).request("OPTIONS *").read().status())
                .isEqualTo(204);
    }
}
