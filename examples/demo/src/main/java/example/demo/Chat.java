package example.demo;

import static dev.treadle.json.Json.JSON;

import dev.treadle.concurrent.Broadcast;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;
import dev.treadle.websocket.WebSocketOptions;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;

/** One room, in which each member is a thread that waits for the next message. */
final class Chat implements Handler {
    record Line(String from, String text) {}

    private static final int UNSUPPORTED_DATA = 1003;
    private static final WebSocketOptions OPTIONS =
            WebSocketOptions.builder().maxMessageBytes(2048).build();

    private final Broadcast<Message> room = Broadcast.create();
    private final AtomicInteger guests = new AtomicInteger();

    @Override
    public Response handle(Request request) {
        return WebSocket.accept(request, OPTIONS, this::attend);
    }

    private void attend(WebSocket socket) throws IOException, InterruptedException {
        String name = "Guest " + guests.incrementAndGet();
        try (var _ = room.subscribe(socket)) {
            say("Room", name + " has joined.");
            for (Message message; (message = socket.receive()) != null; ) {
                if (!message.isText()) {
                    socket.close(UNSUPPORTED_DATA, "the chat takes only text");
                    return;
                }
                say(name, message.text());
                // A broadcast does not slow its publisher, so one member could otherwise flood the rest.
                Thread.sleep(100);
            }
        }
    }

    private void say(String from, String text) {
        room.publish(Message.of(JSON.mapper().writeValueAsString(new Line(from, text))));
    }
}
