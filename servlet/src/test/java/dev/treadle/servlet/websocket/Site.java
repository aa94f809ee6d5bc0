package dev.treadle.servlet.websocket;

import dev.treadle.server.Server;
import dev.treadle.servlet.ServletContainer;
import jakarta.servlet.ServletContext;
import jakarta.websocket.CloseReason;
import jakarta.websocket.Endpoint;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.Session;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpointConfig;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A servlet container with WebSocket under {@code /app}, and the JDK's client, which shares no code with ours. */
final class Site implements BeforeEachCallback, AfterEachCallback {
    static final long PATIENCE_SECONDS = 20;

    /** What endpoints have seen. The container makes them, so they cannot be handed a queue. */
    private static volatile BlockingQueue<Object> events = new LinkedBlockingQueue<>();

    private final HttpClient client =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
    private final BlockingQueue<Session> opened = new LinkedBlockingQueue<>();

    ServletContainer servlets;
    ServerContainer container;
    Server server;

    static void note(Object event) {
        events.add(event);
    }

    static Object event() throws InterruptedException {
        return take(events);
    }

    static <T> T take(BlockingQueue<T> queue) throws InterruptedException {
        return Objects.requireNonNull(queue.poll(PATIENCE_SECONDS, TimeUnit.SECONDS), "nothing came");
    }

    static <T> T result(Future<T> future) throws Exception {
        return future.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    }

    Site start(Class<?>... classes) throws Exception {
        return start(_ -> {}, classes);
    }

    Site start(Consumer<ServletContext> setUp, Class<?>... classes) throws Exception {
        servlets = ServletContainer.builder()
                .contextPath("/app")
                .initializer((_, context) -> {
                    new WebSocketInitializer().onStartup(Set.of(classes), context);
                    container = (ServerContainer) context.getAttribute("jakarta.websocket.server.ServerContainer");
                    setUp.accept(context);
                })
                .start();
        server = Server.builder().host("127.0.0.1").port(0).handler(servlets).start();
        return this;
    }

    /** For an endpoint that notes its close and its errors, and whose session {@link #session} returns. */
    ServerEndpointConfig.Builder probe(String path, Consumer<Session> onOpen) {
        BlockingQueue<Object> seen = events;
        Endpoint endpoint = new Endpoint() {
            @Override
            public void onOpen(Session session, EndpointConfig config) {
                onOpen.accept(session);
                opened.add(session);
            }

            @Override
            public void onClose(Session session, CloseReason reason) {
                seen.add("closed " + reason.getCloseCode().getCode());
            }

            @Override
            public void onError(Session session, Throwable failure) {
                seen.add(failure);
            }
        };
        return ServerEndpointConfig.Builder.create(Endpoint.class, path)
                .configurator(new ServerEndpointConfig.Configurator() {
                    @Override
                    public <T> T getEndpointInstance(Class<T> type) {
                        return type.cast(endpoint);
                    }
                });
    }

    /** Starts with a probe at {@code /probe}, and connects to it. */
    Peer open(Consumer<Session> onOpen) throws Exception {
        start().container.addEndpoint(probe("/probe", onOpen).build());
        return connect("/probe");
    }

    Session session() throws InterruptedException {
        return take(opened);
    }

    URI uri(String path) {
        return URI.create("ws://127.0.0.1:" + server.port() + "/app" + path);
    }

    Peer connect(String path) throws Exception {
        return connect(path, _ -> {});
    }

    Peer connect(String path, Consumer<java.net.http.WebSocket.Builder> setUp) throws Exception {
        var builder = client.newWebSocketBuilder();
        setUp.accept(builder);
        Peer peer = new Peer();
        peer.socket = result(builder.buildAsync(uri(path), peer));
        return peer;
    }

    /** A connection that has sent a handshake, and reads only when the test does. */
    Socket dial(String target, String... fields) throws IOException {
        List<String> lines = new ArrayList<>(List.of(
                "GET /app" + target + " HTTP/1.1",
                "Host: site.test",
                "Connection: Upgrade",
                "Upgrade: websocket",
                "Sec-WebSocket-Version: 13",
                "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ=="));
        lines.addAll(List.of(fields));
        Socket socket = socket();
        socket.getOutputStream().write((String.join("\r\n", lines) + "\r\n\r\n").getBytes(StandardCharsets.ISO_8859_1));
        return socket;
    }

    Socket socket() throws IOException {
        Socket socket = new Socket(InetAddress.ofLiteral("127.0.0.1"), server.port());
        socket.setSoTimeout((int) TimeUnit.SECONDS.toMillis(PATIENCE_SECONDS));
        return socket;
    }

    /** The head of the reply to a handshake. */
    String handshake(String target, String... fields) throws IOException {
        try (Socket socket = dial(target, fields)) {
            BufferedReader in =
                    new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.ISO_8859_1));
            return in.lines().takeWhile(line -> !line.isEmpty()).collect(Collectors.joining("\n"));
        }
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        events = new LinkedBlockingQueue<>();
    }

    /** The server waits for its sessions, so none notes anything during the next test. */
    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        if (server != null) {
            server.close();
            servlets.close();
        }
        client.shutdownNow();
    }
}
