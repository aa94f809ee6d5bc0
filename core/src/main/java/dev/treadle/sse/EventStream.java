package dev.treadle.sse;

import dev.treadle.concurrent.Broadcast;
import dev.treadle.concurrent.Registration;
import dev.treadle.http.ErrorReplies;
import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.StreamClosedException;
import dev.treadle.internal.base.Sweep;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;

/**
 * An open stream of events. Every method is safe from any thread. A send is flushed at once, and waits while the client
 * is not reading, for up to the server's {@code writeTimeout}. Once the stream has ended, sends throw an
 * {@link IOException}: let it propagate, and it is not logged.
 */
public final class EventStream implements Broadcast.Subscriber<Event> {
    private static final byte[] HEARTBEAT = {':', '\n', '\n'};

    private final Request request;
    private final Exchange exchange;
    private final long heartbeat;
    private final CountDownLatch over = new CountDownLatch(1);

    /** Held for whole events, and while a write waits for the client. */
    private final Object writing = new Object();

    private final OutputStream out;

    /** Raised by senders and lowered by the sweep, which is cheaper than reading a clock for each event. */
    private volatile boolean sent;

    private volatile boolean beating;

    // Owned by the sweep.
    private long quietSince = Clock.exact();

    EventStream(Request request, Exchange exchange, OutputStream out, long heartbeat) {
        this.request = request;
        this.exchange = exchange;
        this.out = out;
        this.heartbeat = heartbeat;
    }

    void serve(Sse.Handler handler) throws Exception {
        Sweep.Member watch = this::beatIfQuiet;
        Sweep.add(watch);
        try (Registration _ = request.cancellation().onCancel(this::close)) {
            handler.run(this);
            close();
        } catch (Exception e) {
            if (!ErrorReplies.isCancelled(request, e) && !StreamClosedException.explains(e, this)) {
                throw e;
            }
            close();
        } finally {
            over.countDown();
            Sweep.remove(watch);
        }
    }

    public void send(Event event) throws IOException {
        sendAll(List.of(event));
    }

    /** Sends an event that has only data. */
    public void send(String data) throws IOException {
        send(Event.of(data));
    }

    /** Sends events with no other between them, and one flush. */
    @Override
    public void sendAll(List<? extends Event> events) throws IOException {
        write(events, Event::encoded);
    }

    /** Sends text that raises no event. */
    public void comment(String text) throws IOException {
        write(List.of(text), Event::encodeComment);
    }

    /** Tells the client how long to wait before it reconnects. */
    public void retry(Duration delay) throws IOException {
        write(List.of(delay), Event::encodeRetry);
    }

    /** The id of the last event that a reconnecting client has seen. */
    public Optional<String> lastEventId() {
        // Header text is one character for each byte, and this header's bytes are UTF-8.
        return request.header("Last-Event-ID")
                .map(id -> new String(id.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8));
    }

    /** Whether a send could still succeed. */
    public boolean isOpen() {
        return over.getCount() > 0;
    }

    /** Waits until the client leaves, the server begins to stop, or another thread ends the stream. */
    public void awaitClose() throws InterruptedException {
        over.await();
    }

    /** Ends the stream in good order, after any send that is under way. A browser then reconnects. */
    public void close() {
        over.countDown();
        synchronized (writing) {
            try {
                exchange.end(Headers.EMPTY);
            } catch (IOException | CancellationException _) {
                // The client has gone, or the stream was cut short.
            }
        }
    }

    /** Cuts the stream short at once. A send that is waiting fails. */
    @Override
    public void abort() {
        exchange.abort();
        over.countDown();
    }

    private <T> void write(List<? extends T> parts, Function<T, byte[]> encoder) throws IOException {
        synchronized (writing) {
            if (!isOpen()) {
                throw new StreamClosedException(this, "the event stream has ended", null);
            }
            try {
                for (int i = 0; i < parts.size(); i++) {
                    out.write(encoder.apply(parts.get(i)));
                }
                out.flush();
            } catch (IOException | CancellationException e) {
                abort();
                throw new StreamClosedException(this, "the event stream has ended: " + e.getMessage(), e);
            }
            if (!sent) {
                sent = true;
            }
        }
    }

    private void beatIfQuiet(long now) {
        if (sent) {
            sent = false;
            quietSince = now;
        } else if (now - quietSince >= heartbeat && !beating) {
            beating = true;
            Threads.virtual("treadle-heartbeat", this::beat).start();
        }
    }

    private void beat() {
        try {
            write(List.of(HEARTBEAT), Function.identity());
            beating = false;
        } catch (IOException _) {
            // That ended the stream, which needs no more beats.
        }
    }
}
