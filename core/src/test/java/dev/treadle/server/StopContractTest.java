package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.http.Body;
import dev.treadle.http.Response;
import java.io.InputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class StopContractTest extends Contract {
    private final CountDownLatch gate = new CountDownLatch(1);

    private Future<?> stopWithAnHourOfGrace() {
        return inBackground(() -> {
            server.stop(Duration.ofHours(1));
            return null;
        });
    }

    @Test
    void aStopWaitsForARunningRequest() throws Exception {
        serve(request -> {
            pass(gate);
            return Response.text("cancelled: " + request.cancellation().isCancelled());
        });
        Future<HttpResponse<String>> reply = begin(to("/"));
        eventually().until(() -> server.requests().running() == 1);

        Future<?> stop = stopWithAnHourOfGrace();
        eventually().until(() -> !server.isReady());
        assertThat(stop).isNotDone();
        gate.countDown();

        assertThat(result(reply).body()).isEqualTo("cancelled: false");
        result(stop);
    }

    /** In HTTP/2 this client drops a whole reply if the connection ends before its caller has turned to that. */
    @Test
    void aCallerThatIsSlowToTurnToTheLastReplyStillGetsIt() throws Exception {
        serve(request -> {
            String text = request.body().text();
            server.shutdown();
            return Response.text(text);
        });
        Flow.Publisher<ByteBuffer> dawdling = subscriber -> {
            BodyPublishers.ofString("last").subscribe(subscriber);
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos()); // The slowness under test.
        };
        assertThat(send(to("/").POST(BodyPublishers.fromPublisher(dawdling, 4))).body())
                .isEqualTo("last");
    }

    @Test
    void aLongLivedReplyIsCancelledAtOnceAndCanEndWhole() throws Exception {
        serve(request -> {
            request.markLongLived();
            request.cancellation().onCancel(gate::countDown);
            return Response.ok(Body.streaming(out -> {
                out.flush();
                pass(gate);
                out.write('z');
            }));
        });
        InputStream in = open("/");

        result(stopWithAnHourOfGrace());

        assertThat(in).hasContent("z");
    }

    @Test
    @Tag("slow")
    void aLongLivedReplyWhoseHandlerIsBlockedElsewhereIsCutShort() throws Exception {
        serve(request -> {
            request.markLongLived();
            return Response.ok(Body.streaming(out -> {
                out.flush();
                gate.await();
            }));
        });
        try (InputStream in = open("/")) {
            result(stopWithAnHourOfGrace());

            assertThatIOException().isThrownBy(in::readAllBytes);
        } finally {
            gate.countDown();
        }
        eventually().until(() -> server.streams().running() == 0);
    }
}
