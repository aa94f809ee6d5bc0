package dev.treadle.testing;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.server.LocalConnection;
import dev.treadle.server.Protocol;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

final class InMemoryServerTest {
    private final CompletableFuture<Cancellation> waiting = new CompletableFuture<>();

    private final Router app = Router.builder()
            .get(
                    "/hello/{name}",
                    request -> Response.text("Hello " + request.pathParam("name"))
                            .withHeader("X-Seen", request.header("X-Id").orElse("none")))
            .post("/echo", request -> Response.ok(Body.of(request.body().stream())))
            .post("/size", request -> Response.text("" + request.body().bytes().length))
            .get("/trailed", _ -> Response.ok(Body.of("abc").withTrailers(() -> Headers.EMPTY.with("X-Sum", "6"))))
            .get(
                    "/short",
                    _ -> Response.ok(Body.streaming(10, out -> {
                        out.write(1);
                        out.flush();
                    })))
            .get("/wait", request -> {
                waiting.complete(request.cancellation());
                request.cancellation().sleep(Duration.ofMinutes(1));
                return Response.text("waited");
            })
            .build();

    @AutoClose
    private final InMemoryServer server = InMemoryServer.start(app);

    @Test
    void aRequestGoesThroughTheCodecAndNoSocketIsBound() throws IOException {
        Response response = server.send(Request.get("/hello/a%20b").withHeader("X-Id", "7"));

        assertThat(response.body().text()).isEqualTo("Hello a b");
        assertThat(response.header("X-Seen")).contains("7");
        assertThat(response.header("Content-Length")).contains("9");
        assertThat(response.header("Date")).isPresent();
        assertThat(server.server().addresses()).isEmpty();
    }

    @Test
    void aSettingOfTheListenerAppliesInMemory() throws IOException {
        Protocol echo = Protocol.startingWith(
                new byte[] {7}, tunnel -> tunnel.output().write(tunnel.input().read()));
        try (InMemoryServer other = InMemoryServer.start(_ -> Response.text(""), builder -> builder.protocol(echo));
                LocalConnection connection = other.connect()) {
            connection.output().write(7);

            assertThat(connection.input().readAllBytes()).containsExactly(7);
            assertThat(other.server().addresses()).isEmpty();
        }
    }

    @Test
    void headHasALengthAndNoBody() throws IOException {
        Response response = server.send(Request.head("/hello/you"));

        assertThat(response.header("Content-Length")).contains("9");
        assertThat(response.body().bytes()).isEmpty();
    }

    @Test
    void aBodyLargerThanEveryBufferStreamsBothWays() throws IOException {
        byte[] content = new byte[5_000_000];
        new Random(1).nextBytes(content);

        for (Body body : new Body[] {Body.of(content), Body.of(new ByteArrayInputStream(content))}) {
            assertThat(server.send(Request.post("/echo", body)).body().bytes()).isEqualTo(content);
        }
    }

    @Test
    void aRequestMayDeclareItsOwnLength() throws IOException {
        Request request = Request.post("/size", Body.of("abc")).withHeader("Content-Length", "3");

        assertThat(server.send(request).body().text()).isEqualTo("3");
    }

    @Test
    void trailersArrive() throws IOException {
        Body body = server.send(Request.get("/trailed")).body();

        assertThat(body.text()).isEqualTo("abc");
        assertThat(body.trailers().contains("X-Sum")).isTrue();
    }

    @Test
    void aReplyThatIsCutShortThrows() {
        assertThatIOException().isThrownBy(() -> server.send(Request.get("/short")));
    }

    @Test
    void theServersLimitsAndDeadlineApply() throws IOException {
        try (InMemoryServer strict = InMemoryServer.start(app, builder -> builder.maxBodyBytes(10))) {
            assertThat(strict.send(Request.post("/size", Body.of(new byte[1_000_000])))
                            .status())
                    .isSameAs(Status.CONTENT_TOO_LARGE);
        }
        try (InMemoryServer hasty = InMemoryServer.start(app, builder -> builder.deadline(Duration.ofMillis(10)))) {
            assertThat(hasty.send(Request.get("/wait")).status().isServerError())
                    .isTrue();
        }
    }

    @Test
    void rawBytesMeetTheRealParser() throws IOException {
        try (LocalConnection connection = server.connect()) {
            connection.output().write("GET /hello/you HTTP/1.1\r\n\r\n".getBytes(US_ASCII));

            assertThat(new String(connection.input().readAllBytes(), US_ASCII)).startsWith("HTTP/1.1 400 ");
        }
    }

    @Test
    void closingAConnectionCancelsItsRequest() throws Exception {
        CompletableFuture<Void> cancelled = new CompletableFuture<>();
        try (LocalConnection connection = server.connect()) {
            connection.output().write("GET /wait HTTP/1.1\r\nHost: test\r\n\r\n".getBytes(US_ASCII));
            waiting.get().onCancel(() -> cancelled.complete(null));
        }

        cancelled.get();
        assertThat(waiting.get().reason()).contains(Cancellation.Reason.DISCONNECT);
    }

    @Test
    void itStandsInForADownstreamServiceOfAnotherServer() throws IOException {
        try (InMemoryServer proxy = InMemoryServer.start(server)) {
            assertThat(proxy.send(Request.post("/echo", Body.of("ping"))).body().text())
                    .isEqualTo("ping");
            assertThat(proxy.send(Request.post("/size", Body.streaming(out -> out.write(1))))
                            .body()
                            .text())
                    .isEqualTo("1");
        }
    }

    @Test
    void aClosedServerRefuses() {
        server.close();

        assertThatIOException().isThrownBy(() -> server.send(Request.get("/hello/you")));
    }
}
