package dev.treadle.client;

import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.pass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Replies as a server that may be broken writes them in HTTP/1.1. */
class ReplyFramingTest {
    private static final Request GET = Request.get("/secret?key=1");
    private static final String CHUNKED = "HTTP/1.1 200 OK|Transfer-Encoding: chunked||2;x=y|ab|1|c|0|Sum: 6||";

    @RegisterExtension
    final CallRig rig = new CallRig();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "HTTP/1.1 200 OK|Content-Length: 3||abc",
                CHUNKED,
                "HTTP/1.0 200 OK||abc",
                "HTTP/1.1 100 Continue||HTTP/1.1 103 Early Hints|Link: <a>||HTTP/1.1 200|Content-Length: 3||abc"
            })
    void aReplyIsTheSameWhereverItIsSplit(String text) throws Exception {
        String wire = text.replace("|", "\r\n");
        Client client = rig.client(rig.script(line -> {
                    line.nextRequest();
                    line.send(wire.substring(0, line.number));
                    Thread.sleep(1); // Only to make two reads likely.
                    line.send(wire.substring(line.number));
                })
                .uri);

        for (int split = 1; split < wire.length(); split++) {
            Response reply = client.send(GET.withHeader("Connection", "close"));

            assertThat(reply.status()).isEqualTo(Status.OK);
            assertThat(reply.header("Link")).isEmpty();
            assertThat(reply.body().text()).isEqualTo("abc");
            assertThat(reply.body().trailers())
                    .isEqualTo(text.equals(CHUNKED) ? Headers.of("Sum", "6") : Headers.EMPTY);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"HTTP/1.1 100 Continue||HTTP/1.1 200 OK|Content-Length: 3||abc", CHUNKED})
    void aReplyThatIsCutAtAnyByteIsAFailureThatNamesTheHostAndNotTheTarget(String text) throws Exception {
        String wire = text.replace("|", "\r\n");
        CannedServer server = rig.script(line -> {
            line.nextRequest();
            line.send(wire.substring(0, (line.number - 1) / 2));
        });
        Client client = rig.client(server.uri);

        for (int cut = 0; cut < wire.length(); cut++) {
            assertThat(failure(Kind.DISCONNECTED, () -> client.send(GET)))
                    .hasMessageStartingWith(server.uri + ": the connection closed")
                    .hasMessageNotContaining("secret");
            failure(Kind.DISCONNECTED, () -> client.open(GET).body().stream().readAllBytes());
        }
        assertThat(server.requests).hasSize(2 * wire.length());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '>',
            value = {
                "SSH-2.0-OpenSSH > is not a status line",
                "HTTP/1.1 200 OK|Bare|| > has no colon",
                "HTTP/1.1 200 OK|A: 1| folded|| > folding",
                "HTTP/1.1 200 OK|Content-Length: 1|Content-Length: 2||ab > more than one Content-Length",
                "HTTP/1.1 200 OK|Content-Length: +1||a > is not a length",
                "HTTP/1.1 200 OK|Content-Length: 1|Transfer-Encoding: chunked||0|| > both",
                "HTTP/1.1 200 OK|Transfer-Encoding: gzip||a > does not end in chunked",
                "HTTP/1.1 200 OK|Transfer-Encoding: chunked||z| > hexadecimal",
                "HTTP/1.1 200 OK|Transfer-Encoding: chunked||1|ab|0|| > end of chunk",
                "HTTP/1.1 101 Switching Protocols|Upgrade: x|| > unasked"
            })
    void aMalformedReplyNamesItsFaultAndLosesItsConnection(String text, String fault) throws Exception {
        CannedServer server = rig.always(text);

        assertThat(failure(Kind.MALFORMED, () -> rig.client(server.uri).send(GET)))
                .hasMessageContainingAll(server.uri, fault);

        server.awaitFinished(1);
    }

    @Test
    void aHeadPastALimitNamesTheSetting() throws Exception {
        String filler = "a".repeat(300);
        Map.of(
                        "HTTP/1.1 200 " + filler,
                        "maxHeadBytes",
                        "HTTP/1.1 200 OK|A: " + filler,
                        "maxHeadBytes",
                        "HTTP/1.1 200 OK|A: 1|B: 2|C: 3||",
                        "maxHeaderCount",
                        "HTTP/1.1 200 OK|Transfer-Encoding: chunked||0|A: " + filler,
                        "maxHeadBytes",
                        "HTTP/1.1 200 OK|Content-Length: 99999999999||",
                        "maxBodyBytes")
                .forEach((text, setting) -> assertThat(failure(
                                Kind.TOO_LARGE,
                                () -> rig.client(
                                                rig.always(text).uri,
                                                builder -> builder.maxHeadBytes(256)
                                                        .maxHeaderCount(2))
                                        .send(GET)))
                        .hasMessageContaining(setting));
    }

    @Test
    void interimRepliesHaveABound() throws Exception {
        String interim = "HTTP/1.1 102 Processing||";

        assertThat(rig.client(rig.always(interim.repeat(100) + CannedServer.OK).uri)
                        .send(GET)
                        .body()
                        .text())
                .isEqualTo("ok");
        assertThat(failure(
                        Kind.MALFORMED,
                        () -> rig.client(rig.always(interim.repeat(101)).uri).send(GET)))
                .hasMessageContaining("over 100 interim replies");
    }

    @ParameterizedTest
    @CsvSource({
        "HEAD, 200 OK|Content-Length: 5",
        "HEAD, 200 OK|Transfer-Encoding: chunked",
        "GET, 204 No Content",
        "GET, 304 Not Modified|Content-Length: 5|Content-Encoding: gzip"
    })
    void aReplyThatCanHaveNoContentEndsWithItsHead(String method, String head) throws Exception {
        CannedServer server = rig.always("HTTP/1.1 " + head + "||");
        Client client = rig.client(server.uri);

        assertThat(client.send(Request.of(method, "/")).body().bytes()).isEmpty();
        assertThat(client.open(Request.of(method, "/")).body().isRepeatable()).isTrue();
        assertThat(client.send(Request.of(method, "/")).body().bytes()).isEmpty();

        assertThat(server.accepted).hasValue(1);
    }

    @Test
    void aResetDoesNotEndABodyThatHasNoLength() throws Exception {
        CountDownLatch opened = new CountDownLatch(1);
        Client client = rig.client(rig.script(line -> {
                    line.nextRequest();
                    line.send("HTTP/1.1 200 OK||part");
                    pass(opened);
                    line.reset();
                })
                .uri);

        Response reply = client.open(GET);
        opened.countDown();

        failure(Kind.DISCONNECTED, () -> reply.body().bytes());
    }

    @Test
    void theClientWritesItsOwnFraming() throws Exception {
        CannedServer server = rig.once(CannedServer.OK.replace("|Content", "|Connection: close|Content"));
        Client client =
                rig.client(server.uri + "/api/", builder -> builder.gzip(false).header("X-Key", "default"));
        Headers lies =
                Headers.of("Content-Length", "9", "Transfer-Encoding", "chunked", "Host", "other", "x-key", "own");

        client.send(Request.get("/a/../b"));
        client.send(Request.post("/", Body.empty()).withHeaders(lies));

        assertThat(server.requests)
                .containsExactly(
                        "GET /api/b HTTP/1.1|Host: 127.0.0.1:" + server.port()
                                + "|User-Agent: Treadle|X-Key: default||",
                        "POST /api/ HTTP/1.1|Host: other|x-key: own|User-Agent: Treadle|Content-Length: 0||");
    }

    @Test
    void aHostHeaderDoesNotTellAProxyWhereToGo() throws Exception {
        CannedServer proxy = rig.always(CannedServer.OK);
        Client client = rig.client(
                "http://service.test",
                builder -> builder.proxy(ProxySelector.of(new InetSocketAddress(CallRig.LOOPBACK, proxy.port()))));

        client.send(Request.get("/a").withHeader("Host", "other.test"));

        assertThat(proxy.requests.getFirst()).startsWith("GET http://service.test/a HTTP/1.1|");
    }
}
