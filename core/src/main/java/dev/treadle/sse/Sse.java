package dev.treadle.sse;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Settings;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Objects;

/**
 * Answers a request with a stream of events.
 *
 * {@snippet :
 * Router.builder().get("/prices", request -> Sse.accept(request, events -> {
 *     while (true) events.send(Event.of(prices.take()).withName("price"));
 * }));
 * }
 */
public final class Sse {
    private static final Duration HEARTBEAT = Duration.ofSeconds(15);

    // The last keeps nginx from holding events back.
    private static final Headers HEADERS =
            Headers.of("Content-Type", "text/event-stream", "Cache-Control", "no-cache", "X-Accel-Buffering", "no");

    /** Sends events, on the request's thread. */
    @FunctionalInterface
    public interface Handler {
        /**
         * Returning ends the stream. An exception cuts it short and is logged, unless it only says that this stream
         * has ended or its request is cancelled.
         */
        void run(EventStream events) throws Exception;
    }

    private Sse() {}

    /** {@link #accept(Request, Duration, Handler)} with a heartbeat of 15 s. */
    public static Response accept(Request request, Handler handler) {
        return accept(request, HEARTBEAT, handler);
    }

    /**
     * The reply that sends its head at once and runs the handler, once the filters have returned, unless for HEAD.
     *
     * @param heartbeat how long the stream may be silent before a comment is sent, which keeps proxies from closing it
     *     and finds a client that has vanished; zero for never
     * @throws dev.treadle.concurrent.LimitExceededException if the server's {@code maxStreams} are open
     */
    public static Response accept(Request request, Duration heartbeat, Handler handler) {
        Objects.requireNonNull(handler);
        long nanos = Settings.orNever("heartbeat", heartbeat);
        request.markLongLived();
        return Response.deferred(exchange -> {
            OutputStream out = exchange.start(Status.OK, HEADERS);
            out.flush();
            if (!request.method().equals("HEAD")) {
                new EventStream(request, exchange, out, nanos).serve(handler);
            }
        });
    }
}
