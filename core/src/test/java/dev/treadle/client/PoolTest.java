package dev.treadle.client;

import static dev.treadle.client.CallRig.failure;
import static dev.treadle.client.CallRig.pass;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When an HTTP/1.1 connection is used again, and when a request is sent again. */
class PoolTest {
    private static final Request GET = Request.get("/");
    private static final Request POST = Request.post("/", Body.empty());

    @RegisterExtension
    final CallRig rig = new CallRig();

    /** Answers one request on each connection, and closes that once it has read a second. */
    private CannedServer dyingUnseen() throws IOException {
        return rig.script(line -> {
            line.nextRequest();
            line.send(CannedServer.OK);
            line.nextRequest();
        });
    }

    @Test
    void callsInTurnShareOneConnection() throws Exception {
        CannedServer server = rig.always(CannedServer.OK);
        Client client = rig.client(server.uri);

        client.send(GET);
        client.send(POST);
        assertThat(client.open(GET).body().stream().readNBytes(2)).asString().isEqualTo("ok");
        client.open(GET).close();
        client.withTimeout(Duration.ofSeconds(10)).send(GET);

        assertThat(server.accepted).hasValue(1);
    }

    @Test
    void aGetAlwaysSucceedsThoughTheServerClosesAfterEachReply() throws Exception {
        Client client = rig.client(rig.once(CannedServer.OK).uri);

        for (int i = 0; i < 100; i++) {
            assertThat(client.send(GET).body().text()).isEqualTo("ok");
        }
    }

    @Test
    void aPostSucceedsOnceWhenTheCloseCameBeforeIt() throws Exception {
        CannedServer server = rig.once(CannedServer.OK);
        Client client = rig.client(server.uri);

        for (int i = 1; i <= 50; i++) {
            assertThat(client.send(POST).body().text()).isEqualTo("ok");
            server.awaitFinished(i);
        }

        assertThat(server.requests).hasSize(50);
    }

    @Test
    void anIdempotentRequestThatCrossesACloseGoesAgainOnANewConnection() throws Exception {
        CannedServer server = dyingUnseen();
        Client client = rig.client(server.uri);
        client.send(GET);

        for (Request request : List.of(GET, Request.delete("/"), POST.withHeader("Idempotency-Key", "1"))) {
            assertThat(client.send(request).body().text()).isEqualTo("ok");
        }

        assertThat(server.requests).hasSize(7);
    }

    @Test
    void aPostOrAStreamedBodyThatCrossesACloseIsNeverSentAgain() throws Exception {
        for (Request request : List.of(POST, Request.put("/", Body.streaming(out -> out.write('a'))))) {
            CannedServer server = dyingUnseen();
            Client client = rig.client(
                    server.uri, builder -> builder.filter(Retry.builder().build()));
            client.send(GET);

            assertThat(failure(Kind.DISCONNECTED, () -> client.send(request)).isUnprocessed())
                    .isFalse();

            assertThat(server.accepted).hasValue(1);
        }
    }

    @Test
    void aRequestIsNotSentAgainOnceItsReplyHasBegun() throws Exception {
        CannedServer server = rig.script(line -> {
            line.nextRequest();
            line.send(CannedServer.OK);
            line.nextRequest();
            line.send("HTTP/1.1 2");
        });
        Client client = rig.client(server.uri);
        client.send(GET);

        failure(Kind.DISCONNECTED, () -> client.send(GET));

        assertThat(server.accepted).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource({
        "HTTP/1.1 200 OK|Connection: close|Content-Length: 2||ok, 2",
        "HTTP/1.0 200 OK|Content-Length: 2||ok, 2",
        "HTTP/1.0 200 OK|Connection: Keep-Alive|Content-Length: 2||ok, 1",
        "HTTP/1.1 200 OK|Keep-Alive: timeout=0|Content-Length: 2||ok, 2",
        "HTTP/1.1 200 OK|Keep-Alive: timeout=30|Content-Length: 2||ok, 1",
        "HTTP/1.1 200 OK|Keep-Alive: timeout=soon|Content-Length: 2||ok, 1",
        "HTTP/1.1 200 OK|Content-Length: 2||okHTTP/1.1 200 OK|Content-Length: 5||stray, 2"
    })
    void aReplyDecidesWhetherItsConnectionIsKept(String reply, int connections) throws Exception {
        CannedServer server = rig.always(reply);
        Client client = rig.client(server.uri);

        assertThat(client.send(GET).body().text()).isEqualTo("ok");
        assertThat(client.send(GET).body().text()).isEqualTo("ok");

        assertThat(server.accepted).hasValue(connections);
    }

    @Test
    void aKeepAliveHintHoldsOnAConnectionThatWasOfferedHttp2() throws Exception {
        ServerSocket secure = CallRig.serverContext().getServerSocketFactory().createServerSocket();
        CannedServer server = new CannedServer(secure, "https", line -> {
            while (line.nextRequest()) {
                line.send("HTTP/1.1 204 No Content|Keep-Alive: timeout=0||");
            }
        });
        rig.closeLater(server);
        Client client = rig.client(server.uri);

        client.send(GET);
        client.send(GET);

        assertThat(server.accepted).hasValue(2);
    }

    @Test
    void bytesThatReachAnIdleConnectionCloseIt() throws Exception {
        CountDownLatch idle = new CountDownLatch(1);
        CannedServer server = rig.script(line -> {
            line.nextRequest();
            line.send(CannedServer.OK);
            pass(idle);
            line.send("HTTP/1.1 408 Request Timeout|Content-Length: 0||");
            line.awaitClose();
        });

        rig.client(server.uri).send(GET);
        idle.countDown();

        server.awaitFinished(1);
    }

    @Test
    void anIdleOrOldConnectionIsClosed() throws Exception {
        CannedServer server = rig.always(CannedServer.OK);

        rig.client(server.uri, builder -> builder.idleTimeout(CallRig.SHORT)).send(GET);
        rig.client(server.uri, builder -> builder.maxConnectionAge(CallRig.SHORT))
                .send(GET);

        server.awaitFinished(2);
    }

    @Test
    void aRefusedConnectionLeavesTheRequestUnprocessedAndClosesItsBody() throws Exception {
        Socket notListening = new Socket();
        rig.closeLater(notListening);
        notListening.bind(new InetSocketAddress(CallRig.LOOPBACK, 0));
        String uri = "http://127.0.0.1:" + notListening.getLocalPort();
        AtomicInteger closed = new AtomicInteger();
        Callable<Body> body = () -> Body.of(new ByteArrayInputStream(new byte[1]) {
            @Override
            public void close() {
                closed.incrementAndGet();
            }
        });
        Client client = rig.client(uri).withFilter((request, next) -> next.handle(request.withBody(body.call())));

        ClientException refused = failure(Kind.CONNECT, () -> client.send(POST.withBody(body.call())));

        assertThat(refused.isUnprocessed()).isTrue();
        assertThat(refused.origin()).isEqualTo(uri);
        assertThat(closed).hasValue(2);
    }
}
