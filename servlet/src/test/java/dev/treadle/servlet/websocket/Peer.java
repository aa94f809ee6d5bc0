package dev.treadle.servlet.websocket;

import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;

/** The client's end of a socket. What it receives is a line of text: the text itself, or a word for the kind first. */
final class Peer implements WebSocket.Listener {
    private final BlockingQueue<String> received = new LinkedBlockingQueue<>();
    private final StringBuilder parts = new StringBuilder();

    WebSocket socket;

    static ByteBuffer bytes(String text) {
        return StandardCharsets.UTF_8.encode(text);
    }

    static String text(ByteBuffer bytes) {
        return StandardCharsets.UTF_8.decode(bytes).toString();
    }

    Peer send(String text) throws Exception {
        Site.result(socket.sendText(text, true));
        return this;
    }

    Peer sendBinary(String text) throws Exception {
        Site.result(socket.sendBinary(bytes(text), true));
        return this;
    }

    String next() throws InterruptedException {
        return Site.take(received);
    }

    @Override
    public void onOpen(WebSocket opened) {
        opened.request(Long.MAX_VALUE);
    }

    @Override
    public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
        return gather("", part, last);
    }

    @Override
    public CompletionStage<?> onBinary(WebSocket from, ByteBuffer part, boolean last) {
        return gather("binary ", text(part), last);
    }

    @Override
    public CompletionStage<?> onPong(WebSocket from, ByteBuffer payload) {
        received.add("pong " + text(payload));
        return null;
    }

    @Override
    public CompletionStage<?> onClose(WebSocket from, int code, String reason) {
        return gather("closed ", (code + " " + reason).strip(), true);
    }

    @Override
    public void onError(WebSocket from, Throwable failure) {
        received.add("failed " + failure);
    }

    private CompletionStage<?> gather(String kind, CharSequence part, boolean last) {
        parts.append(part);
        if (last) {
            received.add(kind + parts);
            parts.setLength(0);
        }
        return null;
    }
}
