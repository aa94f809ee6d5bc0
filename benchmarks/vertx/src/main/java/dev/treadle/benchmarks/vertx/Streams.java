package dev.treadle.benchmarks.vertx;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.ServerWebSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** WebSockets and event streams. The publisher writes to each subscriber itself, which saves the event bus's cost. */
final class Streams {
    private static final Set<ServerWebSocket> SOCKETS = ConcurrentHashMap.newKeySet();
    private static final Set<HttpServerResponse> STREAMS = ConcurrentHashMap.newKeySet();

    private Streams() {}

    static void echo(HttpServerRequest request) {
        // The load ends with resets, each of which would otherwise be logged.
        request.toWebSocket()
                .onSuccess(socket ->
                        socket.textMessageHandler(socket::writeTextMessage).exceptionHandler(_ -> {}));
    }

    static void feed(HttpServerRequest request) {
        request.toWebSocket().onSuccess(socket -> {
            socket.exceptionHandler(_ -> {}).closeHandler(_ -> SOCKETS.remove(socket));
            SOCKETS.add(socket);
        });
    }

    static void events(HttpServerResponse response) {
        response.putHeader(HttpHeaders.CONTENT_TYPE, "text/event-stream")
                .setChunked(true)
                .exceptionHandler(_ -> {})
                .closeHandler(_ -> STREAMS.remove(response))
                .writeHead();
        STREAMS.add(response);
    }

    static void publish(Buffer body) {
        String text = body.toString();
        SOCKETS.forEach(socket -> socket.writeTextMessage(text));
        Buffer event = Buffer.buffer("data: " + text + "\n\n");
        STREAMS.forEach(response -> response.write(event));
    }

    static int subscriberCount() {
        return SOCKETS.size() + STREAMS.size();
    }
}
