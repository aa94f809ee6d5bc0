package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.Clock;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Reads what a publisher emits. It subscribes at the first read, and asks for more only as buffers are consumed. */
final class BodySubscriber extends BulkInputStream implements Flow.Subscriber<ByteBuffer> {
    /** Enough to keep a publisher on another thread busy. Demand is renewed by halves. */
    private static final int PREFETCH = 8;

    private final Queue<ByteBuffer> buffers = new ConcurrentLinkedQueue<>();

    // Owned by the reader.
    private Flow.@Nullable Publisher<? extends ByteBuffer> unsubscribed;
    private int consumed;

    // Guarded by this: rule 2.7 wants calls on a subscription to be serial, and a close can come from any thread.
    private Flow.@Nullable Subscription subscription;
    private boolean requesting;

    private volatile boolean ended;
    private volatile boolean closed;
    private volatile @Nullable Throwable failure;
    private volatile @Nullable Thread reader;

    BodySubscriber(Flow.Publisher<? extends ByteBuffer> publisher) {
        this.unsubscribed = Objects.requireNonNull(publisher);
    }

    @Override
    public void onSubscribe(Flow.Subscription offered) {
        Objects.requireNonNull(offered);
        boolean wanted;
        synchronized (this) {
            wanted = subscription == null && !closed && !ended;
            if (wanted) {
                subscription = offered;
            }
        }
        if (wanted) {
            request(PREFETCH);
        } else {
            offered.cancel();
        }
    }

    @Override
    public void onNext(ByteBuffer buffer) {
        // A view of its own, since a publisher may emit one constant buffer many times, or to many requests.
        ByteBuffer view = buffer.duplicate();
        if (!closed) {
            buffers.add(view);
            LockSupport.unpark(reader);
        }
    }

    @Override
    public void onError(Throwable cause) {
        failure = Objects.requireNonNull(cause);
        onComplete();
    }

    @Override
    public void onComplete() {
        ended = true;
        LockSupport.unpark(reader);
    }

    @Override
    protected int readSome(byte[] into, int offset, int length) throws IOException {
        Flow.Publisher<? extends ByteBuffer> publisher = unsubscribed;
        if (publisher != null && !closed) {
            unsubscribed = null;
            publisher.subscribe(this);
        }
        int count = 0;
        for (ByteBuffer buffer; count < length && (buffer = count == 0 ? awaitBuffer() : buffers.peek()) != null; ) {
            int taken = Math.min(length - count, buffer.remaining());
            buffer.get(into, offset + count, taken);
            count += taken;
            if (!buffer.hasRemaining()) {
                buffers.poll();
                if (++consumed == PREFETCH / 2) {
                    consumed = 0;
                    request(PREFETCH / 2);
                    if (count > 0) {
                        break; // A publisher that blocks in request must not hold back what it has sent.
                    }
                }
            }
        }
        return count == 0 ? -1 : count;
    }

    /** Returns null at the end. */
    private @Nullable ByteBuffer awaitBuffer() throws IOException {
        reader = Thread.currentThread();
        try {
            while (true) {
                if (closed) {
                    throw new IOException("the body is closed");
                }
                boolean last = ended;
                ByteBuffer buffer = buffers.peek();
                if (buffer != null || (last && failure == null)) {
                    return buffer;
                }
                if (last) {
                    throw new IOException("the body's publisher failed", failure);
                }
                Cancellation signal = Cancellation.current();
                signal.throwIfCancelled();
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException("interrupted while waiting for a body's publisher");
                }
                signal.park("a body's publisher", Clock.NEVER);
            }
        } finally {
            reader = null;
        }
    }

    @Override
    public int available() {
        ByteBuffer next = buffers.peek();
        return next == null ? 0 : next.remaining();
    }

    private void request(int count) {
        Flow.Subscription current;
        synchronized (this) {
            current = subscription;
            if (current == null || closed || ended) {
                return;
            }
            requesting = true;
        }
        try {
            current.request(count);
        } finally {
            synchronized (this) {
                requesting = false;
            }
            cancelIfClosed();
        }
    }

    @Override
    public void close() {
        closed = true;
        buffers.clear();
        LockSupport.unpark(reader);
        cancelIfClosed();
    }

    private void cancelIfClosed() {
        Flow.Subscription current;
        synchronized (this) {
            current = subscription;
            if (current == null || !closed || requesting) {
                return;
            }
            subscription = null;
        }
        if (!ended) {
            current.cancel();
        }
    }
}
