package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static dev.treadle.server.Waits.inBackground;
import static dev.treadle.server.Waits.result;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.concurrent.Broadcast;
import dev.treadle.http.Completion;
import dev.treadle.sse.Event;
import dev.treadle.sse.EventStream;
import dev.treadle.sse.Sse;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SseContractTest extends Contract {
    private final CountDownLatch gate = new CountDownLatch(1);

    @AfterEach
    void releaseHandlers() {
        gate.countDown();
    }

    @Test
    void eventsCommentsAndRetryAreSentAndTheLastIdIsKnown() throws Exception {
        serveEvents(events -> {
            events.retry(Duration.ofSeconds(2));
            events.send(Event.of("a\nb").withId(events.lastEventId().orElseThrow() + "1"));
            events.comment("ping\ndata: no");
        });
        HttpResponse<String> reply = send(to("/").header("Last-Event-ID", "4"));
        assertThat(reply.headers().firstValue("content-type")).contains("text/event-stream");
        assertThat(reply.body()).isEqualTo("retry: 2000\n\nid: 41\ndata: a\ndata: b\n\n: ping\n: data: no\n\n");
    }

    @Test
    void theHeadAndALoneEventLeaveAtOnceAndALeavingClientIsNoticed() throws Exception {
        CompletableFuture<EventStream> opened = new CompletableFuture<>();
        serveEvents(events -> {
            opened.complete(events);
            events.awaitClose();
            events.send("fails, and is not logged");
        });
        try (InputStream in = open("/")) {
            result(opened).send("one");
            expect(in, "data: one\n\n");
        }
        eventually().until(() -> server.streams().running() == 0);
        assertThat(result(opened).isOpen()).isFalse();
    }

    @Test
    void aQuietStreamGetsHeartbeats() throws Exception {
        serve(request -> Sse.accept(request, Duration.ofMillis(1), EventStream::awaitClose));
        try (InputStream in = open("/")) {
            expect(in, ":\n\n:\n\n");
        }
    }

    @Test
    void headDoesNotRunTheHandler() throws Exception {
        serveEvents(_ -> {
            throw new AssertionError("ran");
        });
        assertThat(send(to("/").HEAD()).statusCode()).isEqualTo(200);
    }

    @Test
    void anExceptionCutsTheStreamShortAndIsLogged() throws Exception {
        serveEvents(_ -> {
            throw new IllegalStateException("broken");
        });
        assertThatIOException().isThrownBy(() -> get("/"));
        assertThat(servers.log.awaitError()).hasMessage("broken");
    }

    @Test
    void aStopEndsTheStreamCleanlyThoughTheHandlerWaitsElsewhere() throws Exception {
        serveEvents(_ -> gate.await());
        try (InputStream in = open("/")) {
            Future<?> stop = inBackground(() -> {
                server.stop(Duration.ofMinutes(1));
                return null;
            });
            byte[] rest = result(inBackground(in::readAllBytes));
            assertThat(rest).isEmpty();
            gate.countDown();
            result(stop);
        }
    }

    @Test
    void aHandlerThatAStopInterruptsEndsItsStreamCleanlyAndIsNoFailure() throws Exception {
        CompletableFuture<Completion> completed = new CompletableFuture<>();
        serve(request -> Sse.accept(request, events -> {
            request.onComplete(completed::complete);
            try (var _ = request.cancellation().interruptOnCancel()) {
                events.send("ready");
                gate.await();
            }
        }));
        try (InputStream in = open("/")) {
            expect(in, "data: ready\n\n");
            server.shutdown();
            assertThat(result(inBackground(in::readAllBytes))).isEmpty();
            assertThat(result(completed).failure()).isEmpty();
        }
    }

    @Test
    void aBroadcastCutsOffAClientThatDoesNotRead() throws Exception {
        Broadcast<Event> room = Broadcast.create(4, Long.MAX_VALUE);
        serveEvents(events -> {
            try (var _ = room.subscribe(events)) {
                events.awaitClose();
            }
        });
        try (InputStream _ = open("/")) {
            eventually().until(() -> room.subscriberCount() == 1);
            Event event = Event.of("x".repeat(1 << 20));
            eventually().until(() -> {
                room.publish(event);
                return server.streams().running() == 0;
            });
        }
    }

    private void serveEvents(Sse.Handler handler) throws IOException {
        serve(request -> Sse.accept(request, handler));
    }

    private static void expect(InputStream in, String text) throws Exception {
        assertThat(result(inBackground(() -> in.readNBytes(text.length()))))
                .asString(UTF_8)
                .isEqualTo(text);
    }
}
