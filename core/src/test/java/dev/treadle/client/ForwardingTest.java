package dev.treadle.client;

import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.noise;
import static dev.treadle.client.CallRig.pass;
import static dev.treadle.client.CallRig.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A server whose handler is {@code client::open}. */
class ForwardingTest {
    private static final Request GET = Request.get("/");

    @RegisterExtension
    final CallRig rig = new CallRig();

    /** A client that takes replies as they come, of a proxy for a client. */
    private Client through(Client upstream) throws IOException {
        return rig.client(
                rig.serve(upstream::open), builder -> builder.gzip(false).maxRedirects(0));
    }

    @Test
    void hopByHopHeadersStopBothWaysAndTheCallerIsNamed() throws Exception {
        CannedServer upstream = rig.always(
                "HTTP/1.1 200 OK|Connection: X-Hop|X-Hop: 1|Keep-Alive: timeout=9|Upgrade: x|"
                        + "Proxy-Authenticate: Basic|Date: Sun, 06 Nov 1994 08:49:37 GMT|X-Kept: 1|Transfer-Encoding: chunked||2|ok|0||");
        Headers headers = Headers.of(
                "Host",
                "front.test",
                "Connection",
                "x-hop, TE",
                "X-Hop",
                "1",
                "TE",
                "gzip, trailers",
                "Keep-Alive",
                "5",
                "Proxy-Authorization",
                "a",
                "Authorization",
                "b",
                "Forwarded",
                "for=c",
                "X-Forwarded-For",
                "192.0.2.1",
                "X-Forwarded-Proto",
                "https",
                "X-Forwarded-Host",
                "d");

        Response reply = through(rig.client(upstream.uri + "/v1"))
                .send(Request.get("/a%2Fb?q=%20").withHeaders(headers));

        assertThat(upstream.requests.getFirst().split("\\|"))
                .containsExactlyInAnyOrder(
                        "GET /v1/a%2Fb?q=%20 HTTP/1.1",
                        "Host: 127.0.0.1:" + upstream.port(),
                        "Authorization: b",
                        "User-Agent: Treadle",
                        "TE: trailers",
                        "Connection: TE",
                        "X-Forwarded-For: 192.0.2.1, 127.0.0.1",
                        "X-Forwarded-Proto: http",
                        "X-Forwarded-Host: front.test");
        assertThat(reply.headers().without("Transfer-Encoding"))
                .isEqualTo(Headers.of("Date", "Sun, 06 Nov 1994 08:49:37 GMT", "X-Kept", "1"));
        assertThat(reply.body().text()).isEqualTo("ok");
    }

    @Test
    void aCallerCannotStrikeOutAHeaderThatAFilterOfTheClientSets() throws Exception {
        CannedServer upstream = rig.always(CannedServer.OK);
        Client naming = rig.client(upstream.uri)
                .withFilter((request, next) -> next.handle(request.withHeader("X-User", "ann")));

        through(naming).send(GET.withHeader("Connection", "X-User"));

        assertThat(upstream.requests.getFirst()).contains("|X-User: ann|");
    }

    @Test
    void redirectsCookiesAndCompressionPassThrough() throws Exception {
        CookieJar jar = new CookieJar();
        String upstream = rig.serve(_ -> Response.of(
                Status.FOUND,
                Headers.of("Location", "/", "Set-Cookie", "a=1", "Content-Encoding", "gzip"),
                Body.of("packed")));

        Response reply =
                through(rig.client(upstream, builder -> builder.cookies(jar))).send(GET);

        assertThat(reply.status()).isEqualTo(Status.FOUND);
        assertThat(reply.headers().toMap()).containsKeys("location", "set-cookie", "content-encoding");
        assertThat(reply.body().text()).isEqualTo("packed");
        assertThat(jar.cookies(upstream)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"HTTP_1_1, HTTP_1_1", "HTTP_1_1, HTTP_2", "HTTP_2, HTTP_1_1", "HTTP_2, HTTP_2"})
    void bodiesAndTrailersStreamBothWaysAtOnce(Version front, Version back) throws Exception {
        Client client = through(rig.client(rig.serve(request -> Response.ok(request.body())))
                        .withVersion(back))
                .withVersion(front);
        CountDownLatch heard = new CountDownLatch(1);
        Body talk = Body.streaming(out -> {
                    out.write('a');
                    out.flush();
                    pass(heard);
                    out.write(noise(2 << 20));
                })
                .withTrailers(() -> Headers.of("Sum", "6"));

        Body echo = client.open(
                        Request.post("/", talk).withHeaders(Headers.of("TE", "trailers", "Expect", "100-continue")))
                .body();

        InputStream in = echo.stream();
        assertThat(in.read()).isEqualTo('a');
        heard.countDown();
        assertThat(in.readAllBytes()).isEqualTo(noise(2 << 20));
        assertThat(echo.trailers()).isEqualTo(Headers.of("Sum", "6"));
    }

    @ParameterizedTest
    @CsvSource({
        "HEAD, 200 OK|Content-Length: 5, 5",
        "HEAD, 200 OK|Transfer-Encoding: chunked,",
        "GET, 304 Not Modified|Content-Length: 5, 5",
        "GET, 204 No Content,"
    })
    void aReplyWithNoContentKeepsItsLengthAndGainsNone(String method, String head, String length) throws Exception {
        Client client = through(rig.client(rig.always("HTTP/1.1 " + head + "||").uri));

        assertThat(client.send(Request.of(method, "/")).header("Content-Length"))
                .isEqualTo(Optional.ofNullable(length));
    }

    @Test
    void anUpstreamThatFailsIsA502AndOneThatIsSlowA504() throws Exception {
        Response broken = through(rig.client(rig.once("").uri)).send(GET);
        Response slow = through(rig.client(rig.always("").uri).withTimeout(Duration.ofMillis(50)))
                .send(GET);

        assertThat(broken.status()).isEqualTo(Status.BAD_GATEWAY);
        assertThat(broken.body().text()).doesNotContain("127.0.0.1");
        assertThat(slow.status()).isEqualTo(Status.GATEWAY_TIMEOUT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Content-Length: 9||part", "Transfer-Encoding: chunked||4|part|"})
    void aReplyThatIsCutOffUpstreamIsCutOffDownstream(String rest) throws Exception {
        CountDownLatch opened = new CountDownLatch(1);
        CannedServer upstream = rig.script(line -> {
            line.nextRequest();
            line.send("HTTP/1.1 200 OK|" + rest);
            pass(opened);
        });

        Response reply = through(rig.client(upstream.uri)).open(GET);
        opened.countDown();

        failure(Kind.DISCONNECTED, () -> reply.body().bytes());
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "HTTP/1.1 200 OK|Content-Length: 9||part"})
    void aCallerThatLeavesFreesTheUpstream(String reply) throws Exception {
        CannedServer upstream = rig.always(reply);
        Future<Response> call = through(rig.client(upstream.uri)).sendAsync(GET);
        upstream.awaitRequests(1);

        call.cancel(false);

        upstream.awaitFinished(1);
    }

    @Test
    void theHeadOfAQuietStreamIsPassedOnAtOnce() throws Exception {
        CannedServer upstream = rig.always("HTTP/1.1 200 OK|Transfer-Encoding: chunked|X-Stream: open||");

        try (Response reply = through(rig.client(upstream.uri)).open(GET)) {
            assertThat(reply.header("X-Stream")).contains("open");
        }
    }

    @Test
    void anEventStreamCountsAsAStreamOnBothSides() throws Exception {
        CannedServer upstream =
                rig.always("HTTP/1.1 200 OK|Content-Type: text/event-stream|Transfer-Encoding: chunked||");
        Client client =
                rig.client(upstream.uri, builder -> builder.maxCallsPerHost(1).maxQueuedCalls(0));

        try (Server proxy = Server.builder().port(0).handler(client::open).start();
                Response first = rig.client(proxy.uri().toString()).open(GET);
                Response second = rig.client(proxy.uri().toString()).open(GET)) {
            assertThat(List.of(first.status(), second.status())).containsOnly(Status.OK);
            assertThat(client.limits()).extracting(Limit::running).containsExactly(0, 2);
            assertThat(proxy.streams().running()).isEqualTo(2);
            assertThat(proxy.requests().running()).isZero();
        }
    }

    @Test
    void anUploadThatIsCutOffIsCutOffUpstream() throws Exception {
        CountDownLatch begun = new CountDownLatch(1);
        CompletableFuture<Throwable> seen = new CompletableFuture<>();
        Client client = through(rig.client(rig.serve(request -> {
            begun.countDown();
            seen.complete(catchThrowable(request.body()::bytes));
            return Response.of(Status.NO_CONTENT);
        })));
        Body cut = Body.streaming(out -> {
            out.write('a');
            out.flush();
            pass(begun);
            throw new IOException("the disk broke");
        });

        failure(Kind.REQUEST_BODY, () -> client.send(Request.post("/", cut)));

        assertThat(result(seen)).isInstanceOf(IOException.class);
    }
}
