package dev.treadle.servlet;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * A response's buffer, and the moment at which its head leaves: Servlet 6.1 §5.1. A reply that ends within the buffer is sent
 * whole, in one write. The monitor guards the state, and is held while a write waits for the client.
 */
final class Output extends ServletOutputStream {
    private static final int DEFAULT_BUFFER_BYTES = 8 * 1024;
    private static final byte[] NO_BYTES = {};

    /** Dropping never fails or waits, so a writer with no end in sight has to be stopped. */
    private static final int MAX_DROPPED_BYTES = 16 << 20;

    private final Visit visit;
    private final ContainerResponse response;

    /** It grows to {@link #capacity} as it is needed. */
    private byte[] buffer = NO_BYTES;

    private int capacity = DEFAULT_BUFFER_BYTES;
    private int buffered;
    private long written;

    private boolean held;

    private @Nullable OutputStream wire;
    private volatile @Nullable WriteBehind behind;
    private volatile boolean sent;
    private volatile boolean closed;
    private volatile boolean ended;
    private volatile boolean abandoned;

    /** Whether a thread may be waiting for the client. */
    private volatile boolean sending;

    private volatile @Nullable IOException failure;

    Output(Visit visit, ContainerResponse response) {
        this.visit = visit;
        this.response = response;
    }

    /** Whether the head has left. */
    boolean isSent() {
        return sent;
    }

    /** Whether the application has written all that it meant to. */
    boolean isWhole() {
        return ended || closed || isFull();
    }

    /** Drops the content and seals the stream against other threads, unless it is too late for another reply. */
    boolean retract() {
        if (sent) {
            return false; // Without waiting for a write that holds the monitor.
        }
        synchronized (this) {
            if (!sent) {
                reset();
                seal();
            }
            return !sent;
        }
    }

    /** Whether the application can no longer change the head, though it may not have left: §5.7. */
    boolean isCommitted() {
        return sent || closed || isFull();
    }

    private boolean isFull() {
        return response.length > 0 && written >= response.length;
    }

    int capacity() {
        return capacity;
    }

    synchronized void capacity(int bytes) {
        if (written > 0 || isCommitted()) {
            throw new IllegalStateException("the buffer's size must be set before anything is written");
        }
        capacity = Math.max(bytes, DEFAULT_BUFFER_BYTES);
    }

    /** Drops what is buffered, and takes writes again. */
    synchronized void reset() {
        buffered = 0;
        written = 0;
        closed = false;
        held = false;
    }

    /** From now on a flush or a close sends nothing before the end of the request, so that an error page can still take its place. */
    synchronized void hold() {
        held = true;
    }

    /** Ignores what the application writes from now on, even inside an include. */
    synchronized void seal() {
        held = true;
        closed = true;
    }

    @Override
    public synchronized void write(int b) throws IOException {
        if (buffered < buffer.length && response.length < 0 && !closed && behind == null) {
            checkUsable();
            buffer[buffered++] = (byte) b;
            written++;
        } else {
            write(new byte[] {(byte) b}, 0, 1);
        }
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        checkUsable();
        int count = closed ? 0 : response.length < 0 ? length : Math.clamp(response.length - written, 0, length);
        if (count == 0) {
            return;
        }
        if (behind != null) {
            behind.checkReady();
        }
        written += count;
        if (count <= capacity - buffered) {
            if (count > buffer.length - buffered) {
                // The first write gets an array of its own size, since it is often the whole reply.
                buffer = Arrays.copyOf(
                        buffer, buffered == 0 ? count : Math.clamp(2L * buffer.length, buffered + count, capacity));
            }
            System.arraycopy(bytes, offset, buffer, buffered, count);
            buffered += count;
        } else if (written == bytes.length
                && count == written
                && isFull()
                && behind == null
                && !response.hasTrailers()) {
            sendWhole(bytes, false); // This saves the system call for a stream's last byte.
        } else {
            transmit(bytes, offset, count, false);
        }
        if (sent && isFull()) {
            flush();
        }
    }

    private void checkUsable() throws IOException {
        IOException earlier = failure;
        if (earlier != null) {
            throw new ClientAbortException(earlier);
        }
        if (abandoned) {
            throw new ClientAbortException("the request has ended");
        }
    }

    @Override
    public synchronized void flush() throws IOException {
        if (ended || held || response.isSwitching()) {
            return;
        }
        checkUsable();
        if (closed || (response.length >= 0 && written >= response.length)) {
            endUnlessListening();
        } else {
            transmit(NO_BYTES, 0, 0, true);
        }
    }

    /** Sends the head unless it has left, then the buffer, then some more. */
    private void transmit(byte[] bytes, int offset, int count, boolean flush) throws IOException {
        if (!response.hasContent()) {
            drop();
            return;
        }
        OutputStream out = wire == null ? start() : wire;
        sending = true;
        try {
            checkUsable();
            put(out, buffer, 0, content());
            buffered = 0;
            put(out, bytes, offset, count);
            if (flush && behind != null) {
                behind.flush(out);
            } else if (flush) {
                out.flush();
            }
        } catch (IOException | CancellationException e) {
            throw broken(e);
        } finally {
            sending = false;
        }
    }

    /** How much of the buffer counts. A length may be declared after more than that was written. */
    private int content() {
        return response.length < 0 ? buffered : (int) Math.min(buffered, response.length);
    }

    /** The head is all of a reply to HEAD, or of a 204 or 304. The servlet goes on as if its content were sent. */
    private void drop() throws IOException {
        buffered = 0;
        if (!sent) {
            start();
            endStream(Headers.EMPTY);
        }
        if (written > Math.max(response.length, MAX_DROPPED_BYTES) || response.isEventStream()) {
            broken(new IOException("the reply has no content"));
        }
    }

    private OutputStream start() throws IOException {
        if (response.isEventStream()) {
            visit.received.markLongLived();
        }
        wire = visit.exchange.start(response.status(), response.headers(true));
        sent = true;
        return wire;
    }

    private void put(OutputStream out, byte[] bytes, int offset, int count) throws IOException {
        if (count > 0 && behind != null) {
            behind.write(out, bytes, offset, count);
        } else if (count > 0) {
            out.write(bytes, offset, count);
        }
    }

    /** Frameworks wait for the container to tell an asynchronous request's listeners. */
    private IOException broken(Exception cause) {
        IOException abort = new ClientAbortException(cause);
        failure = abort;
        Async async = visit.async;
        if (async != null) {
            async.fail(abort);
        }
        return abort;
    }

    @Override
    public synchronized void close() throws IOException {
        if (response.includes == 0 && !closed && !response.isSwitching()) {
            if (held || abandoned) {
                closed = true;
            } else {
                endUnlessListening();
            }
        }
    }

    /** With a listener, the caller must not wait. */
    private void endUnlessListening() throws IOException {
        if (behind == null) {
            end();
        } else if (!closed) {
            closed = true;
            visit.application.startThread(() -> {
                try {
                    end();
                } catch (IOException | RuntimeException _) {
                    // The request's own thread meets the same failure when it ends the reply.
                }
            });
        }
    }

    synchronized void end() throws IOException {
        closed = true;
        if (ended) {
            return;
        }
        checkUsable();
        if (written < response.length && response.hasContent()) {
            throw new IOException("the servlet wrote " + written + " bytes, but declared " + response.length);
        }
        Headers trailers = response.trailers();
        if (!response.hasContent() && (buffered == 0 || sent) && response.length < 0) {
            drop(); // A servlet that writes nothing for HEAD has not said that the content is empty.
        } else if (!sent && trailers.isEmpty()) {
            int count = content();
            boolean standsIn = count < response.length;
            sendWhole(standsIn ? NO_BYTES : count == buffer.length ? buffer : Arrays.copyOf(buffer, count), standsIn);
        } else {
            transmit(NO_BYTES, 0, 0, false);
            endStream(trailers);
        }
    }

    private void endStream(Headers trailers) throws IOException {
        sending = true;
        try {
            if (behind != null) {
                behind.await();
            }
            visit.exchange.end(trailers);
            ended = true;
        } catch (IOException | CancellationException e) {
            throw broken(e);
        } finally {
            sending = false;
        }
    }

    private void sendWhole(byte[] content, boolean withLength) throws IOException {
        Response whole = Response.of(response.status(), response.headers(withLength), Body.of(content));
        sent = true;
        sending = true;
        try {
            visit.exchange.send(whole);
            ended = true;
        } catch (IOException | CancellationException e) {
            throw broken(e);
        } finally {
            sending = false;
        }
    }

    /** The asynchronous cycle is over. What writes next, such as the target of a dispatch, expects to block. */
    void stopListening() {
        WriteBehind writes = behind;
        if (writes != null) {
            writes.stopListening();
        }
    }

    /** The request is over. A thread that goes on writing must find that out, even one that is waiting for the client. */
    void abandon() {
        abandoned = true;
        WriteBehind writes = behind;
        if (sending || (writes != null && writes.isBusy())) {
            visit.exchange.abort();
        }
    }

    @Override
    public boolean isReady() {
        WriteBehind writes = behind;
        return writes == null || writes.isReady();
    }

    @Override
    public synchronized void setWriteListener(WriteListener listener) {
        if (behind != null) {
            throw new IllegalStateException("a WriteListener was set already");
        }
        behind = new WriteBehind(listener, visit.request.getAsyncContext().callbacks, visit.application);
    }
}
