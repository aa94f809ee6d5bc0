package dev.treadle.json;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Reads and writes JSON bodies. Immutable and safe to share.
 *
 * {@snippet :
 * .post("/orders", request -> JSON.reply(Status.CREATED, orders.add(JSON.read(request, Order.class))))
 *
 * Order saved = JSON.read(client.send(JSON.post("/orders", order)), Order.class);
 * }
 *
 * <p>Let a failure to read a request propagate. It is a 400 that names the field and the position, a 413, or a 415.
 */
public final class Json {
    /** Reads strictly: no fraction for an integer, string for a number, number for a time, or name given twice. */
    public static final Json JSON = using(StrictMapper.create());

    private static final Headers DOCUMENT = Headers.of("Content-Type", "application/json");
    private static final Headers LINES = Headers.of("Content-Type", "application/x-ndjson");

    private final JsonMapper mapper;
    private final int maxElementBytes;

    private Json(JsonMapper mapper, int maxElementBytes) {
        this.mapper = mapper;
        this.maxElementBytes = maxElementBytes;
    }

    /** With a mapper of the application's. {@code JSON.mapper().rebuild()} is a good start for one. */
    public static Json using(JsonMapper mapper) {
        return new Json(Objects.requireNonNull(mapper), 16 << 20);
    }

    /** The largest element of a stream that is read: 16 MiB by default. The stream itself can be of any length. */
    public Json withMaxElementBytes(int bytes) {
        if (bytes < 1) {
            throw new IllegalArgumentException("maxElementBytes is " + bytes + ", but must be at least 1");
        }
        return new Json(mapper, bytes);
    }

    public JsonMapper mapper() {
        return mapper;
    }

    /** A request's body, which must be one value other than {@code null}. */
    public <T> T read(Request request, Class<T> type) throws IOException {
        return read(new Source.OfRequest(request), mapper.constructType(type));
    }

    public <T> T read(Request request, TypeReference<T> type) throws IOException {
        return read(new Source.OfRequest(request), mapper.constructType(type));
    }

    /**
     * The body of a client's reply, which is closed.
     *
     * @throws JsonReplyException if its status is not 2xx, or it is not such a value
     */
    public <T> T read(Response response, Class<T> type) throws IOException {
        return read(new Source.OfReply(response), mapper.constructType(type));
    }

    public <T> T read(Response response, TypeReference<T> type) throws IOException {
        return read(new Source.OfReply(response), mapper.constructType(type));
    }

    @SuppressWarnings("TypeParameterUnusedInFormals") // Its callers tie the type to T.
    private <T> T read(Source source, JavaType type) throws IOException {
        if (source.isLines()) {
            throw source.wrongType();
        }
        byte[] bytes = source.body().bytes();
        JsonParser parser = null;
        try {
            // The array is the faster to parse. The stream fails at a bad byte, which finds its field.
            parser = Utf8Input.isClean(bytes)
                    ? mapper.createParser(bytes)
                    : mapper.createParser(new Utf8Input(new ByteArrayInputStream(bytes)));
            if (parser.nextToken() == null) {
                throw source.invalid("the body is empty, but must be JSON", null);
            }
            T value = mapper.readValue(parser, type);
            if (value == null) {
                throw source.invalid("the body must not be null", null);
            }
            return value;
        } catch (JacksonException | HttpException e) {
            throw source.explain(e, "", parser);
        } finally {
            if (parser != null) {
                parser.close();
            }
        }
    }

    /**
     * The elements of a request's array or JSON lines, by its {@code Content-Type}, each as it arrives. A failure on the way
     * is an {@link UncheckedIOException}, which still gives the right reply.
     */
    public <T> Stream<T> readEach(Request request, Class<T> type) throws IOException {
        return Elements.stream(mapper.readerFor(type), new Source.OfRequest(request), maxElementBytes);
    }

    public <T> Stream<T> readEach(Request request, TypeReference<T> type) throws IOException {
        return Elements.stream(mapper.readerFor(type), new Source.OfRequest(request), maxElementBytes);
    }

    /** The same for a reply that a client has opened. Closing the stream closes the reply. */
    public <T> Stream<T> readEach(Response response, Class<T> type) throws IOException {
        return Elements.stream(mapper.readerFor(type), new Source.OfReply(response), maxElementBytes);
    }

    public <T> Stream<T> readEach(Response response, TypeReference<T> type) throws IOException {
        return Elements.stream(mapper.readerFor(type), new Source.OfReply(response), maxElementBytes);
    }

    /** A 200. */
    public Response reply(Object value) {
        return reply(Status.OK, value);
    }

    public Response reply(Status status, Object value) {
        return Response.of(status, DOCUMENT, body(value));
    }

    public Request post(String target, Object value) {
        return request("POST", target, value);
    }

    /** A request for a client to send. */
    public Request request(String method, String target, Object value) {
        return Request.of(method, target).withHeaders(DOCUMENT).withBody(body(value));
    }

    /** The value in memory. The message that carries it needs a {@code Content-Type}. */
    public Body body(Object value) {
        return Body.of(mapper.writeValueAsBytes(value));
    }

    /**
     * A 200 with an array that is written as a stream yields, so it takes no memory. The stream is opened when the body is
     * sent, which for HEAD is never, and then closed. If it fails, the reply is cut short.
     */
    public Response replyArray(Callable<? extends Stream<?>> elements) {
        return Response.of(Status.OK, DOCUMENT, streaming(elements, false));
    }

    /** {@link #replyArray} as JSON lines, each of which leaves as soon as it is made. */
    public Response replyLines(Callable<? extends Stream<?>> elements) {
        return Response.of(Status.OK, LINES, streaming(elements, true));
    }

    /** {@link #replyArray} for a client to send. */
    public Request postArray(String target, Callable<? extends Stream<?>> elements) {
        return Request.post(target, streaming(elements, false)).withHeaders(DOCUMENT);
    }

    /** {@link #replyLines} for a client to send. */
    public Request postLines(String target, Callable<? extends Stream<?>> elements) {
        return Request.post(target, streaming(elements, true)).withHeaders(LINES);
    }

    private Body streaming(Callable<? extends Stream<?>> elements, boolean lines) {
        Objects.requireNonNull(elements);
        ObjectWriter writer = mapper.writer()
                .without(SerializationFeature.FLUSH_AFTER_WRITE_VALUE, SerializationFeature.INDENT_OUTPUT)
                .withRootValueSeparator("");
        return Body.streaming(out -> {
            try (Stream<?> stream = elements.call()) {
                // It is closed only after the last element: a close would also end an array that has failed half-way.
                JsonGenerator json = writer.createGenerator(out);
                if (!lines) {
                    json.writeStartArray();
                }
                stream.sequential().forEachOrdered(element -> {
                    writer.writeValue(json, element);
                    if (lines) {
                        json.writeRaw('\n');
                        json.flush();
                    }
                });
                if (!lines) {
                    json.writeEndArray();
                }
                json.close();
            } catch (JacksonException e) {
                throw e.getCause() instanceof IOException cause ? cause : e;
            }
        });
    }
}
