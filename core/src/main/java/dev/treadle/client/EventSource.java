package dev.treadle.client;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Ascii;
import dev.treadle.sse.Event;
import dev.treadle.sse.EventParser;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * The events of a server, for one thread to take in turn. Any thread may close it.
 *
 * {@snippet :
 * try (EventSource prices = client.events(Request.get("/prices")).reconnecting()) {
 *     for (Event event; (event = prices.next()) != null; ) show(event.data());
 * }
 * }
 */
public final class EventSource implements AutoCloseable {
    private static final String TYPE = "text/event-stream";
    private static final Duration FIRST_DELAY = Duration.ofSeconds(3);

    /** So that a server cannot make its clients spin. */
    private static final Duration MIN_DELAY = Duration.ofMillis(10);

    private final Transport transport;
    private final CallSettings settings;
    private final Request request;
    private final EventParser parser;
    private final byte[] buffer = new byte[8 * 1024];

    /** Fires at the close, which ends any wait. */
    private final CallTask task = new CallTask();

    private boolean reconnects;
    private @Nullable Call call;
    private @Nullable InputStream in;
    private volatile boolean closed;

    private EventSource(Transport transport, CallSettings settings, Request request) {
        this.transport = transport;
        this.settings = settings;
        this.request = withDefault(withDefault(request, "Accept", TYPE), "Cache-Control", "no-cache");
        byte[] id = request.header("Last-Event-ID").orElse("").getBytes(StandardCharsets.ISO_8859_1);
        this.parser = new EventParser(transport.buffering.maxBodyBytes(), new String(id, StandardCharsets.UTF_8));
    }

    private static Request withDefault(Request request, String name, String value) {
        return request.headers().contains(name) ? request : request.withHeader(name, value);
    }

    static EventSource open(Transport transport, CallSettings settings, Request request) throws IOException {
        EventSource source = new EventSource(transport, settings, request);
        try {
            source.connect(source.request);
            return source;
        } catch (Throwable e) {
            source.close();
            throw e;
        }
    }

    /**
     * From now on, a stream that ends or breaks is opened again with {@code Last-Event-ID}, after the delay that the
     * server has set or else 3 s, as a browser's is. A 204 ends it, and any other reply that is no stream is a failure.
     */
    public EventSource reconnecting() {
        if (!request.body().isRepeatable()) {
            throw new IllegalStateException("a request with a streamed body cannot be sent again");
        }
        reconnects = true;
        return this;
    }

    static boolean isEventStream(Status status, Headers headers) {
        return status == Status.OK
                && headers.first("Content-Type")
                        .orElse("")
                        .split(";", 2)[0]
                        .strip()
                        .equalsIgnoreCase(TYPE);
    }

    private void connect(Request asked) throws IOException {
        Response response = task.call(() -> {
            call = new Call(transport, settings, Call.Mode.STREAMED);
            return call.run(asked);
        });

        if (response.status() == Status.NO_CONTENT) {
            close();
        } else if (!isEventStream(response.status(), response.headers())) {
            response.close();
            throw Objects.requireNonNull(call).unexpected(response, "an event stream");
        } else {
            in = response.body().stream();
            parser.restart();
        }
    }

    /** Waits for the next event. Returns null once the stream has ended or this is closed. A failure closes it. */
    public @Nullable Event next() throws IOException {
        try {
            Event event = null;
            while (!closed && (event = parser.next()) == null) {
                advance();
            }
            return event;
        } catch (Throwable e) {
            if (closed && (e instanceof IOException || e instanceof CancellationException)) {
                return null;
            }
            close();
            if (e instanceof EventParser.TooLarge) {
                throw Objects.requireNonNull(call)
                        .failure(ClientException.Kind.TOO_LARGE, e.getMessage() + " (maxBodyBytes)");
            }
            throw e;
        }
    }

    private void advance() throws IOException {
        try {
            InputStream open = in;
            if (open == null) {
                reconnect();
                return;
            }
            int count = open.read(buffer);
            if (count >= 0) {
                parser.feed(buffer, count);
                return;
            }
        } catch (ClientException e) {
            if (!reconnects || !e.isTransient()) {
                throw e;
            }
        }
        in = null;
        if (!reconnects) {
            close();
        }
    }

    private void reconnect() throws IOException {
        try {
            task.cancellation()
                    .sleep(Collections.max(List.of(MIN_DELAY, parser.retry().orElse(FIRST_DELAY))));
        } catch (InterruptedException e) {
            throw Call.interrupted(e);
        }
        // The id goes back in UTF-8, where a header's text is one byte for each character.
        byte[] id = parser.lastId().getBytes(StandardCharsets.UTF_8);
        Headers others = request.headers().without("Last-Event-ID");
        boolean sendable = id.length > 0 && Ascii.endOfFieldText(id, 0, id.length) == id.length;
        connect(request.withHeaders(sendable ? others.with("Last-Event-ID", Ascii.text(id, 0, id.length)) : others));
    }

    @Override
    public void close() {
        closed = true;
        task.cancellation().cancel(Reason.REQUESTED);
        task.close();
    }
}
