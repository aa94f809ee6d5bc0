package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.Completion;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.server.Wire.Reply;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replies whose producer fails, never ends, or leaves something running. Each must still end, and end truthfully. */
class UnfinishedReplyTest {
    @RegisterExtension
    final Servers servers = new Servers();

    private final CompletableFuture<Completion> ended = new CompletableFuture<>();

    private Handler watched(Handler handler) {
        return request -> {
            request.onComplete(completion -> ended.complete(completion));
            return handler.handle(request);
        };
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEndlessPushedReplyToHeadEndsQuietly(boolean flushes) throws Exception {
        Wire wire = servers.connect(watched(_ -> Response.deferred(exchange -> {
            OutputStream out = exchange.start(Status.OK, Headers.EMPTY);
            while (true) {
                out.write(new byte[100]);
                if (flushes) {
                    out.flush();
                }
            }
        })));
        assertThat(wire.request("HEAD /").readHead().status()).isEqualTo(200);
        assertThat(result(ended).status()).contains(Status.OK);
        wire.assertReusable();
    }

    @Test
    void aResponderThatFailsAfterA204IsLogged() throws Exception {
        Wire wire = servers.connect(_ -> Response.deferred(exchange -> {
            exchange.send(Response.of(Status.NO_CONTENT));
            throw new IOException("the disk is full");
        }));
        assertThat(wire.get("/").status()).isEqualTo(204);
        assertThat(servers.log.awaitError()).hasMessage("the disk is full");
    }

    @Test
    void aSourceLongerThanDeclaredIsNotSentAsWhole() throws Exception {
        Wire wire = servers.connect(_ -> Response.ok(Body.of(new ByteArrayInputStream(new byte[30_000]), 20_000)));
        Reply head = wire.request("GET /").readHead();
        assertThatThrownBy(() -> wire.readBody(head)).isInstanceOf(IOException.class);
        assertThat(servers.log.awaitError()).hasMessageContaining("declared 20000");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100, 100_000})
    void aWriterThatFailsAfterItsLastByteIsNotSentAsWhole(int length) throws Exception {
        Wire wire = servers.connect(_ -> Response.ok(Body.streaming(length, out -> {
            out.write(new byte[length]);
            out.flush();
            throw new IllegalStateException("the checksum is wrong");
        })));
        Reply head = wire.request("GET /").readHead();
        assertThatThrownBy(() -> wire.readBody(head)).isInstanceOf(IOException.class);
        assertThat(servers.log.awaitError()).hasMessage("the checksum is wrong");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aQuietSourceIsClosedWhenTheClientLeaves(boolean byReset) throws Exception {
        try (ServerSocket upstream = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket source = new Socket(upstream.getInetAddress(), upstream.getLocalPort());
                Socket sender = upstream.accept()) {
            sender.getOutputStream().write('a');
            Wire wire = servers.connect(watched(_ -> Response.ok(Body.of(source.getInputStream()))));
            wire.request("GET /").readHead();
            assertThat(wire.readChunk()).isEqualTo("a");
            if (byReset) {
                wire.reset();
            } else {
                wire.close();
            }
            assertThat(result(ended).failure()).isPresent();
            assertThat(source.isClosed()).isTrue();
        }
    }

    @Test
    void aResponderThatFailsBeforeItStartsIsMappedAndKeepsTheFiltersHeaders() throws Exception {
        NoSuchElementException missing = new NoSuchElementException();
        Wire wire = servers.connect(Server.builder()
                .port(0)
                .handler(Servers.routes()
                        .filter((request, next) -> next.handle(request).withHeader("X-Filter", "seen"))
                        .exception(NoSuchElementException.class, (_, _) -> Response.problem(Status.NOT_FOUND))
                        .get(
                                "/",
                                watched(_ -> Response.deferred(_ -> {
                                    throw missing;
                                })))
                        .build()));
        Reply reply = wire.get("/");
        assertThat(reply.status()).isEqualTo(404);
        assertThat(reply.header("x-filter")).isEqualTo("seen");
        assertThat(result(ended).failure()).containsSame(missing);
    }

    @Test
    void aResponderCannotReportSuccessForABodyThatWasCutShort() throws Exception {
        Wire wire = servers.connect(request -> Response.deferred(exchange -> {
            assertThatThrownBy(request.body()::bytes).isInstanceOf(BodyException.class);
            exchange.send(Response.text("stored"));
        }));
        wire.request("POST /", "Content-Length: 10").send("abc").halfClose();
        assertThat(wire.read().status()).isEqualTo(400);
    }

    @Test
    void aReadLeftRunningOnAnotherThreadDoesNotKeepTheConnection() throws Exception {
        Server server = servers.start(Servers.serving(request -> {
            InputStream in = request.body().stream();
            CountDownLatch reading = new CountDownLatch(1);
            var _ = inBackground(() -> {
                var _ = in.read();
                reading.countDown();
                return in.read();
            });
            pass(reading);
            return Response.problem(Status.FORBIDDEN);
        }));
        for (int i = 0; i < 60; i++) {
            try (Wire wire = servers.connect(server)) {
                wire.request("POST /", "Content-Length: 20000000").send("a");
                assertThat(wire.read().status()).isEqualTo(403);
            }
        }
        eventually().until(() -> server.connectionCount() == 0);
    }

    @Test
    void givingUpOnAnUnreadBodyNamesTheSetting() throws Exception {
        Wire wire = servers.connect(Servers.plain().discardTimeout(Duration.ofMillis(100)));
        assertThat(wire.request("POST /hello", "Content-Length: 10").read().body())
                .isEqualTo("hello");
        wire.assertClosed();
        assertThat(servers.log.awaitLine("discardTimeout")).contains("100 ms");
    }

    @Test
    void aHalfClosedPipelineThatEndsInACloseIsAnsweredInFull() throws Exception {
        Wire wire = servers.connect(request -> {
            request.cancellation().sleep(Duration.ofMillis(100));
            return Response.text(request.path());
        });
        wire.send(Wire.head("GET /first") + Wire.head("GET /last", "Connection: close"))
                .halfClose();
        assertThat(wire.read().body()).isEqualTo("/first");
        assertThat(wire.readLast().body()).isEqualTo("/last");
    }

    @Test
    void aHandlersOtherConnectionOptionsAreSent() throws Exception {
        Wire wire = servers.connect(_ -> Response.of(Status.UPGRADE_REQUIRED)
                .withHeader("Upgrade", "example/1")
                .withHeader("Connection", "keep-alive, Upgrade"));
        assertThat(wire.get("/").header("connection")).isEqualTo("Upgrade");
        wire.assertReusable();
    }
}
