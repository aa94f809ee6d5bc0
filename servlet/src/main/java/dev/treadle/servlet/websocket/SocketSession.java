package dev.treadle.servlet.websocket;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.websocket.CloseStatus;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;
import jakarta.websocket.CloseReason;
import jakarta.websocket.CloseReason.CloseCodes;
import jakarta.websocket.DecodeException;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.EncodeException;
import jakarta.websocket.Endpoint;
import jakarta.websocket.Extension;
import jakarta.websocket.MessageHandler;
import jakarta.websocket.RemoteEndpoint;
import jakarta.websocket.Session;
import jakarta.websocket.WebSocketContainer;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One connection to an endpoint. Every callback runs on its request's thread, so no two overlap: WSC-5.1. */
final class SocketSession implements Session {
    private static final System.Logger LOG = System.getLogger("dev.treadle.servlet.websocket");
    private static final AtomicLong IDS = new AtomicLong();
    private static final int MAX_REASON_CHARS = 123;

    private final String id = Long.toHexString(IDS.getAndIncrement());
    private final WebSocket socket;
    private final Handshake handshake;
    private final Endpoint endpoint;
    private final Codecs codecs = new Codecs();
    private final Inbound inbound;
    private final Outbound outbound;
    private final BasicRemote basic;
    private final AsyncRemote async;

    /** Not {@code this}, which applications hold around sends that may wait. */
    private final Object closeLock = new Object();

    private volatile long idleTimeout;
    private boolean logged;

    /** What {@code onClose} is told, if this end asked for the close. */
    private volatile @Nullable CloseReason closedFor;

    SocketSession(WebSocket socket, Handshake handshake, Endpoint endpoint) {
        this.socket = socket;
        this.handshake = handshake;
        this.endpoint = endpoint;
        inbound = new Inbound(handshake.config, codecs, handshake.container);
        outbound = new Outbound(socket);
        basic = new BasicRemote(outbound, codecs);
        async = new AsyncRemote(this, outbound, codecs, handshake.container.getDefaultAsyncSendTimeout());
    }

    /** Shielded, because an endpoint does not expect a disconnect to cut its work short. */
    void serve() throws Exception {
        Cancellation.shield(() -> {
            live();
            return null;
        });
    }

    private void live() throws IOException, DeploymentException {
        String path = handshake.config.getPath();
        try (codecs) {
            codecs.open(handshake.config);
            setMaxIdleTimeout(handshake.container.getDefaultMaxSessionIdleTimeout());
            handshake.container.sessions.add(this, path, handshake.login);
            try {
                open();
                for (Message message; (message = next()) != null; ) {
                    deliver(message);
                }
            } finally {
                handshake.container.sessions.remove(this, path, handshake.login);
                end();
            }
        }
    }

    private void open() {
        try {
            endpoint.onOpen(this, handshake.config);
        } catch (Throwable e) {
            report(e);
            fail();
        }
    }

    private @Nullable Message next() throws IOException {
        Thread.interrupted(); // One that a callback left behind would end the wait.
        socket.maxMessageBytes(inbound.maxBytes());
        Message message = closedFor == null ? socket.receive() : null;
        return closedFor == null ? message : null;
    }

    private void deliver(Message message) {
        try {
            String excess = inbound.deliver(message);
            if (excess != null) {
                LOG.log(Level.DEBUG, () -> "closed " + this + " with 1009: " + excess);
                close(new CloseReason(CloseCodes.TOO_BIG, excess));
            }
        } catch (Throwable e) {
            Throwable failure = report(e);
            if (!(failure instanceof DecodeException || failure instanceof EncodeException)) {
                fail();
            }
        }
    }

    private void fail() {
        close(new CloseReason(CloseCodes.UNEXPECTED_CONDITION, ""));
    }

    private void end() {
        fail(); // Only if something has interrupted the wait for a message is the socket still open.
        CloseReason reason = closedFor;
        if (reason == null) {
            CloseStatus cause = socket.closeCause().orElse(new CloseStatus(CloseStatus.ABNORMAL, ""));
            String phrase = cause.reason().substring(0, Math.min(cause.reason().length(), MAX_REASON_CHARS));
            reason = new CloseReason(CloseCodes.getCloseCode(cause.code()), phrase);
        } else {
            outbound.awaitQueued(); // The close frame leaves first: WSC-2.1.5.
        }
        try {
            endpoint.onClose(this, reason);
        } catch (Throwable e) {
            report(e);
        }
    }

    /** Passes a failure to the endpoint, or to the log if it has no method for that: WSC-5.2.2. */
    private Throwable report(Throwable thrown) {
        Throwable failure = AnnotatedEndpoint.unwrap(thrown);
        boolean handled = endpoint instanceof AnnotatedEndpoint annotated
                ? annotated.handlesErrors()
                : !Types.inherits(endpoint, Endpoint.class, "onError", Session.class, Throwable.class);
        try {
            if (handled) {
                endpoint.onError(this, failure);
            } else {
                log(failure);
            }
        } catch (Throwable e) {
            log(AnnotatedEndpoint.unwrap(e));
        }
        return failure;
    }

    /** A peer can leave, or send what cannot be decoded, as often as it likes. Neither may flood the log. */
    private void log(Throwable failure) {
        boolean routine = failure instanceof DecodeException ? logged : failure instanceof IOException && !isOpen();
        logged = true;
        LOG.log(routine ? Level.DEBUG : Level.ERROR, () -> this + " failed", failure);
    }

    @Override
    public void close() {
        close(new CloseReason(CloseCodes.NORMAL_CLOSURE, ""));
    }

    /** It does not wait. */
    @Override
    public void close(CloseReason reason) {
        close(reason, reason);
    }

    private void close(CloseReason forPeer, CloseReason forEndpoint) {
        synchronized (closeLock) {
            if (isOpen()) {
                closedFor = forEndpoint;
                outbound.close(forPeer);
            }
        }
    }

    @Override
    public boolean isOpen() {
        return closedFor == null && socket.isOpen();
    }

    @Override
    public long getMaxIdleTimeout() {
        return idleTimeout;
    }

    @Override
    public void setMaxIdleTimeout(long millis) {
        idleTimeout = millis;
        socket.onIdle(Duration.ofMillis(Math.max(0, millis)), () -> {
            String problem = "idle for " + millis + " ms (maxIdleTimeout)";
            close(
                    new CloseReason(CloseCodes.GOING_AWAY, problem),
                    new CloseReason(CloseCodes.CLOSED_ABNORMALLY, problem));
        });
    }

    @Override
    public void addMessageHandler(MessageHandler handler) {
        inbound.add(handler);
    }

    @Override
    public <T> void addMessageHandler(Class<T> type, MessageHandler.Whole<T> handler) {
        inbound.add(type, handler);
    }

    @Override
    public <T> void addMessageHandler(Class<T> type, MessageHandler.Partial<T> handler) {
        inbound.add(type, handler);
    }

    @Override
    public Set<MessageHandler> getMessageHandlers() {
        return inbound.handlers();
    }

    @Override
    public void removeMessageHandler(MessageHandler handler) {
        inbound.remove(handler);
    }

    @Override
    public int getMaxBinaryMessageBufferSize() {
        return inbound.maxBinary;
    }

    @Override
    public void setMaxBinaryMessageBufferSize(int size) {
        inbound.maxBinary = size;
    }

    @Override
    public int getMaxTextMessageBufferSize() {
        return inbound.maxText;
    }

    @Override
    public void setMaxTextMessageBufferSize(int size) {
        inbound.maxText = size;
    }

    @Override
    public RemoteEndpoint.Async getAsyncRemote() {
        return async;
    }

    @Override
    public RemoteEndpoint.Basic getBasicRemote() {
        return basic;
    }

    @Override
    public WebSocketContainer getContainer() {
        return handshake.container;
    }

    @Override
    public Set<Session> getOpenSessions() {
        return handshake.container.sessions.at(handshake.config.getPath());
    }

    @Override
    public String getId() {
        return id;
    }

    @Override
    public String getProtocolVersion() {
        return "13";
    }

    @Override
    public String getNegotiatedSubprotocol() {
        return socket.subprotocol().orElse("");
    }

    @Override
    public List<Extension> getNegotiatedExtensions() {
        return socket.usesDeflate() ? List.of(NamedExtension.DEFLATE) : List.of();
    }

    @Override
    public boolean isSecure() {
        return handshake.secure;
    }

    @Override
    public URI getRequestURI() {
        return handshake.getRequestURI();
    }

    @Override
    public Map<String, List<String>> getRequestParameterMap() {
        return handshake.getParameterMap();
    }

    @Override
    public @Nullable String getQueryString() {
        return handshake.getQueryString();
    }

    @Override
    public Map<String, String> getPathParameters() {
        return handshake.pathParameters;
    }

    @Override
    public Map<String, Object> getUserProperties() {
        return handshake.config.getUserProperties();
    }

    @Override
    public @Nullable Principal getUserPrincipal() {
        return handshake.getUserPrincipal();
    }

    @Override
    public String toString() {
        return "WebSocket session " + id + " of "
                + handshake.config.getEndpointClass().getName();
    }
}
