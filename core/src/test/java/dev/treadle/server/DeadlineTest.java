package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What a deadline does to an HTTP/1.1 connection, and how it fares with no carrier. */
class DeadlineTest {
    @RegisterExtension
    final Servers servers = new Servers();

    private final CountDownLatch gate = new CountDownLatch(1);

    private Server start(Handler handler) throws IOException {
        return servers.start(
                Servers.serving(RouteOptions.deadline(Duration.ofMillis(50)).around(handler)));
    }

    @Test
    void theConnectionOutlivesAHandlerThatHeedsItsDeadline() throws Exception {
        Server server = start(request -> {
            request.cancellation().sleep(Duration.ofHours(1));
            return Response.text("slept");
        });

        // A busy machine can miss the moment that the handler has to answer for itself.
        eventually().untilAsserted(() -> {
            Wire wire = servers.connect(server);
            Wire.Reply reply = wire.get("/");
            assertThat(reply.status()).isEqualTo(504);
            assertThat(reply.header("Connection")).isNull();
            wire.assertReusable();
        });
    }

    @Test
    void theAnswerForAStuckHandlerKeepsItsPlaceInAPipelineAndEndsIt() throws Exception {
        Server server = start(_ -> {
            pass(gate);
            return Response.text("late");
        });
        Wire wire =
                servers.connect(server).send(Wire.head("GET /hello") + Wire.head("GET /") + Wire.head("GET /hello"));

        assertThat(wire.read().body()).isEqualTo("hello");
        assertThat(wire.readLast().status()).isEqualTo(504);
        gate.countDown();
        wire.close();
        eventually().until(() -> server.connectionCount() == 0);
    }

    @Test
    void theAnswerToAStuckHeadRequestHasNoContent() throws Exception {
        Wire wire = servers.connect(start(_ -> {
            pass(gate);
            return Response.text("late");
        }));

        assertThat(wire.request("HEAD /").readHead().status()).isEqualTo(504);
        wire.assertClosed();
        gate.countDown();
    }

    @Test
    void aDeadlineEndsTheWaitForARequestsBodyAndFreesItsBuffer() throws Exception {
        Server server = start(request -> Response.ok(Body.of(request.body().bytes())));
        Wire wire = servers.connect(server)
                .request("POST /", "Content-Length: 1000000")
                .send("a".repeat(100_000));

        assertThat(wire.read().status()).isEqualTo(504);
        eventually().until(() -> server.requests().running() == 0);
        wire.close();
        eventually().until(() -> server.bufferedBytes() == 0);
    }

    @Test
    void aStreamThatEndsByTheCloseIsResetAtItsDeadline() throws Exception {
        Server server = start(request -> Response.ok(Body.streaming(out -> {
            out.write('a');
            out.flush();
            eventually().until(request.cancellation()::isCancelled);
        })));

        eventually().untilAsserted(() -> {
            Wire wire = servers.connect(server).send("GET / HTTP/1.0||");
            assertThatThrownBy(wire::read).isInstanceOf(SocketException.class);
        });
    }

    @Test
    void aHandlerThatSpinsOnTheOnlyCarrierIsAnsweredForAndLoggedOnce(@TempDir Path folder) throws Exception {
        try (Fork fork = new Fork(folder, Fork.java("-Djdk.virtualThreadScheduler.parallelism=1"))) {
            Wire wire = servers.connect(fork.address);
            assertThat(wire.request("GET /overdue").readLast().status()).isEqualTo(504);
            wire.close();
            String line = fork.awaitOutput("GET '/overdue' did not finish in 50 ms \\(deadline\\)")
                    .group();

            fork.release();
            Wire probe = servers.connect(fork.address);
            eventually().until(() -> probe.get("/connections").body().equals("1"));
            assertThat(fork.output()).containsOnlyOnce(line).doesNotContain("Exception");
        }
    }
}
