package dev.treadle.servlet.websocket;

import dev.treadle.websocket.Message;
import jakarta.websocket.DecodeException;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.MessageHandler;
import jakarta.websocket.WebSocketContainer;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A session's message handlers, and the sizes that they accept. */
final class Inbound {
    private static final int MAX_BYTES_PER_CHAR = 3;
    private static final int LARGEST_MESSAGE = 1 << 30;

    /** In chars, as in Tomcat. */
    volatile int maxText;

    volatile int maxBinary;

    private final EndpointConfig config;
    private final Codecs codecs;
    private final Map<Kind, Entry> entries = new ConcurrentHashMap<>(4);

    private record Entry(MessageHandler handler, Class<?> type, boolean partial, Consumer<Object> target) {}

    Inbound(EndpointConfig config, Codecs codecs, WebSocketContainer defaults) {
        this.config = config;
        this.codecs = codecs;
        maxText = defaults.getDefaultMaxTextMessageBufferSize();
        maxBinary = defaults.getDefaultMaxBinaryMessageBufferSize();
    }

    @SuppressWarnings("unchecked") // The type is the handler's own argument.
    void add(MessageHandler handler) {
        boolean whole = handler instanceof MessageHandler.Whole;
        Class<Object> type = (Class<Object>)
                Types.argument(handler.getClass(), whole ? MessageHandler.Whole.class : MessageHandler.Partial.class);
        if (handler.getClass().isHidden()) {
            throw new IllegalArgumentException(
                    "a lambda does not say its message type: use addMessageHandler(type, handler)");
        } else if (whole) {
            add(type, (MessageHandler.Whole<Object>) handler);
        } else {
            add(type, (MessageHandler.Partial<Object>) handler);
        }
    }

    <T> void add(Class<T> type, MessageHandler.Whole<T> handler) {
        add(new Entry(
                handler,
                type,
                false,
                value -> handler.onMessage(Types.boxed(type).cast(value))));
    }

    /** The core assembles fragments, so each message is one last part. */
    <T> void add(Class<T> type, MessageHandler.Partial<T> handler) {
        if (!Codecs.comesInParts(type)) {
            throw new IllegalArgumentException(
                    "a partial handler takes String, ByteBuffer or byte[], not " + type.getName());
        }
        add(new Entry(handler, type, true, value -> handler.onMessage(type.cast(value), true)));
    }

    private synchronized void add(Entry entry) {
        Set<Kind> kinds = Codecs.kinds(entry.type, config);
        if (kinds.isEmpty()) {
            throw new IllegalArgumentException("the endpoint has no decoder for " + entry.type.getName());
        }
        for (Kind kind : kinds) {
            if (entries.containsKey(kind)) {
                throw new IllegalStateException("the session has a handler for " + kind + " messages already");
            }
        }
        kinds.forEach(kind -> entries.put(kind, entry));
    }

    void remove(MessageHandler handler) {
        entries.values().removeIf(entry -> entry.handler.equals(handler));
    }

    Set<MessageHandler> handlers() {
        return entries.values().stream().map(Entry::handler).collect(Collectors.toUnmodifiableSet());
    }

    /** The size past which no handler takes a message, so that the core can refuse it from its header. */
    int maxBytes() {
        long text = limit(Kind.TEXT);
        long textBytes = Math.min(text * MAX_BYTES_PER_CHAR, Math.max(text, EndpointContainer.DEFAULT_BUFFER_SIZE));
        return Math.clamp(Math.max(textBytes, limit(Kind.BINARY)), 1, LARGEST_MESSAGE);
    }

    /** A buffer's size is no limit for a handler that takes parts. */
    private int limit(Kind kind) {
        int size = kind == Kind.TEXT ? maxText : maxBinary;
        Entry entry = entries.get(kind);
        return entry != null && entry.partial ? Math.max(size, EndpointContainer.DEFAULT_BUFFER_SIZE) : size;
    }

    /** Drops a message that has no handler. Returns what is wrong with one that is too big, and otherwise null. */
    @Nullable
    String deliver(Message message) throws DecodeException, IOException {
        Kind kind = Kind.of(message);
        int limit = limit(kind);
        if (kind != Kind.PONG && message.size() > limit) {
            int size = kind == Kind.TEXT ? message.text().length() : message.size();
            if (size > limit) {
                return "a " + kind + " message of length " + size + " exceeds the session's buffer size of " + limit;
            }
        }
        Entry entry = entries.get(kind);
        if (entry != null) {
            entry.target.accept(codecs.decode(message, entry.type));
        }
        return null;
    }
}
