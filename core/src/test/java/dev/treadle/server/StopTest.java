package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.staysTrue;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Body;
import dev.treadle.http.Completion;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.server.Wire.Reply;
import java.io.EOFException;
import java.net.ConnectException;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StopTest {
    /** Longer than any wait of a test, so a stop that returns has not waited for it. */
    private static final Duration LONG = Duration.ofMinutes(1);

    @RegisterExtension
    final Servers servers = new Servers();

    private final CountDownLatch entered = new CountDownLatch(1);
    private final CountDownLatch release = new CountDownLatch(1);
    private final List<Completion> completions = new CopyOnWriteArrayList<>();
    private Server server;

    /** Sends a request, and returns once its handler is running. */
    private Wire running(String text, Duration grace, Handler handler) throws Exception {
        server = servers.start(Servers.serving(request -> {
                    request.onComplete(completion -> completions.add(completion));
                    entered.countDown();
                    return handler.handle(request);
                })
                .stopGrace(grace));
        Wire wire = servers.connect(server).send(text);
        pass(entered);
        return wire;
    }

    private Future<?> closing() {
        return inBackground(() -> {
            server.close();
            return null;
        });
    }

    private Response held(Request request) throws InterruptedException {
        pass(release);
        return Response.text("cancelled: " + request.cancellation().isCancelled());
    }

    private static Response untilCancelled(Request request) throws InterruptedException {
        request.cancellation().sleep(LONG);
        return Response.text("never");
    }

    @Test
    void aStopRefusesNewConnectionsClosesIdleOnesAndWaitsForRunningRequests() throws Exception {
        Wire busy = running(Wire.head("GET /"), LONG, this::held);
        Wire idle = servers.connect(server);
        idle.assertReusable();
        Wire unused = servers.connect(server);
        eventually().until(() -> server.connectionCount() == 3);
        assertThat(server.isReady()).isTrue();

        Future<?> stop = closing();
        idle.assertClosed();
        unused.assertClosed();
        assertThat(server.isReady()).isFalse();
        assertThatThrownBy(() -> servers.connect(server)).isInstanceOf(ConnectException.class);
        assertThat(stop).isNotDone();

        release.countDown();
        assertThat(busy.readLast().body()).isEqualTo("cancelled: false");
        result(stop);
        assertThat(server.connectionCount()).isZero();
        assertThat(completions).hasSize(1);
    }

    @Test
    void aStreamThatBeganBeforeTheStopIsFinishedAndThenClosed() throws Exception {
        Wire wire = running(
                Wire.head("GET /"),
                LONG,
                _ -> Response.ok(Body.streaming(out -> {
                    out.flush();
                    pass(release);
                    out.write('x');
                })));
        Reply head = wire.readHead();
        Future<?> stop = closing();
        staysTrue(() -> !stop.isDone());
        release.countDown();
        assertThat(wire.readBody(head).body()).isEqualTo("x");
        wire.assertClosed();
        result(stop);
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 48})
    void aRequestThatIsStillArrivingIsServed(int sent) throws Exception {
        String request = Wire.head("POST /echo", "Content-Length: 2") + "hi";
        server = servers.start(Servers.plain().stopGrace(LONG));
        Wire wire = servers.connect(server);
        wire.assertReusable();
        wire.send(request.substring(0, sent));
        Future<?> stop = closing();
        staysTrue(() -> !stop.isDone());
        assertThat(wire.send(request.substring(sent)).readLast().body()).isEqualTo("hi");
        result(stop);
    }

    @Test
    void pipelinedRequestsBehindTheRunningOneAreNotStarted() throws Exception {
        Wire wire = running(Wire.head("POST /").repeat(3), LONG, this::held);
        server.shutdown();
        release.countDown();
        assertThat(wire.readLast().status()).isEqualTo(200);
        result(closing());
        assertThat(completions).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET", "POST"})
    void aRequestThatOutlastsTheGraceIsCancelledAndGetsA503(String method) throws Exception {
        Wire wire = running(Wire.head(method + " /"), Duration.ofMillis(200), StopTest::untilCancelled);
        long start = System.nanoTime();
        Future<?> stop = closing();
        assertThat(wire.read().status()).isEqualTo(503);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
        result(stop);
        assertThat(completions).hasSize(1);
        assertThat(completions.getFirst().failure().orElseThrow())
                .isInstanceOfSatisfying(
                        CancelledException.class, e -> assertThat(e.reason()).isEqualTo(Reason.SHUTDOWN));
        servers.log.awaitLine("stopGrace");
    }

    @Test
    void anEndlessStreamIsCutOffAfterTheGrace() throws Exception {
        Wire wire = running(
                Wire.head("GET /"),
                Duration.ZERO,
                request -> Response.ok(Body.streaming(out -> {
                    out.flush();
                    request.cancellation().sleep(LONG);
                })));
        Reply head = wire.readHead();
        result(closing());
        assertThatThrownBy(() -> wire.readBody(head)).isInstanceOfAny(EOFException.class, SocketException.class);
        assertThat(completions).hasSize(1);
    }

    @Test
    void aCancelledStreamHasAMomentToEndItself() throws Exception {
        Wire wire = running(
                Wire.head("GET /"),
                Duration.ZERO,
                request -> Response.ok(Body.streaming(out -> {
                    request.cancellation().onCancel(release::countDown);
                    out.flush();
                    pass(release);
                    Thread.sleep(50); // Its clean-up.
                    out.write("bye".getBytes(UTF_8));
                })));
        Reply head = wire.readHead();
        server.shutdown();
        assertThat(wire.readBody(head).body()).isEqualTo("bye");
    }

    @Test
    void aWriteToAPeerThatIsNotReadingDoesNotOutlastTheStop() throws Exception {
        running(Wire.head("GET /"), Duration.ZERO, _ -> Response.ok(Body.of(new byte[32 << 20])))
                .readHead();
        result(closing());
        eventually().until(() -> completions.size() == 1);
        assertThat(completions.getFirst().failure()).isPresent();
    }

    @Test
    void aHandlerThatIgnoresTheCancellationLosesItsConnectionAndIsNotInterrupted() throws Exception {
        Wire wire = running(Wire.head("GET /"), Duration.ZERO, this::held);
        result(closing());
        assertThatThrownBy(wire::read).isInstanceOf(SocketException.class);
        assertThat(completions).isEmpty();
        release.countDown();
        eventually().until(() -> server.connectionCount() == 0);
        assertThat(completions).hasSize(1);
    }

    @Test
    void aSecondStopCanShortenTheFirst() throws Exception {
        running(Wire.head("GET /"), LONG, StopTest::untilCancelled);
        Future<?> first = closing();
        staysTrue(() -> !first.isDone());
        server.stop(Duration.ZERO);
        result(first);
        assertThat(completions.getFirst().failure()).containsInstanceOf(CancelledException.class);
    }

    @Test
    void anInterruptEndsTheGraceAndIsKept() throws Exception {
        running(Wire.head("GET /"), LONG, StopTest::untilCancelled);
        Future<Boolean> interrupted = inBackground(() -> {
            Thread.currentThread().interrupt();
            server.close();
            return Thread.interrupted();
        });
        assertThat(result(interrupted)).isTrue();
    }

    @Test
    void aHandlerCanStopItsOwnServerAndAwaitThenReturns() throws Exception {
        Wire wire = running(Wire.head("POST /"), LONG, _ -> {
            pass(release);
            server.shutdown();
            return Response.text("stopping");
        });
        Future<?> awaiting = inBackground(() -> {
            server.await();
            return null;
        });
        staysTrue(() -> !awaiting.isDone());
        release.countDown();
        assertThat(wire.readLast().body()).isEqualTo("stopping");
        result(awaiting);
    }

    @Test
    void stoppingOneServerLeavesAnotherServing() throws Exception {
        Server other = servers.start(Servers.plain());
        Wire wire = servers.connect(other);
        servers.start(Servers.plain()).close();
        wire.assertReusable();
        servers.connect(other).assertReusable();
    }
}
