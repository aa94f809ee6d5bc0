package dev.treadle.benchmarks.treadle;

import dev.treadle.benchmarks.common.Work;
import dev.treadle.concurrent.Broadcast;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.sse.Event;
import dev.treadle.sse.Sse;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;

/** The routes of WebSockets and event streams. */
final class Streams {
    private Streams() {}

    static void addTo(Router.Builder routes) {
        Broadcast<Message> sockets = Broadcast.create();
        Broadcast<Event> streams = Broadcast.create();
        routes.get(
                        "/ws/echo",
                        request -> WebSocket.accept(request, socket -> {
                            for (Message message; (message = socket.receive()) != null; ) {
                                socket.send(message);
                            }
                        }))
                .get(
                        "/ws/feed",
                        request -> WebSocket.accept(request, socket -> {
                            try (var _ = sockets.subscribe(socket)) {
                                socket.awaitClose();
                            }
                        }))
                .get(
                        "/events",
                        request -> Sse.accept(request, events -> {
                            try (var _ = streams.subscribe(events)) {
                                events.awaitClose();
                            }
                        }))
                .post("/publish", request -> {
                    String text = request.body().text();
                    sockets.publish(Message.of(text));
                    streams.publish(Event.of(text));
                    return Response.text(Work.HELLO);
                })
                .get(
                        "/subscribers",
                        _ -> Response.text(Integer.toString(sockets.subscriberCount() + streams.subscriberCount())));
    }
}
