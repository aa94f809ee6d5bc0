package shop;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.socket.BinaryMessage;
import org.springframework.web.socket.CloseStatus;
import org.springframework.web.socket.PingMessage;
import org.springframework.web.socket.PongMessage;
import org.springframework.web.socket.TextMessage;
import org.springframework.web.socket.WebSocketSession;
import org.springframework.web.socket.config.annotation.EnableWebSocket;
import org.springframework.web.socket.config.annotation.WebSocketConfigurer;
import org.springframework.web.socket.config.annotation.WebSocketHandlerRegistry;
import org.springframework.web.socket.handler.AbstractWebSocketHandler;
import org.springframework.web.socket.server.support.DefaultHandshakeHandler;

@Configuration
@EnableWebSocket
class Sockets implements WebSocketConfigurer {
    private final Events events;

    Sockets(Events events) {
        this.events = events;
    }

    @Override
    public void registerWebSocketHandlers(WebSocketHandlerRegistry registry) {
        var handshake = new DefaultHandshakeHandler();
        handshake.setSupportedProtocols("chat");
        registry.addHandler(new Echo(), "/socket", "/basic/socket").setHandshakeHandler(handshake);
        registry.addHandler(new Echo(), "/sockjs").withSockJS();
    }

    private final class Echo extends AbstractWebSocketHandler {
        @Override
        protected void handleTextMessage(WebSocketSession session, TextMessage message) throws IOException {
            switch (message.getPayload()) {
                case "close" -> session.close(new CloseStatus(4001, "asked to"));
                case "throw" -> throw new IllegalStateException("expected failure");
                case "ping" -> session.sendMessage(new PingMessage(ByteBuffer.wrap(new byte[] {'p'})));
                case "describe" -> session.sendMessage(new TextMessage(describe(session)));
                default -> session.sendMessage(message);
            }
        }

        @Override
        protected void handleBinaryMessage(WebSocketSession session, BinaryMessage message) throws IOException {
            session.sendMessage(message);
        }

        @Override
        protected void handlePongMessage(WebSocketSession session, PongMessage message) throws IOException {
            session.sendMessage(new TextMessage("pong of " + message.getPayloadLength()));
        }

        @Override
        public void afterConnectionClosed(WebSocketSession session, CloseStatus status) {
            if (session.getUri().getQuery() instanceof String name)
                events.add(name + " closed with " + status.getCode());
        }

        private static String describe(WebSocketSession session) {
            return "uri=" + session.getUri() + " protocol=" + session.getAcceptedProtocol() + " user="
                    + (session.getPrincipal() == null
                            ? null
                            : session.getPrincipal().getName());
        }
    }
}
