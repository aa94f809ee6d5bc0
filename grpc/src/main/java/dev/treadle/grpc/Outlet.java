package dev.treadle.grpc;

import dev.treadle.concurrent.TaskContext;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the messages of a stream. The sender's own thread writes them and meets flow control, until it asks whether the
 * stream is ready. That is a promise that a send will not wait, so from then on they pass through a short queue, which a
 * thread empties. The monitor guards the state, and is never held across a write.
 */
final class Outlet {
    /** With this much queued, the stream is not ready, and a send waits. */
    private static final int FULL_BYTES = 64 * 1024;

    /** About what a queued message takes beside its content. */
    private static final int OVERHEAD_BYTES = 24;

    interface Sink {
        void write(byte[] framed, boolean flush) throws IOException;
    }

    private final Sink sink;
    private final Consumer<Exception> onFailure;
    private final Runnable onReady;

    /** The call's own, since a sender may be working for another. */
    private final TaskContext context = TaskContext.capture();

    private List<byte[]> queue = new ArrayList<>();
    private long queuedBytes;
    private boolean asked;
    private boolean owesReady;
    private boolean pumping;
    private boolean closed;
    private @Nullable Runnable last;

    Outlet(Sink sink, Consumer<Exception> onFailure, Runnable onReady) {
        this.sink = sink;
        this.onFailure = onFailure;
        this.onReady = onReady;
    }

    synchronized boolean isReady() {
        asked = true;
        return !closed && queuedBytes < FULL_BYTES;
    }

    /** Returns false if the message is dropped. {@code early} says that the sink is not there yet. */
    boolean send(byte[] framed, boolean early) {
        try {
            synchronized (this) {
                if (asked || early || pumping || closed) {
                    return enqueue(framed);
                }
            }
            sink.write(framed, true);
            return true;
        } catch (IOException | CancellationException e) {
            fail(e);
            return false;
        }
    }

    private synchronized boolean enqueue(byte[] framed) throws InterruptedIOException {
        try {
            while (!closed && queuedBytes >= FULL_BYTES) {
                wait();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for the peer to read");
        }
        if (closed) {
            return false;
        }
        queue.add(framed);
        queuedBytes += framed.length + OVERHEAD_BYTES;
        owesReady |= queuedBytes >= FULL_BYTES;
        if (!pumping) {
            pumping = true;
            Callbacks.startThread(context, this::pump);
        }
        return true;
    }

    private void pump() {
        Runnable after = null;
        while (after == null) {
            after = written(write(take()));
        }
        after.run();
    }

    private synchronized List<byte[]> take() {
        List<byte[]> batch = queue;
        queue = new ArrayList<>();
        return batch;
    }

    /** Returns what the batch counted for. */
    private long write(List<byte[]> batch) {
        long bytes = 0;
        try {
            for (int i = 0; i < batch.size(); i++) {
                sink.write(batch.get(i), i == batch.size() - 1);
                bytes += batch.get(i).length + OVERHEAD_BYTES;
            }
        } catch (IOException | RuntimeException e) {
            fail(e);
        }
        return bytes;
    }

    /** Returns what to do at the pump's end, or null if there is more to write. */
    private synchronized @Nullable Runnable written(long bytes) {
        queuedBytes -= bytes;
        notifyAll();
        if (!queue.isEmpty()) {
            return null;
        }
        pumping = false;
        boolean announces = owesReady && !closed;
        owesReady = false;
        return last != null ? last : announces ? onReady : () -> {};
    }

    private void fail(Exception cause) {
        drop();
        onFailure.accept(cause);
    }

    /** Takes no more messages, and runs {@code end} after those that it has. It does not wait for them. */
    void close(Runnable end) {
        synchronized (this) {
            closed = true;
            notifyAll();
            if (pumping) {
                last = end;
                return;
            }
        }
        end.run();
    }

    /** Takes no more messages, and forgets those that it has. */
    synchronized void drop() {
        closed = true;
        queue.clear();
        notifyAll();
    }
}
