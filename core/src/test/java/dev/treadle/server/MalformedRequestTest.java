package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.http.Body;
import dev.treadle.http.Response;
import dev.treadle.server.Wire.Reply;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MalformedRequestTest {
    private static final String POST = "POST / HTTP/1.1|Host: a|";
    private static final String CHUNKS = POST + "Transfer-Encoding: chunked||";

    @RegisterExtension
    final Servers servers = new Servers();

    private final AtomicInteger handled = new AtomicInteger();

    private Server start() throws IOException {
        return servers.start(Server.builder().port(0).handler(request -> {
            handled.incrementAndGet();
            return Response.ok(Body.of(request.body().bytes()));
        }));
    }

    private void assertRefused(String request, int status) throws IOException {
        Server server = start();
        Wire wire = servers.connect(server);
        Reply reply = wire.send(request + Wire.head("GET /next")).readLast();
        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.header("Content-Type")).isEqualTo("application/problem+json");
        wire.close();
        server.close();
        assertThat(handled).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                POST + "Content-Length: 1|Content-Length: 2||ab",
                POST + "Content-Length: 2|Content-Length: 2||ab",
                POST + "Content-Length: 1, 2||ab",
                POST + "Content-Length: +2||ab",
                POST + "Content-Length: -1||",
                POST + "Content-Length:||",
                POST + "Content-Length: 18446744073709551618||ab",
                POST + "Content-Length: 5|Transfer-Encoding: chunked||0||",
                POST + "Transfer-Encoding: chunked|Content-Length: 5||0||",
                POST + "Transfer-Encoding: chunked, gzip||0||",
                POST + "Transfer-Encoding: chunked|Transfer-Encoding: chunked||0||",
                POST + "Transfer-Encoding : chunked||0||",
                POST + "Content-Length\t: 2||ab",
                POST + "X-Folded: a| b||",
                POST + "X-Bare: a\nContent-Length: 2||ab",
                POST + "X-Bare: a\rb||",
                POST + "X-Nul: a\0b||",
                POST + "No colon||",
                POST + ": nameless||",
                POST + "Host: b||",
                CHUNKS + "g|a|0||",
                CHUNKS + "-1|a|0||",
                CHUNKS + "0x1|a|0||",
                CHUNKS + "10000000000000001|a|0||",
                CHUNKS + "1\na|0||",
                CHUNKS + "1;a\nb|a|0||",
                CHUNKS + "1|ab|0||",
                CHUNKS + "1|a|0|Bad trailer||",
                "POST / HTTP/1.0|Transfer-Encoding: chunked||0||",
                "GET / HTTP/1.1||",
                "GET / HTTP/1.1|Host: a b||",
                "GET / HTTP/1.1| Host: a||",
                "GET /  HTTP/1.1|Host: a||",
                "GET / http/1.1|Host: a||",
                "GET /|",
                "GET a HTTP/1.1|Host: a||",
                "GET * HTTP/1.1|Host: a||",
                "GET /%zz HTTP/1.1|Host: a||",
                "GET /../a HTTP/1.1|Host: a||",
                "\u0016\u0003\u0001"
            })
    void aMalformedRequestGetsA400AndACloseAndNeverReachesAHandler(String request) throws Exception {
        assertRefused(request, 400);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "501;" + POST + "Transfer-Encoding: gzip, chunked||0||",
                "501;CONNECT example.test:443 HTTP/1.1|Host: example.test:443||",
                "417;" + POST + "Expect: miracles||",
                "505;GET / HTTP/3.0|Host: a||"
            })
    void whatIsNotSupportedHasAStatusOfItsOwn(int status, String request) throws Exception {
        assertRefused(request, status);
    }

    @Test
    void theRefusalOfAHeadRequestHasNoBody() throws Exception {
        Wire wire = servers.connect(start());
        assertThat(wire.send("HEAD / HTTP/1.1||").readHead().status()).isEqualTo(400);
        wire.assertClosed();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET / HTTP/1.1|Ho",
                POST + "Content-Length: 5||ab",
                CHUNKS + "5|ab",
                CHUNKS + "2|ab|",
                CHUNKS + "2|ab|0|"
            })
    void aRequestThatIsCutShortNeverPassesForAWholeOne(String request) throws Exception {
        assertThat(servers.connect(start()).send(request).halfClose().readLast().status())
                .isEqualTo(400);
    }

    @Test
    void aChunkThatBreaksLaterFailsTheReadAndEndsTheConnection() throws Exception {
        Wire wire = servers.connect(start()).send(CHUNKS + "2|ab|");
        eventually().until(() -> handled.get() == 1);
        assertThat(wire.send("zz|" + Wire.head("GET /next")).readLast().status())
                .isEqualTo(400);
        assertThat(handled).hasValue(1);
    }

    @Test
    void aHandlerThatSwallowsABrokenBodyCannotReportSuccess() throws Exception {
        Wire wire = servers.connect(request -> Response.text("ignored " + catchThrowable(request.body()::bytes)));
        assertThat(wire.send(POST + "Content-Length: 5||ab")
                        .halfClose()
                        .readLast()
                        .status())
                .isEqualTo(400);
    }

    @Test
    void aBrokenChunkInAnUnreadBodyEndsTheConnection() throws Exception {
        Wire wire = servers.connect(_ -> Response.text("unread"));
        assertThat(wire.send(CHUNKS + "2|ab|").read().body()).isEqualTo("unread");
        wire.send("zz|" + Wire.head("GET /hello")).assertClosed();
    }

    @Test
    void aRefusalSurvivesTheInputThatFollowsIt() throws Exception {
        Wire wire = servers.connect(start());
        assertThat(wire.send("GET / HTTP/1.1||" + "x".repeat(4 << 20))
                        .readLast()
                        .status())
                .isEqualTo(400);
    }

    @Test
    void aPeersTextIsEscapedAndCutShortInTheLog() throws Exception {
        assertRefused(POST + "Expect: a\tb\u009b" + "c".repeat(5000) + "||", 417);
        assertThat(servers.log.awaitLine("417")).matches("[ -~]{1,500}");
    }

    @Test
    void refusalsAreLoggedAtABoundedRate() throws Exception {
        Server server = start();
        for (int i = 0; i < 200; i++) {
            try (Wire wire = servers.connect(server)) {
                assertThat(wire.send("GET / HTTP/3.0|Host: a||").readLast().status())
                        .isEqualTo(505);
            }
        }
        assertThat(servers.log.lines())
                .filteredOn(line -> line.contains("HTTP/3.0"))
                .hasSizeBetween(1, 100);
    }
}
