package driver;

import static driver.Request.get;
import static driver.Request.post;
import static driver.WebSocket.handshake;

import java.util.Map;

final class SocketCases {
    private SocketCases() {}

    static void addTo(Map<String, Case> cases) {
        cases.put("WebSocket", SocketCases::plain);
        cases.put("STOMP", SocketCases::stomp);
        cases.put("SockJS", SocketCases::sockJs);
    }

    private static void plain(Visitor v) {
        v.socket(
                get("/socket?echo"),
                socket -> {
                    socket.send("Grüße")
                            .receive()
                            .send("")
                            .receive()
                            .send("a".repeat(8000))
                            .receive();
                    socket.send(WebSocket.BINARY, true, (byte) 0, (byte) 255).receive();
                    socket.send(WebSocket.TEXT, false, (byte) 0xc3)
                            .send(WebSocket.CONTINUATION, true, (byte) 0xa9)
                            .receive();
                    socket.send(WebSocket.PING, true, (byte) 'q').receive();
                    socket.send("ping")
                            .receive()
                            .send(WebSocket.PONG, true, (byte) 'p')
                            .receive();
                    socket.send("describe").receive().close(1000).receive();
                },
                "pong of 1",
                "close 1000");
        v.expect(200, get("/events/echo"), "closed with 1000");
        v.socket(
                get("/socket").with("Sec-WebSocket-Protocol: other, chat"),
                socket -> socket.send("describe").receive(),
                "protocol=chat");
        v.socket(
                get("/socket").with("Sec-WebSocket-Protocol: other"),
                socket -> socket.send("describe").receive());
        v.socket(
                get("/socket").with("Sec-WebSocket-Extensions: permessage-deflate; client_max_window_bits"),
                _ -> {},
                "permessage-deflate");
        v.socket(
                get("/basic/socket").with(SecurityCases.ANN),
                socket -> socket.send("describe").receive(),
                "user=ann");
        v.socket(get("/socket?asked"), socket -> socket.send("close").receive().close(4001), "close 4001 asked to");
        v.expect(200, get("/events/asked"), "closed with 4001");
        v.socket(
                get("/socket").remark("the handler throws"),
                socket -> socket.send("throw").receive(),
                "close 1011");
        v.socket(
                get("/socket").remark("a long message"),
                socket -> socket.send("a".repeat(9000)).receive(),
                "close 1009");
        v.socket(
                get("/socket").remark("bad UTF-8"),
                socket -> socket.send(WebSocket.TEXT, true, (byte) 0xff).receive(),
                "close 1007");
        v.socket(get("/socket?vanished"), socket -> socket.send("a").receive());
        v.expect(200, get("/events/vanished"), "closed with 1006");
        v.expect(400, get("/socket").remark("no upgrade"));
        v.expect(401, handshake(get("/basic/socket")));
        v.expect(403, handshake(get("/socket")).with("Origin: http://stranger.test"));
        v.expect(426, handshake(get("/socket")).with("Sec-WebSocket-Version: 7"));
    }

    private static void stomp(Visitor v) {
        v.socket(
                get("/stomp").with("Sec-WebSocket-Protocol: v12.stomp"),
                socket -> {
                    socket.send("CONNECT\naccept-version:1.2\nheart-beat:0,0\n\n\0")
                            .receive();
                    socket.send("SUBSCRIBE\nid:1\ndestination:/topic/greetings\n\n\0");
                    socket.send("SEND\ndestination:/app/greet\n\nZoë\0").receive();
                    socket.send("SEND\ndestination:/app/greet\n\n")
                            .send("a".repeat(8000))
                            .send("b".repeat(8000) + "\0")
                            .receive();
                    socket.send("DISCONNECT\nreceipt:bye\n\n\0").receive();
                },
                "CONNECTED",
                "Hello Zo",
                "receipt-id:bye");
        v.socket(
                get("/stomp").remark("a bad frame"),
                socket -> socket.send("NONSENSE\n\n\0").receive().receive(),
                "ERROR",
                "close 1002");
    }

    private static void sockJs(Visitor v) {
        v.expect(200, get("/sockjs/info"), "\"websocket\":true");
        v.socket(
                get("/sockjs/0/a/websocket"),
                socket -> socket.receive().send("[\"hi\"]").receive(),
                "text a[\"hi\"]");
        v.expect(200, post("/sockjs/0/b/xhr"), "body o");
        v.expect(204, post("/sockjs/0/b/xhr_send").json("[\"polled\"]"));
        v.expect(200, post("/sockjs/0/b/xhr"), "a[\"polled\"]");
        v.stream(post("/sockjs/0/c/xhr_streaming"), (wire, reply) -> {
            wire.await(reply, "o\n");
            v.expect(204, post("/sockjs/0/c/xhr_send").json("[\"streamed\"]"));
            wire.await(reply, "streamed\"]\n");
        });
    }
}
