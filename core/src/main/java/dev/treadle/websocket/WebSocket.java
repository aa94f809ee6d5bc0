package dev.treadle.websocket;

import dev.treadle.concurrent.Broadcast;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Registration;
import dev.treadle.http.ErrorReplies;
import dev.treadle.http.Exchange;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Tunnel;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.base.StreamClosedException;
import dev.treadle.internal.codec.websocket.Frames;
import dev.treadle.internal.codec.websocket.Role;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * An open WebSocket, over HTTP/1.1 or HTTP/2. Every method is safe from any thread. Pings and the peer's close are
 * answered whether or not anybody calls {@link #receive}.
 *
 * {@snippet :
 * Router.builder().get("/echo", request -> WebSocket.accept(request, socket -> {
 *     for (Message message; (message = socket.receive()) != null; ) socket.send(message);
 * }));
 * }
 */
public final class WebSocket implements Broadcast.Subscriber<Message>, AutoCloseable {
    static final Log LOG = new Log("dev.treadle.websocket");

    /** Uses a socket, on the request's thread. */
    @FunctionalInterface
    public interface Handler {
        /**
         * Returning closes the socket with 1000. An exception closes it with 1011, is logged, and is the request's
         * failure, unless it only says that this socket is closed or its request cancelled.
         */
        void run(WebSocket socket) throws Exception;
    }

    private final Tunnel tunnel;
    private final @Nullable String subprotocol;
    private final boolean deflate;
    private final Sender sender;
    private final Receiver receiver;
    private final Watch watch;

    /** Frees the connection of a client. A server's ends with its handler. */
    private final @Nullable Runnable release;

    private WebSocket(Tunnel tunnel, Handshake agreed, WebSocketOptions options, @Nullable Runnable release) {
        Role role = release == null ? Role.SERVER : Role.CLIENT;
        this.release = release;
        this.tunnel = tunnel;
        subprotocol = agreed.subprotocol();
        deflate = agreed.deflate() != null;
        sender = new Sender(tunnel.output(), role, agreed.deflate());
        receiver = new Receiver(tunnel, role, deflate, options, sender);
        watch = new Watch(sender, receiver, tunnel.cancellation(), options, release);
        tunnel.readTimeout(Duration.ZERO); // Pings find a dead peer.
    }

    /** {@link #accept(Request, WebSocketOptions, Handler)} with the default options. */
    public static Response accept(Request request, Handler handler) {
        return accept(request, WebSocketOptions.DEFAULTS, handler);
    }

    /**
     * The reply that opens a socket and runs the handler, once the filters have returned. Or a refusal: 426 if the
     * request asks for no WebSocket of version 13, 400 for a bad key, 403 for a page of an origin that is not allowed.
     *
     * @throws dev.treadle.concurrent.LimitExceededException if the server's {@code maxStreams} are open
     */
    public static Response accept(Request request, WebSocketOptions options, Handler handler) {
        Objects.requireNonNull(handler);
        Response refusal = Handshake.refusal(request, options);
        if (refusal != null) {
            return refusal;
        }
        request.markLongLived();
        return Response.deferred(exchange -> open(exchange, request, options).serve(request, handler));
    }

    private static WebSocket open(Exchange exchange, Request request, WebSocketOptions options) throws IOException {
        Handshake agreed = Handshake.of(request, options);
        return new WebSocket(exchange.upgrade(Handshake.PROTOCOL, agreed.headers()), agreed, options, null);
    }

    static WebSocket connected(Tunnel tunnel, Handshake agreed, WebSocketOptions options, Runnable release) {
        WebSocket socket = new WebSocket(tunnel, agreed, options, () -> {
            try {
                tunnel.output().close(); // The close frame may be waiting for the loop's next turn.
            } catch (IOException | CancellationException _) {
                // The connection has ended already.
            } finally {
                release.run();
            }
        });
        socket.watch.begin();
        return socket;
    }

    private void serve(Request request, Handler handler) throws InterruptedIOException {
        watch.begin();
        try (Registration _ = tunnel.cancellation().onCancel(this::cancelled)) {
            int code = run(request, handler);
            Thread.interrupted(); // One that the handler left behind would cut the closing handshake short.
            close(tunnel.cancellation().isCancelled() ? CloseStatus.GOING_AWAY : code, "");
            receiver.receive();
        } finally {
            watch.end();
            receiver.release();
        }
    }

    /** Returns the code to close with. An exception that got out would reset the connection under the close frame. */
    private int run(Request request, Handler handler) {
        try {
            handler.run(this);
            return CloseStatus.NORMAL;
        } catch (Throwable e) {
            if (!StreamClosedException.explains(e, sender) && !ErrorReplies.isCancelled(request, e)) {
                ErrorReplies.absorb(request, e);
            }
            return CloseStatus.INTERNAL_ERROR;
        }
    }

    private void cancelled() {
        if (tunnel.cancellation().reason().orElseThrow() == Cancellation.Reason.DISCONNECT) {
            receiver.pump(); // What the peer sent before it left may hold its close frame.
        } else {
            receiver.discardMessages();
            sender.end(CloseStatus.GOING_AWAY, "");
        }
        receiver.release();
    }

    /**
     * Waits for the next message. Returns null once the socket has ended in any way; {@link #closeStatus} says how.
     *
     * @throws InterruptedIOException if the thread is interrupted, which leaves the socket usable
     */
    public @Nullable Message receive() throws IOException {
        return receiver.receive();
    }

    /**
     * Sends a message, waiting while the peer is not reading, for up to {@code writeTimeout}.
     *
     * @throws IOException if the socket is closed, or this send has closed it. Let it propagate: it is not logged.
     */
    public void send(Message message) throws IOException {
        sender.send(List.of(message));
    }

    public void send(String text) throws IOException {
        send(Message.of(text));
    }

    /** The array can be reused once this returns. */
    public void send(byte[] bytes) throws IOException {
        send(Message.of(bytes));
    }

    /** Sends messages with no other between them, and one flush. */
    @Override
    public void sendAll(List<? extends Message> messages) throws IOException {
        sender.send(messages);
    }

    /**
     * Sends a fragment of a message whose whole is not at hand. Until the last, sending any other message throws an
     * {@link IllegalStateException}. A part of a text must not end inside a surrogate pair.
     */
    public void sendPart(Message part, boolean last) throws IOException {
        sender.sendPart(part, last);
    }

    /** Sends a ping of up to 125 bytes. {@link WebSocketOptions.Builder#receivePongs} shows the answer. */
    public void ping(byte[] payload) throws IOException {
        sender.sendControl(Frames.PING, payload);
    }

    /** Sends a pong of up to 125 bytes that nobody asked for, as a one-way heartbeat: RFC 6455 §5.5.3. */
    public void pong(byte[] payload) throws IOException {
        sender.sendControl(Frames.PONG, payload);
    }

    /**
     * Runs an action, on a thread of its own, each time that nothing has been sent or received for this long. The
     * socket's own keep-alive does not count. It replaces any earlier action, and zero turns it off.
     */
    public void onIdle(Duration timeout, Runnable action) {
        watch.onIdle(Settings.orNever("the idle timeout", timeout), Objects.requireNonNull(action));
    }

    /** Replaces the options' limit, as after a log-in. A message that is awaited or arriving keeps the old one. */
    public void maxMessageBytes(int bytes) {
        receiver.maxMessageBytes(WebSocketOptions.checkMaxMessageBytes(bytes));
    }

    /**
     * Sends the close frame, unless one was sent. From now on sends fail, and {@link #receive} drops messages and
     * returns null when the peer has answered. The reason is cut to 123 bytes.
     *
     * @throws IllegalArgumentException if the code is not one that can be sent
     */
    public void close(int code, String reason) {
        if (!Frames.isCloseCode(code)) {
            throw new IllegalArgumentException(
                    "close code is " + code + ", but must be 1000 to 1003, 1007 to 1014, or 3000 to 4999");
        }
        Objects.requireNonNull(reason);
        receiver.discardMessages();
        sender.close(code, reason);
    }

    /** Closes with 1000, unless it is closing already, and waits up to {@code closeTimeout} for the peer's answer. */
    @Override
    public void close() {
        close(CloseStatus.NORMAL, "");
        try {
            receiver.receive();
        } catch (InterruptedIOException _) {
            abort();
        }
        if (release != null) {
            watch.end();
            release.run();
        }
    }

    /** Resets the connection at once, with no close frame. Sends and receives that are waiting end. */
    @Override
    public void abort() {
        sender.noteCause(Receiver.ABNORMAL);
        receiver.discardMessages();
        tunnel.abort();
        receiver.giveUp();
    }

    /** Waits until the socket has ended, and drops whatever the peer sends: for a handler that only sends. */
    public void awaitClose() throws InterruptedException {
        receiver.discardMessages();
        try {
            receiver.receive();
        } catch (InterruptedIOException e) {
            Thread.interrupted();
            throw new InterruptedException(e.getMessage());
        }
    }

    /** Whether a send could still succeed. */
    public boolean isOpen() {
        return sender.isOpen() && !receiver.isOver();
    }

    /** The peer's close frame, or 1006 if the socket ended without one. Empty until then. */
    public Optional<CloseStatus> closeStatus() {
        return Optional.ofNullable(receiver.peerStatus());
    }

    /** The first close frame in either direction, or 1006 if the connection was lost before one. Empty until then. */
    public Optional<CloseStatus> closeCause() {
        return Optional.ofNullable(sender.cause());
    }

    /** Whether permessage-deflate was agreed. */
    public boolean usesDeflate() {
        return deflate;
    }

    /** The one that was agreed from {@link WebSocketOptions.Builder#subprotocols}. */
    public Optional<String> subprotocol() {
        return Optional.ofNullable(subprotocol);
    }
}
