package dev.treadle.benchmarks.helidon;

import static dev.treadle.benchmarks.helidon.HelidonServer.HELLO;
import static dev.treadle.benchmarks.helidon.HelidonServer.reply;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.helidon.http.sse.SseEvent;
import io.helidon.webserver.WebServerConfig;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.http.ServerResponse;
import io.helidon.webserver.sse.SseSink;
import io.helidon.webserver.websocket.WsRouting;
import io.helidon.websocket.WsListener;
import io.helidon.websocket.WsSession;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;

/**
 * The routes of WebSockets and event streams. The publisher writes to each subscriber itself, which is the cheapest
 * way, although one slow reader would hold up the rest.
 */
final class Streams {
    private final Set<WsSession> sockets = ConcurrentHashMap.newKeySet();
    // A handler must not return while its stream is in use, so it waits for the latch.
    private final Map<SseSink, CountDownLatch> streams = new ConcurrentHashMap<>();

    void addTo(WebServerConfig.Builder server, HttpRouting.Builder routes) {
        server.addRouting(WsRouting.builder().endpoint("/ws/echo", new Echo()).endpoint("/ws/feed", new Feed()));
        routes.get("/events", (_, response) -> subscribe(response))
                .post("/publish", (request, response) -> {
                    publish(request.content().as(String.class));
                    reply(response, HELLO);
                })
                .get(
                        "/subscribers",
                        (_, response) -> reply(
                                response,
                                Integer.toString(sockets.size() + streams.size())
                                        .getBytes(UTF_8)));
    }

    private void subscribe(ServerResponse response) throws InterruptedException {
        CountDownLatch gone = new CountDownLatch(1);
        try (SseSink sink = response.sink(SseSink.TYPE)) {
            streams.put(sink, gone);
            gone.await();
        }
    }

    /** A failed write is how Helidon tells that a client has left. */
    private void publish(String text) {
        sockets.forEach(socket -> {
            try {
                socket.send(text, true);
            } catch (RuntimeException _) {
                sockets.remove(socket);
            }
        });
        SseEvent event = SseEvent.create(text);
        streams.forEach((sink, gone) -> {
            try {
                sink.emit(event);
            } catch (RuntimeException _) {
                streams.remove(sink);
                gone.countDown();
            }
        });
    }

    private static final class Echo implements WsListener {
        @Override
        public void onMessage(WsSession socket, String text, boolean last) {
            socket.send(text, last);
        }
    }

    private final class Feed implements WsListener {
        @Override
        public void onOpen(WsSession socket) {
            sockets.add(socket);
        }
    }
}
