package dev.treadle.microprofile;

import jakarta.json.spi.JsonProvider;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.MultivaluedHashMap;
import jakarta.ws.rs.core.MultivaluedMap;
import jakarta.ws.rs.ext.MessageBodyWriter;
import jakarta.ws.rs.ext.Providers;
import jakarta.ws.rs.sse.OutboundSseEvent;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Flow;
import org.glassfish.jersey.media.sse.OutboundEvent;
import org.jspecify.annotations.Nullable;

/** Writes a {@link Flow.Publisher}: as events, a JSON array, JSON lines, or one item after another, by the media type. */
final class PublisherWriter implements MessageBodyWriter<Flow.Publisher<?>> {
    @Context
    @SuppressWarnings("NullAway.Init")
    private Providers providers;

    /** Writers flush after each item, and some close. */
    private static final class Held extends FilterOutputStream {
        Held(OutputStream out) {
            super(out);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    }

    /** Keeps the first items from Jersey until they are to leave, since it maps no failure that follows a byte. */
    private static final class Opening extends FilterOutputStream {
        private @Nullable ByteArrayOutputStream kept = new ByteArrayOutputStream();

        Opening(OutputStream out) {
            super(out);
        }

        @Override
        public void write(int octet) throws IOException {
            (kept == null ? out : kept).write(octet);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (kept != null && length > Reply.MAX_GATHERED - kept.size()) {
                release();
            }
            (kept == null ? out : kept).write(bytes, offset, length);
        }

        @Override
        public void flush() throws IOException {
            if (kept != null && kept.size() > 0) {
                release();
            }
            out.flush();
        }

        void release() throws IOException {
            if (kept != null) {
                kept.writeTo(out);
                kept = null;
            }
        }
    }

    @Override
    public boolean isWriteable(Class<?> type, Type generic, Annotation[] annotations, MediaType media) {
        return Flow.Publisher.class.isAssignableFrom(type);
    }

    @Override
    public void writeTo(
            Flow.Publisher<?> publisher,
            Class<?> type,
            Type generic,
            Annotation[] annotations,
            MediaType media,
            MultivaluedMap<String, Object> headers,
            OutputStream body)
            throws IOException {
        boolean events = Reply.isEventStream(media);
        boolean lines = media.getSubtype().equals("x-ndjson");
        boolean array = media.getSubtype().equals("json") || media.getSubtype().endsWith("+json");
        Opening out = new Opening(body);
        OutputStream held = new Held(out);
        if (events) {
            // An empty write makes Jersey give up the head, which a client awaits before any event.
            body.write(new byte[0]);
        }
        try (Items items = new Items()) {
            publisher.subscribe(items);
            boolean first = true;
            for (Object item; (item = items.next(out)) != null; first = false) {
                if (events) {
                    write(asEvent(item), annotations, media, held);
                } else if (array || lines) {
                    if (array) {
                        out.write(first ? '[' : ',');
                    }
                    write(asJson(item), annotations, MediaType.APPLICATION_JSON_TYPE, held);
                } else {
                    write(asBytes(item), annotations, media, held);
                }
                if (events || lines) {
                    out.write('\n');
                }
            }
            if (array) {
                out.write((first ? "[]" : "]").getBytes(StandardCharsets.US_ASCII));
            }
            out.release();
        }
    }

    private static Object asEvent(Object item) {
        return item instanceof OutboundSseEvent
                ? item
                : new OutboundEvent.Builder()
                        .mediaType(item instanceof String ? MediaType.TEXT_PLAIN_TYPE : MediaType.APPLICATION_JSON_TYPE)
                        .data(item)
                        .build();
    }

    /** Jersey would take a string for JSON that is written already. */
    private static Object asJson(Object item) {
        return item instanceof String text ? Text.JSON.createValue(text).toString() : item;
    }

    private static final class Text {
        static final JsonProvider JSON = JsonProvider.provider();
    }

    private static Object asBytes(Object item) {
        if (item instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.get(buffer.position(), bytes);
            return bytes;
        }
        return item;
    }

    @SuppressWarnings("unchecked") // It is the class of that very item.
    private <T> void write(T item, Annotation[] annotations, MediaType media, OutputStream out) throws IOException {
        Class<T> type = (Class<T>) item.getClass();
        MessageBodyWriter<T> writer = providers.getMessageBodyWriter(type, type, annotations, media);
        if (writer == null) {
            throw new IllegalStateException("nothing can write a " + type.getName() + " as " + media);
        }
        writer.writeTo(item, type, type, annotations, media, new MultivaluedHashMap<>(), out);
    }
}
