package dev.treadle.server;

import static dev.treadle.server.Waits.pass;
import static dev.treadle.server.Waits.result;
import static dev.treadle.server.Waits.staysTrue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.BodyException;
import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Status;
import dev.treadle.server.Peer.Call;
import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OutlastDisconnectTest {
    @RegisterExtension
    final Peers peers = new Peers();

    private final CountDownLatch entered = new CountDownLatch(1);
    private final CompletableFuture<Cancellation> signal = new CompletableFuture<>();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

    /** Resets a request that is under way, and returns what its I/O threw. */
    private Throwable reset(boolean post, Exchange.Responder responder) throws Exception {
        CountDownLatch checked = new CountDownLatch(1);
        Peer peer = peers.connect(RouteOptions.outlastDisconnect()
                .around(request -> Response.deferred(exchange -> {
                    signal.complete(request.cancellation());
                    failure.complete(catchThrowable(() -> responder.respond(exchange)));
                    pass(checked);
                    exchange.abort();
                    throw new IOException(result(failure));
                })));
        Call call = post ? peer.post("/") : peer.get("/");
        peer.flush();
        pass(entered);
        call.cancel();
        peer.flush();
        Throwable thrown = result(failure);
        staysTrue(() -> !result(signal).isCancelled());
        checked.countDown();
        return thrown;
    }

    @Test
    void aResetFailsAStreamingGetsWriteAndCancelsNothing() throws Exception {
        assertThat(reset(false, exchange -> {
                    OutputStream out = exchange.start(Status.OK, Headers.EMPTY);
                    entered.countDown();
                    out.write(new byte[1 << 20]);
                }))
                .isInstanceOf(IOException.class);
    }

    @Test
    void aResetFailsALongLivedRequestsReadAndCancelsNothing() throws Exception {
        assertThat(reset(true, exchange -> {
                    exchange.request().markLongLived();
                    entered.countDown();
                    exchange.request().body().bytes();
                }))
                .isInstanceOf(BodyException.class);
    }
}
