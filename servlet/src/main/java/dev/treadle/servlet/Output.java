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

    private final Visit visit;
    private final ContainerResponse response;

    /** It grows to {@link #capacity} as it is needed. */
    private byte[] buffer = NO_BYTES;

    private int capacity = DEFAULT_BUFFER_BYTES;
    private int buffered;
    private long written;
    private boolean closed;
    private boolean held;
    private boolean ended;
    private boolean abandoned;
    private @Nullable OutputStream wire;
    private volatile @Nullable WriteBehind behind;
    private volatile boolean sent;
    private volatile @Nullable IOException failure;

    Output(Visit visit, ContainerResponse response) {
        this.visit = visit;
        this.response = response;
    }

    /** Whether the head has left. */
    boolean isSent() {
        return sent;
    }

    boolean isBroken() {
        return failure != null;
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
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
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
        } else {
            transmit(bytes, offset, count, false);
        }
        if (sent && isFull()) {
            flush();
        }
    }

    private void checkUsable() throws IOException {
        if (failure != null) {
            throw failure;
        }
        if (abandoned) {
            throw new ClientAbortException("the request has ended", null);
        }
    }

    @Override
    public synchronized void flush() throws IOException {
        if (ended || held) {
            return;
        }
        checkUsable();
        if (isFull() && behind == null) {
            end();
        } else {
            transmit(NO_BYTES, 0, 0, true);
        }
    }

    /** Sends the head unless it has left, then the buffer, then some more. */
    private void transmit(byte[] bytes, int offset, int count, boolean flush) throws IOException {
        OutputStream out = wire == null ? start() : wire;
        try {
            put(out, buffer, 0, buffered);
            buffered = 0;
            put(out, bytes, offset, count);
            if (flush && behind != null) {
                behind.flush(out);
            } else if (flush) {
                out.flush();
            }
        } catch (IOException | CancellationException e) {
            throw broken(e);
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
        IOException abort = new ClientAbortException(cause.getMessage(), cause);
        failure = abort;
        Async async = visit.async;
        if (async != null) {
            async.fail(abort);
        }
        return abort;
    }

    @Override
    public synchronized void close() throws IOException {
        if (response.includes == 0 && !closed) {
            closed = true;
            if (!held && behind == null && !abandoned) {
                end();
            }
        }
    }

    synchronized void end() throws IOException {
        if (ended) {
            return;
        }
        checkUsable();
        closed = true;
        Headers trailers = response.trailers();
        // Content that falls short of its declared length goes as a stream, which the server refuses to pass for whole.
        if (!sent && trailers.isEmpty() && (response.length <= buffered || !response.hasContent())) {
            int count = response.length < 0 ? buffered : (int) Math.min(buffered, response.length);
            boolean standsIn = count < response.length;
            byte[] content = standsIn ? NO_BYTES : count == buffer.length ? buffer : Arrays.copyOf(buffer, count);
            sendWhole(Response.of(response.status(), response.headers(standsIn), Body.of(content)));
        } else {
            transmit(NO_BYTES, 0, 0, false);
            if (behind != null) {
                behind.await();
            }
            visit.exchange.end(trailers);
        }
        ended = true;
    }

    private void sendWhole(Response whole) throws IOException {
        sent = true;
        try {
            visit.exchange.send(whole);
        } catch (IOException e) {
            throw broken(e);
        }
    }

    /** The request is over. A thread that goes on writing must find that out. */
    synchronized void abandon() {
        abandoned = true;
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
