package dev.treadle.microprofile.shop;

import io.smallrye.mutiny.Multi;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.StreamingOutput;
import jakarta.ws.rs.sse.Sse;
import jakarta.ws.rs.sse.SseEventSink;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

@Path("streams")
public class Streams {
    static final BlockingQueue<SseEventSink> SINKS = new LinkedBlockingQueue<>();
    static final Semaphore ENDED = new Semaphore(0);
    static final Semaphore CANCELLED = new Semaphore(0);

    @GET
    @Path("items")
    @Produces({"application/json", "application/x-ndjson", "text/event-stream"})
    public Flow.Publisher<Basics.Item> items(@QueryParam("count") int count) {
        return Multi.createFrom()
                .iterable(IntStream.range(0, count).boxed().toList())
                .map(index -> new Basics.Item("a", index));
    }

    @GET
    @Path("words")
    @Produces({"text/plain", "application/json"})
    public Multi<String> words() {
        return Multi.createFrom().items("a\"", "b");
    }

    @GET
    @Path("silent")
    @Produces("text/event-stream")
    public Flow.Publisher<String> silent() {
        return Multi.createFrom().<String>nothing().onCancellation().invoke(() -> CANCELLED.release());
    }

    @GET
    @Path("refused")
    @Produces("application/json")
    public Flow.Publisher<String> refused() {
        return Multi.createFrom().failure(new Basics.Missing());
    }

    @GET
    @Path("broken")
    public StreamingOutput broken(@QueryParam("size") int size) {
        return out -> {
            out.write(new byte[size]);
            throw new IllegalStateException("secret");
        };
    }

    @GET
    @Path("endless")
    @Produces("text/event-stream")
    public void endless(@Context SseEventSink sink, @Context Sse sse, @QueryParam("fail") boolean fail) {
        try {
            do {
                var _ = sink.send(sse.newEvent("tick"));
            } while (!fail);
            throw new IllegalStateException("secret");
        } finally {
            ENDED.release();
        }
    }

    @GET
    @Path("events")
    @Produces("text/event-stream")
    public void events(@Context SseEventSink sink, @Context Sse sse) {
        var _ = sink.send(sse.newEvent("first", "one"));
        SINKS.add(sink);
    }

    @GET
    @Path("burst")
    @Produces({"application/json", "application/x-ndjson"})
    public Multi<Integer> burst() {
        return Multi.createFrom().range(0, 3).onCompletion().failWith(new Basics.Missing());
    }

    /** Each item is the size of the request that it answers. */
    @GET
    @Path("demands")
    @Produces("application/json")
    public Multi<Long> demands() {
        AtomicLong asked = new AtomicLong();
        return Multi.createFrom().range(0, 18).onRequest().invoke(asked::set).map(_ -> asked.get());
    }
}
