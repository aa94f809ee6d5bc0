package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.stalled;
import static dev.treadle.server.Waits.staysTrue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Body;
import dev.treadle.http.Completion;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.server.Wire.Reply;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which requests a client's leaving cancels, and what a cancellation ends. */
class DisconnectTest {
    private static final Duration LONG = Duration.ofMinutes(1);

    @RegisterExtension
    final Servers servers = new Servers();

    private final CompletableFuture<Cancellation> signal = new CompletableFuture<>();
    private final CompletableFuture<Completion> ended = new CompletableFuture<>();
    private final CountDownLatch release = new CountDownLatch(1);

    /** Sends a request, and returns once its handler is running. */
    private Wire running(String text, Handler handler) throws Exception {
        Wire wire = servers.connect(request -> {
                    request.onComplete(completion -> ended.complete(completion));
                    signal.complete(request.cancellation());
                    return handler.handle(request);
                })
                .send(text);
        result(signal);
        return wire;
    }

    private Response awaitRelease(Request request) throws InterruptedException {
        pass(release);
        return Response.text("cancelled: " + request.cancellation().isCancelled());
    }

    private static Response awaitCancellation(Request request) throws InterruptedException {
        request.cancellation().sleep(LONG);
        return Response.text("never");
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET", "HEAD", "OPTIONS", "TRACE"})
    void aSafeMethodIsCancelledAndGetsACloseWithNoErrorLogged(String method) throws Exception {
        running(Wire.head(method + " /"), DisconnectTest::awaitCancellation)
                .halfClose()
                .assertClosed();
        assertThat(result(signal).reason()).hasValue(Reason.DISCONNECT);
        assertThat(result(ended).status()).isEmpty();
        assertThat(result(ended).failure()).containsInstanceOf(CancelledException.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"GET / HTTP/1.1|Host: a||", "GET / HTTP/1.1|Host: a|Connection: close||", "GET / HTTP/1.0||"})
    void aResetCancelsAGet(String request) throws Exception {
        running(request, DisconnectTest::awaitCancellation).reset();
        assertThat(result(ended).failure()).containsInstanceOf(CancelledException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"POST", "PUT", "DELETE"})
    void aResetDoesNotCancelAnUnsafeMethod(String method) throws Exception {
        running(Wire.head(method + " /"), this::awaitRelease).reset();
        staysTrue(() -> !result(signal).isCancelled() && !ended.isDone());
        release.countDown();
        result(ended);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"GET / HTTP/1.0||", "GET / HTTP/1.1|Host: a|Connection: close||", "POST / HTTP/1.1|Host: a||"})
    void theEndOfInputDoesNotCancelAClosingRequestOrAPost(String request) throws Exception {
        Wire wire = running(request, this::awaitRelease).halfClose();
        staysTrue(() -> !result(signal).isCancelled());
        release.countDown();
        assertThat(wire.read().body()).isEqualTo("cancelled: false");
    }

    @Test
    void hooksRunButTheHandlerIsNotInterruptedAndIsStillAnswered() throws Exception {
        Wire wire = running(Wire.head("GET /"), request -> {
            request.cancellation().onCancel(release::countDown);
            return awaitRelease(request);
        });
        assertThat(wire.halfClose().read().body()).isEqualTo("cancelled: true");
        wire.assertClosed();
    }

    @Test
    void aHookThatBlocksHoldsUpNoOtherConnection() throws Exception {
        Semaphore stuck = new Semaphore(0);
        Server server = servers.start(Servers.serving(request -> {
            request.cancellation().onCancel(stuck::acquireUninterruptibly);
            release.countDown();
            return awaitCancellation(request);
        }));
        Wire wire = servers.connect(server).request("GET /");
        pass(release);
        wire.reset();
        eventually().until(stuck::hasQueuedThreads);
        for (int i = 0; i < 2 * Runtime.getRuntime().availableProcessors(); i++) {
            servers.connect(server).assertReusable();
        }
        stuck.release();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPostIsCancelledOnceItsReplyIsStreaming(boolean pushed) throws Exception {
        Wire wire = running(Wire.head("POST /"), request -> {
            Body.Writer writer = out -> {
                out.flush();
                request.cancellation().sleep(LONG);
            };
            return pushed
                    ? Response.deferred(exchange -> writer.writeTo(exchange.start(Status.OK, Headers.EMPTY)))
                    : Response.ok(Body.streaming(writer));
        });
        Reply head = wire.readHead();
        assertThatThrownBy(() -> wire.halfClose().readBody(head))
                .isInstanceOfAny(EOFException.class, SocketException.class);
        assertThat(result(signal).reason()).hasValue(Reason.DISCONNECT);
    }

    @Test
    void aDisconnectAfterTheReplyCancelsNothing() throws Exception {
        Wire wire = running(Wire.head("GET /"), _ -> Response.text("done"));
        result(ended);
        wire.reset();
        staysTrue(() -> !result(signal).isCancelled());
    }

    @Test
    void aResetEndsTheReadOfABodyWithNoErrorLogged() throws Exception {
        running(
                        Wire.head("POST /", "Content-Length: 9") + "ab",
                        request -> Response.text(request.body().text()))
                .reset();
        assertThat(result(ended).failure()).containsInstanceOf(IOException.class);
    }

    @Test
    void aCancellationEndsAReadThatWaits() throws Exception {
        Wire wire = running(
                Wire.head("POST /", "Content-Length: 9"),
                request -> Response.text(request.body().text()));
        staysTrue(wire::isSilent);
        result(signal).cancel(Reason.REQUESTED);
        assertThat(result(ended).failure()).containsInstanceOf(CancelledException.class);
        assertThat(wire.read().status()).isEqualTo(503);
    }

    /** Returns once 32 MiB of streamed reply have filled the socket. */
    private Wire blockedStream() throws Exception {
        AtomicLong blocks = new AtomicLong();
        Wire wire = running(
                Wire.head("GET /"),
                _ -> Response.ok(Body.streaming(out -> {
                    while (blocks.incrementAndGet() <= 512) {
                        out.write(new byte[65_536]);
                    }
                })));
        stalled(blocks::get);
        return wire;
    }

    @Test
    void aCancellationEndsAWriteThatWaits() throws Exception {
        blockedStream();
        result(signal).cancel(Reason.REQUESTED);
        assertThat(result(ended).failure()).isPresent();
    }

    @Test
    void aClientThatHalfClosesAndReadsOnGetsAllOfAStream() throws Exception {
        Wire wire = blockedStream().halfClose();
        Waits.eventually().until(result(signal)::isCancelled);
        assertThat(wire.read().body()).hasSize(512 * 65_536);
        assertThat(result(ended).failure()).isEmpty();
    }
}
