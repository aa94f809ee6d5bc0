package dev.treadle.server;

import static dev.treadle.server.Waits.result;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.tls.TestAuthority;
import dev.treadle.websocket.WebSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** WebSocket with the JDK's client, which shares no code with ours. */
class WebSocketPeerTest {
    private static final TestAuthority AUTHORITY = TestAuthority.create();

    @RegisterExtension
    final Servers servers = new Servers();

    private final BlockingQueue<String> received = new LinkedBlockingQueue<>();
    private final HttpClient client = HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .sslContext(AUTHORITY.clientContext())
            .build();

    @AfterEach
    void closeClient() {
        client.shutdownNow();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ws", "wss"})
    void messagesOfEveryLengthComeBackAndTheCloseIsAnswered(String scheme) throws Exception {
        var peer = connect(scheme, WebSocketTest::echo);
        for (int size : new int[] {0, 125, 126, 65_535, 65_536, 2 << 20}) {
            String text = Wire.letters(size, size);
            result(peer.sendText(text, true));
            assertThat(next()).isEqualTo(text);
        }
        result(peer.sendClose(4000, "bye"));
        assertThat(next()).isEqualTo("closed 4000 bye");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ws", "wss"})
    void sendsFromFiftyThreadsArriveWholeAndInOrder(String scheme) throws Exception {
        connect(scheme, socket -> {
            try (var senders = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < 50; i++) {
                    int sender = i;
                    Future<?> _ = senders.submit(() -> {
                        for (int number = 0; number < 100; number++) {
                            socket.send(numbered(sender, number));
                        }
                        return null;
                    });
                }
            }
        });
        int[] due = new int[50];
        for (int i = 0; i < 5000; i++) {
            String text = next();
            int sender = text.charAt(0);
            assertThat(text).isEqualTo(numbered(sender, due[sender]++));
        }
        assertThat(next()).isEqualTo("closed 1000 ");
    }

    private static String numbered(int sender, int number) {
        return Character.toString(sender).repeat(number % 25 == 0 ? 70_000 : 10 + number) + number;
    }

    private String next() throws InterruptedException {
        return received.poll(Waits.PATIENCE.toSeconds(), SECONDS);
    }

    private java.net.http.WebSocket connect(String scheme, WebSocket.Handler handler) throws Exception {
        ServerBuilder builder = Servers.serving(request -> WebSocket.accept(request, handler));
        if (scheme.equals("wss")) {
            builder.tls(AUTHORITY.issue("127.0.0.1").tls().build());
        }
        URI uri = URI.create(scheme + "://127.0.0.1:" + servers.start(builder).port());
        return result(client.newWebSocketBuilder().buildAsync(uri, new Collector()));
    }

    private final class Collector implements java.net.http.WebSocket.Listener {
        private final StringBuilder text = new StringBuilder();

        @Override
        public CompletionStage<?> onText(java.net.http.WebSocket peer, CharSequence part, boolean last) {
            text.append(part);
            if (last) {
                received.add(text.toString());
                text.setLength(0);
            }
            peer.request(1);
            return null;
        }

        @Override
        public CompletionStage<?> onClose(java.net.http.WebSocket peer, int code, String reason) {
            received.add("closed " + code + " " + reason);
            return null;
        }
    }
}
