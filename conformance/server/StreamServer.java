import dev.treadle.concurrent.Broadcast;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.sse.Event;
import dev.treadle.sse.Sse;
import dev.treadle.tls.Tls;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;
import dev.treadle.websocket.WebSocketOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** The server of the WebSocket and SSE suites. Given a certificate and its key, it speaks TLS. */
public final class StreamServer {
    private static final WebSocketOptions OPTIONS =
            WebSocketOptions.builder().deflate(true).subprotocols("chat").build();
    private static final Broadcast<Message> ROOM = Broadcast.create();

    public static void main(String[] args) throws IOException {
        Router routes = Router.builder()
                .get("/", _ -> Response.html(Files.readString(Path.of("conformance/streams/page.html"))))
                .get("/echo", request -> WebSocket.accept(request, OPTIONS, StreamServer::echo))
                .get("/room", request -> WebSocket.accept(request, OPTIONS, StreamServer::join))
                .get("/version", request -> WebSocket.accept(request, socket -> socket.send(version(request))))
                .get("/events", StreamServer::events)
                .post("/report", StreamServer::report)
                .build();
        ServerBuilder builder = Server.builder().port(0).exitDelay(Duration.ZERO);
        if (args.length > 0) {
            builder.tls(Tls.builder().pem(Path.of(args[0]), Path.of(args[1])).build());
        }
        System.out.println("ready " + builder.handler(routes).start().port());
    }

    private static void echo(WebSocket socket) throws IOException {
        for (Message message; (message = socket.receive()) != null; ) {
            socket.send(message);
        }
    }

    private static void join(WebSocket socket) throws IOException {
        try (var _ = ROOM.subscribe(socket)) {
            socket.send("joined");
            for (Message message; (message = socket.receive()) != null; ) {
                ROOM.publish(message);
            }
        }
    }

    /** Ends the first stream, so that the browser comes back with the last id. */
    private static Response events(Request request) {
        return Sse.accept(request, events -> {
            if (events.lastEventId().isEmpty()) {
                events.retry(Duration.ofMillis(10));
                events.comment("unseen\ndata: unseen");
                events.send(Event.of(" a\r\nb\rc\n\nid: forged").withId("é7"));
            } else {
                events.send(Event.of(events.lastEventId().orElseThrow()).withName("resumed"));
                events.awaitClose();
            }
        });
    }

    private static String version(Request request) {
        return request.version().name();
    }

    private static Response report(Request request) throws IOException {
        System.out.println(request.body().text());
        return Response.of(Status.NO_CONTENT);
    }
}
