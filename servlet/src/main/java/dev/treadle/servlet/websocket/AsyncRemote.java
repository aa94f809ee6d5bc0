package dev.treadle.servlet.websocket;

import dev.treadle.websocket.Message;
import jakarta.websocket.RemoteEndpoint;
import jakarta.websocket.SendHandler;
import jakarta.websocket.SendResult;
import jakarta.websocket.Session;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends that do not wait. Any number may be under way, within {@link Outbound}'s bounds, and they leave in order. */
final class AsyncRemote extends Remote implements RemoteEndpoint.Async {
    private final Session session;

    private volatile long sendTimeout;

    AsyncRemote(Session session, Outbound outbound, Codecs codecs, long sendTimeout) {
        super(outbound, codecs);
        this.session = session;
        this.sendTimeout = sendTimeout;
    }

    @Override
    public long getSendTimeout() {
        return sendTimeout;
    }

    @Override
    public void setSendTimeout(long millis) {
        sendTimeout = millis;
    }

    @Override
    public void sendText(String text, SendHandler handler) {
        given(text);
        send(() -> Message.of(text), given(handler));
    }

    @Override
    public void sendBinary(ByteBuffer bytes, SendHandler handler) {
        given(bytes);
        send(() -> Message.of(Codecs.drain(bytes)), given(handler));
    }

    @Override
    public void sendObject(Object value, SendHandler handler) {
        given(value);
        send(() -> codecs.encode(value), given(handler));
    }

    @Override
    public Future<Void> sendText(String text) {
        return future(handler -> sendText(text, handler));
    }

    @Override
    public Future<Void> sendBinary(ByteBuffer bytes) {
        return future(handler -> sendBinary(bytes, handler));
    }

    @Override
    public Future<Void> sendObject(Object value) {
        return future(handler -> sendObject(value, handler));
    }

    private void send(Callable<Message> message, SendHandler handler) {
        try {
            outbound.later(message.call(), sendTimeout, failure -> handler.onResult(result(failure)));
        } catch (Exception e) {
            outbound.start(() -> handler.onResult(result(e)));
        }
    }

    private SendResult result(@Nullable Exception failure) {
        return failure == null ? new SendResult(session) : new SendResult(session, failure);
    }

    @SuppressWarnings("NullAway") // The API's Future<Void> has no other value.
    private static Future<Void> future(Consumer<SendHandler> send) {
        CompletableFuture<Void> future = new CompletableFuture<>();
        send.accept(result -> {
            if (result.isOK()) {
                future.complete(null);
            } else {
                future.completeExceptionally(result.getException());
            }
        });
        return future;
    }
}
