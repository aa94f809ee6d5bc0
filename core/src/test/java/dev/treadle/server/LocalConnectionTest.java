package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.stalled;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalConnectionTest {
    @RegisterExtension
    final Servers servers = new Servers();

    private Server server;

    private static ServerBuilder inMemory(Handler handler) {
        return Server.builder()
                .listener(Listener.inMemory())
                .handler(Servers.routes().fallback(handler).build());
    }

    private LocalConnection connect(ServerBuilder builder) throws IOException {
        server = servers.start(builder);
        return server.connect();
    }

    private LocalConnection connect(Handler handler) throws IOException {
        return connect(inMemory(handler));
    }

    private static ServerBuilder plain() {
        return inMemory(_ -> Response.of(Status.NO_CONTENT));
    }

    private static void write(LocalConnection connection, String text) throws IOException {
        connection.output().write(text.replace("|", "\r\n").getBytes(ISO_8859_1));
    }

    private static String readToEnd(LocalConnection connection) throws IOException {
        return new String(connection.input().readAllBytes(), ISO_8859_1);
    }

    private void awaitNoConnection() {
        eventually().until(() -> server.connectionCount() == 0);
    }

    @Test
    void aServerInMemoryHasNoAddress() throws Exception {
        assertThat(connect(plain()).send(Request.get("/hello")).body().text()).isEqualTo("hello");

        assertThat(server.addresses()).isEmpty();
        assertThatThrownBy(server::port).hasMessageContaining("no TCP listener");
        awaitNoConnection();
    }

    @Test
    void connectPrefersTheListenerInMemoryAndOtherwiseTakesTheFirst() throws Exception {
        Listener own = Listener.inMemory().withHandler(_ -> Response.text("own"));

        assertThat(connect(Servers.plain()).send(Request.get("/hello")).body().text())
                .isEqualTo("hello");
        assertThat(connect(Servers.plain().listener(own))
                        .send(Request.get("/hello"))
                        .body()
                        .text())
                .isEqualTo("own");
    }

    @Test
    void rawBytesMeetTheRealParser() throws Exception {
        LocalConnection connection = connect(plain());

        write(connection, Wire.head("GET /hello") + Wire.head("GET /hello", "Bad Name: 1"));

        assertThat(readToEnd(connection)).startsWith("HTTP/1.1 200 ").contains("helloHTTP/1.1 400 ");
    }

    @Test
    void aReplyCanBeReadAfterAHalfClose() throws Exception {
        LocalConnection connection = connect(plain());

        write(connection, Wire.head("GET /hello", "Connection: close"));
        connection.output().close();

        assertThat(readToEnd(connection)).endsWith("hello");
    }

    @ParameterizedTest(name = "chunked: {0}")
    @ValueSource(booleans = {false, true})
    void largeBodiesFlowBothWaysAtOnce(boolean chunked) throws Exception {
        byte[] content = Contract.bytes(3 << 20);
        Body body = chunked ? Body.of(new ByteArrayInputStream(content)) : Body.of(content);

        Response reply = connect(request -> Response.ok(request.body())).send(Request.post("/", body));

        assertThat(reply.body().bytes()).isEqualTo(content);
        awaitNoConnection();
        assertThat(server.bufferedBytes()).isZero();
    }

    @Test
    void filesGoBothWays(@TempDir Path folder) throws Exception {
        byte[] content = Contract.bytes(1_000_003);
        Path file = Files.write(folder.resolve("file"), content);

        assertThat(connect(_ -> Response.ok(Body.of(file)))
                        .send(Request.get("/"))
                        .body()
                        .bytes())
                .isEqualTo(content);
        assertThat(server.connect()
                        .send(Request.put("/echo", Body.of(file)))
                        .body()
                        .bytes())
                .isEqualTo(content);
    }

    @Test
    void trailersGoBothWays() throws Exception {
        LocalConnection connection =
                connect(request -> Response.text(request.body().text()).withTrailers(request.body()::trailers));

        Body reply = connection
                .send(Request.post("/", Body.of("abc").withTrailers(() -> Headers.of("Sum", "6"))))
                .body();

        assertThat(reply.trailers().first("Sum")).hasValue("6");
        assertThat(reply.text()).isEqualTo("abc");
    }

    @Test
    void sendKnowsWhichRepliesHaveNoContentAndSkipsInterimOnes() throws Exception {
        Response head = connect(plain()).send(Request.head("/hello"));
        assertThat(head.header("Content-Length")).hasValue("5");
        assertThat(head.body().bytes()).isEmpty();

        assertThat(server.connect().send(Request.get("/")).status()).isEqualTo(Status.NO_CONTENT);
        Request expecting = Request.post("/echo", Body.of("abc")).withHeader("Expect", "100-continue");
        assertThat(server.connect().send(expecting).body().text()).isEqualTo("abc");
    }

    @Test
    void anEarlyRefusalIsReturnedThoughTheBodyWasNotTaken() throws Exception {
        LocalConnection connection = connect(plain().maxBodyBytes(10).maxDiscardBytes(0));

        assertThat(connection
                        .send(Request.post("/echo", Body.of(new byte[1 << 20])))
                        .status())
                .isEqualTo(Status.CONTENT_TOO_LARGE);
        awaitNoConnection();
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 6})
    void sendFailsForABodyThatBreaksItsDeclaredLength(int size) throws Exception {
        LocalConnection connection = connect(plain());

        assertThatIOException()
                .isThrownBy(() ->
                        connection.send(Request.post("/echo", Body.streaming(5, out -> out.write(new byte[size])))))
                .havingCause()
                .withMessageContaining(size + " bytes, but declared 5");
    }

    @Test
    void aReplyThatIsCutShortNeverPassesForWhole() throws Exception {
        LocalConnection connection = connect(_ -> Response.ok(Body.streaming(out -> {
            out.write('a');
            out.flush();
            throw new IllegalStateException("the cursor broke");
        })));
        assertThatIOException().isThrownBy(() -> connection.send(Request.get("/")));

        LocalConnection old = server.connect();
        write(old, "GET / HTTP/1.0||");
        assertThatThrownBy(() -> readToEnd(old))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("reset");
        assertThat(servers.log.awaitError()).hasMessage("the cursor broke");
        assertThat(servers.log.awaitError()).hasMessage("the cursor broke");
    }

    @Test
    void theServersTimeoutsApply() throws Exception {
        Duration soon = Duration.ofMillis(20);
        ServerBuilder impatient = inMemory(_ -> Response.ok(Body.of(new byte[1 << 20])))
                .headTimeout(soon)
                .readTimeout(soon)
                .writeTimeout(soon);
        LocalConnection head = connect(impatient);
        LocalConnection body = server.connect();
        LocalConnection deaf = server.connect();

        write(head, "GET / HT");
        write(body, Wire.head("POST /echo", "Content-Length: 1"));
        write(deaf, Wire.head("GET /"));

        assertThat(connect(plain().idleTimeout(soon)).input()).isEmpty();
        assertThat(readToEnd(head)).startsWith("HTTP/1.1 408 ");
        assertThat(readToEnd(body)).startsWith("HTTP/1.1 408 ");
        servers.log.awaitLine("(writeTimeout)");
        assertThatThrownBy(() -> readToEnd(deaf)).isInstanceOf(SocketException.class);
    }

    @Test
    void aCloseCancelsTheRequest() throws Exception {
        LocalConnection connection = connect(request -> {
            request.cancellation().sleep(Duration.ofHours(1));
            return Response.text("slept");
        });
        write(connection, Wire.head("GET /"));
        eventually().until(() -> server.requests().running() == 1);

        connection.close();

        awaitNoConnection();
        assertThatIOException().isThrownBy(() -> write(connection, "more"));
        assertThatIOException().isThrownBy(() -> readToEnd(connection));
    }

    @Test
    void aPeerThatDoesNotReadHoldsTheWriterBackUntilItCloses() throws Exception {
        AtomicLong written = new AtomicLong();
        LocalConnection connection = connect(_ -> Response.ok(Body.streaming(out -> {
            while (written.addAndGet(1024) < 1 << 30) {
                out.write(new byte[1024]);
            }
        })));
        write(connection, Wire.head("GET /"));

        assertThat(stalled(written::get)).isLessThan(256 * 1024);
        connection.close();
        awaitNoConnection();
    }

    @Test
    void aStopFinishesWhatRunsClosesWhatIsIdleAndRefusesWhatIsNew() throws Exception {
        CountDownLatch gate = new CountDownLatch(1);
        LocalConnection busy = connect(_ -> {
            pass(gate);
            return Response.text("finished");
        });
        LocalConnection idle = server.connect();
        Future<Response> reply = inBackground(() -> busy.send(Request.get("/")));
        eventually().until(() -> server.requests().running() == 1);

        server.shutdown();

        assertThat(readToEnd(idle)).isEmpty();
        assertThatThrownBy(server::connect).isInstanceOf(ConnectException.class);
        gate.countDown();
        assertThat(result(reply).body().text()).isEqualTo("finished");
        server.await();
    }
}
