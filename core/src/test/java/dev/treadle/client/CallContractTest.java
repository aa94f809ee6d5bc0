package dev.treadle.client;

import static dev.treadle.client.CallRig.eventually;
import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.gzip;
import static dev.treadle.client.CallRig.inBackground;
import static dev.treadle.client.CallRig.noise;
import static dev.treadle.client.CallRig.pass;
import static dev.treadle.client.CallRig.result;
import static dev.treadle.client.CallRig.running;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.treadle.client.ClientException.Kind;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What a caller can rely on in every HTTP version, and from a server that shares no code with the client. */
@ParameterizedClass
@EnumSource(CallContractTest.Peer.class)
class CallContractTest {
    enum Peer {
        JDK,
        JDK_TLS,
        HTTP_1_1,
        HTTP_1_1_TLS,
        HTTP_2,
        HTTP_2_TLS
    }

    static {
        // Or each reply of the JDK's server waits 40 ms for an acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    private static final Handler ECHO =
            request -> Response.ok(Body.of(request.body().bytes()));

    @RegisterExtension
    final CallRig rig = new CallRig();

    @Parameter
    Peer peer;

    private final CountDownLatch gate = new CountDownLatch(1);

    @AfterEach
    void openGate() {
        gate.countDown();
    }

    private Client calling(Handler handler) throws Exception {
        return calling(builder -> builder, handler);
    }

    private Client calling(UnaryOperator<ClientBuilder> settings, Handler handler) throws Exception {
        boolean secure = peer.name().endsWith("TLS");
        String uri;
        if (peer.name().startsWith("JDK")) {
            uri = serveOnJdk(secure, handler);
        } else {
            ServerBuilder server = Server.builder().handler(handler).http2(peer != Peer.HTTP_1_1_TLS);
            uri = rig.serve(secure ? server.tls(CallRig.LEAF.tls().build()) : server);
        }
        return rig.client(
                uri, builder -> settings.apply(peer == Peer.HTTP_2 ? builder.version(Version.HTTP_2) : builder));
    }

    private String serveOnJdk(boolean secure, Handler handler) throws Exception {
        InetSocketAddress address = new InetSocketAddress(CallRig.LOOPBACK, 0);
        HttpServer server = secure ? HttpsServer.create(address, 0) : HttpServer.create(address, 0);
        if (server instanceof HttpsServer https) {
            https.setHttpsConfigurator(new HttpsConfigurator(CallRig.serverContext()));
        }
        server.setExecutor(task -> Thread.ofPlatform().daemon().start(task));
        server.createContext("/", exchange -> {
            try {
                answer(exchange, handler);
            } catch (Exception e) {
                throw new IOException(e);
            }
        });
        server.start();
        rig.closeLater(() -> server.stop(0));
        return (secure ? "https" : "http") + "://127.0.0.1:"
                + server.getAddress().getPort();
    }

    private static void answer(HttpExchange exchange, Handler handler) throws Exception {
        Headers.Builder headers = Headers.builder();
        exchange.getRequestHeaders().forEach((name, values) -> values.forEach(value -> headers.add(name, value)));
        Response response = handler.handle(
                Request.of(exchange.getRequestMethod(), exchange.getRequestURI().toString())
                        .withHeaders(headers.build())
                        .withBody(Body.of(exchange.getRequestBody())));
        response.headers().forEach(exchange.getResponseHeaders()::add);
        long length = response.body().length().orElse(-1);
        boolean empty = length == 0 || exchange.getRequestMethod().equals("HEAD");
        exchange.sendResponseHeaders(response.status().code(), empty ? -1 : Math.max(0, length));
        if (!empty) {
            response.body().writeTo(exchange.getResponseBody());
        }
        exchange.close();
    }

    /** Sends {@code a}, and {@code b} once the gate is open. */
    private Response inTwoParts(Request request) {
        return Response.ok(Body.streaming(out -> {
            out.write('a');
            out.flush();
            pass(gate);
            out.write('b');
        }));
    }

    @Test
    void theMethodTargetAndHeadersArriveAndAnyStatusIsAReply() throws Exception {
        Client client = calling(request -> Response.text(request.method() + " " + request.target() + " "
                        + request.headers().all("X-Id") + " "
                        + request.header("User-Agent").orElseThrow())
                .withStatus(Status.of(
                        request.queryParam("status", Integer::parseInt).orElseThrow()))
                .withAddedHeader("X-Twice", "1")
                .withAddedHeader("X-Twice", "2"));

        for (String method : List.of("GET", "POST", "DELETE", "PROPFIND")) {
            for (int status : List.of(200, 404, 500)) {
                Response reply = client.send(Request.of(method, "/é a?status=" + status + "#left-out")
                        .withHeaders(Headers.of("X-Id", "7", "X-Id", "8")));

                assertThat(reply.status().code()).isEqualTo(status);
                assertThat(reply.headers().all("x-twice")).containsExactly("1", "2");
                assertThat(reply.body().text()).isEqualTo(method + " /%C3%A9%20a?status=" + status + " [7, 8] Treadle");
            }
        }
    }

    @Test
    void everyKindOfBodyArrivesWholeAtEverySize(@TempDir Path folder) throws Exception {
        Client client = calling(ECHO);

        for (int size : List.of(0, 1, 16_384, 16_385, 65_535, 65_536, 300_000)) {
            byte[] bytes = noise(size);
            for (Body body : List.of(
                    Body.of(bytes),
                    Body.of(Files.write(folder.resolve("file"), bytes)),
                    Body.of(new ByteArrayInputStream(bytes)),
                    Body.of(Body.of(bytes).publisher(), size),
                    Body.streaming(size, out -> out.write(bytes)))) {
                assertThat(client.send(Request.post("/", body)).body().bytes()).isEqualTo(bytes);
            }
        }
    }

    @Test
    void repliesWithNoContentLeaveTheConnectionFitForTheNext() throws Exception {
        Client client = calling(request -> request.path().equals("/")
                ? Response.text("text")
                : Response.of(Status.of(Integer.parseInt(request.path().substring(1)))));

        for (Request request :
                List.of(Request.head("/"), Request.get("/204"), Request.get("/304"), Request.get("/200"))) {
            assertThat(client.open(request).body().bytes()).isEmpty();
            assertThat(client.send(Request.get("/")).body().text()).isEqualTo("text");
        }
    }

    @Test
    void openYieldsWhatHasArrivedAndHoldsItsPermitToTheEnd() throws Exception {
        Client client = calling(this::inTwoParts);

        InputStream in = client.open(Request.get("/")).body().stream();

        assertThat(in.read()).isEqualTo('a');
        assertThat(running(client)).isOne();
        gate.countDown();
        assertThat(in.readAllBytes()).asString().isEqualTo("b");
        assertThat(running(client)).isZero();
    }

    @Test
    void closingAReplyEndsAReadOnAnotherThreadAndSparesLaterCalls() throws Exception {
        Client client = calling(this::inTwoParts);
        Response reply = client.open(Request.get("/"));
        InputStream in = reply.body().stream();
        assertThat(in.read()).isEqualTo('a');
        Future<Integer> reading = inBackground(in::read);

        reply.close();

        failure(Kind.CLOSED, () -> result(reading));
        gate.countDown();
        assertThat(client.send(Request.get("/")).body().text()).isEqualTo("ab");
    }

    @Test
    void aReplyThatIsCutOffIsAFailureEachTimeItIsRead() throws Exception {
        Client client = calling(_ -> Response.ok(Body.streaming(out -> {
            out.write(noise(20_000));
            out.flush();
            pass(gate);
            throw new IOException("the cursor broke");
        })));
        InputStream in = client.open(Request.get("/")).body().stream();
        gate.countDown();

        assertThatThrownBy(in::readAllBytes).isInstanceOf(ClientException.class).hasMessageContaining("127.0.0.1");
        assertThatThrownBy(in::read).isInstanceOf(ClientException.class);
        assertThatThrownBy(() -> client.send(Request.get("/"))).isInstanceOf(ClientException.class);
    }

    @Test
    void theTimeoutCoversTheBody() throws Exception {
        Client client = calling(this::inTwoParts);

        assertThat(failure(Kind.TIMEOUT, () -> client.withTimeout(CallRig.SHORT).send(Request.get("/"))))
                .hasMessageContaining("(timeout)");
    }

    @Test
    void aBodyThatFailsOrHasTheWrongLengthNeverReachesTheHandlerAsWhole() throws Exception {
        AtomicInteger whole = new AtomicInteger();
        Client client = calling(request -> {
            request.body().bytes();
            return Response.text("body " + whole.incrementAndGet());
        });
        Body.Writer failing = out -> {
            out.write(new byte[20_000]);
            out.flush();
            throw new IOException("the disk broke");
        };

        for (Body body : List.of(
                Body.streaming(failing),
                Body.streaming(20_000, failing),
                Body.of(new ByteArrayInputStream(new byte[4]), 5),
                Body.of(new ByteArrayInputStream(new byte[6]), 5))) {
            failure(Kind.REQUEST_BODY, () -> client.send(Request.post("/", body)));
        }

        assertThat(client.send(Request.post("/", Body.of("sound"))).body().text())
                .isEqualTo("body 1");
    }

    @Test
    @Tag("slow")
    void aReplyIsReadWhileItsRequestIsStillWritten() throws Exception {
        Client client = calling(request -> Response.ok(request.body()));
        Body talk = Body.streaming(out -> {
            out.write('a');
            out.flush();
            pass(gate);
            out.write(noise(3 << 20));
        });

        InputStream in = client.open(Request.post("/", talk)).body().stream();

        assertThat(in.read()).isEqualTo('a');
        gate.countDown();
        assertThat(in.readAllBytes()).isEqualTo(noise(3 << 20));
    }

    @Test
    void gzipIsAskedForAndDecoded() throws Exception {
        Client client = calling(request -> Response.ok(Body.of(gzip(noise(100_000))))
                .withHeader(
                        "Content-Encoding", request.header("Accept-Encoding").orElseThrow()));

        for (Response reply : List.of(client.send(Request.get("/")), client.open(Request.get("/")))) {
            assertThat(reply.body().bytes()).isEqualTo(noise(100_000));
            assertThat(reply.headers().toMap()).doesNotContainKeys("content-encoding", "content-length");
        }
    }

    @Test
    void maxBodyBytesBoundsMemoryButNotAStream() throws Exception {
        Client client = calling(builder -> builder.maxBodyBytes(1000), request -> {
            byte[] bytes =
                    new byte[request.queryParam("size", Integer::parseInt).orElseThrow()];
            return Response.ok(
                    request.path().equals("/known") ? Body.of(bytes) : Body.of(new ByteArrayInputStream(bytes)));
        });

        for (String path : List.of("/known", "/unknown")) {
            Request over = Request.get(path + "?size=1001");
            assertThat(client.send(Request.get(path + "?size=1000")).body().bytes())
                    .hasSize(1000);
            assertThat(failure(Kind.TOO_LARGE, () -> client.send(over)))
                    .hasMessageContaining("1000 bytes (maxBodyBytes)");
            failure(Kind.TOO_LARGE, () -> client.open(over).body().bytes());
            assertThat(client.open(over).body().stream().readAllBytes()).hasSize(1001);
        }
    }

    @Test
    void callersBeyondTheLimitQueueAndEachGetsItsOwnReply() throws Exception {
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        Client client = calling(builder -> builder.maxCallsPerHost(3), request -> {
            most.accumulateAndGet(inside.incrementAndGet(), Math::max);
            pass(gate);
            inside.decrementAndGet();
            return ECHO.handle(request);
        });

        List<Future<Response>> calls = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            calls.add(client.sendAsync(Request.post("/", Body.of("call " + i))));
        }
        eventually().until(() -> inside.get() == 3 && client.limits().getFirst().waiting() == 57);
        gate.countDown();

        for (int i = 0; i < calls.size(); i++) {
            assertThat(result(calls.get(i)).body().text()).isEqualTo("call " + i);
        }
        assertThat(most).hasValue(3);
    }
}
