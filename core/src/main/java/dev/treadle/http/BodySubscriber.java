package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a publisher emits. It subscribes at the first read, and asks for more only as buffers are consumed.
 *
 * <p>Other threads than the reader's call {@code subscribe} and {@code request}: many publishers emit inside those calls,
 * and one that blocks there between items would otherwise hold back what it has emitted.
 */
final class BodySubscriber extends BulkInputStream implements Flow.Subscriber<ByteBuffer> {
    /** Enough to keep a publisher on another thread busy. Demand is renewed by halves. */
    private static final int PREFETCH = 8;

    /** After a disconnect, how long a call into the publisher may take: a client that only half-closed still reads. */
    private static final long CALL_PATIENCE_NANOS = 1_000_000_000;

    private static final String WAITING_FOR = "a body's publisher";

    private final Queue<ByteBuffer> buffers = new ConcurrentLinkedQueue<>();
    private final AtomicReference<Flow.@Nullable Subscription> subscription = new AtomicReference<>();
    private final AtomicInteger demand = new AtomicInteger(PREFETCH);
    private final AtomicInteger callsRunning = new AtomicInteger();

    /** Demand yet to be passed on. Whoever raises it from zero does that, which keeps requests serial (rule 2.7). */
    private final AtomicInteger owed = new AtomicInteger(PREFETCH);

    // Owned by the reader.
    private Flow.@Nullable Publisher<? extends ByteBuffer> unsubscribed;
    private int consumed;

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
        if (ended || !subscription.compareAndSet(null, offered)) {
            offered.cancel();
        } else if (closed) {
            cancel();
        } else {
            requestOwed();
        }
    }

    @Override
    public void onNext(ByteBuffer buffer) {
        // A view of its own, since a publisher may emit one constant buffer many times, or to many requests.
        ByteBuffer view = buffer.duplicate();
        if (closed || ended) {
            return;
        }
        if (demand.decrementAndGet() < 0) {
            abandon(new IllegalStateException("more buffers than were asked for break Reactive Streams rule 1.1"));
        } else {
            buffers.add(view);
            LockSupport.unpark(reader);
        }
    }

    @Override
    public void onError(Throwable cause) {
        end(Objects.requireNonNull(cause));
    }

    @Override
    public void onComplete() {
        end(null);
    }

    private void end(@Nullable Throwable cause) {
        subscription.set(null);
        if (!ended) {
            failure = cause;
            ended = true;
            LockSupport.unpark(reader);
        }
    }

    private void abandon(Throwable cause) {
        Flow.Subscription current = subscription.getAndSet(null);
        end(cause);
        if (current != null) {
            current.cancel();
        }
    }

    @Override
    protected int readSome(byte[] into, int offset, int length) throws IOException {
        Flow.Publisher<? extends ByteBuffer> publisher = unsubscribed;
        if (publisher != null && !closed) {
            unsubscribed = null;
            callAside(() -> publisher.subscribe(this));
        }
        int count = 0;
        for (ByteBuffer buffer; count < length && (buffer = count == 0 ? awaitBuffer() : buffers.peek()) != null; ) {
            int taken = Math.min(length - count, buffer.remaining());
            buffer.get(into, offset + count, taken);
            count += taken;
            if (!buffer.hasRemaining()) {
                buffers.poll();
                renewDemand();
            }
        }
        return count == 0 ? -1 : count;
    }

    private void renewDemand() {
        if (++consumed == PREFETCH / 2 && !ended) {
            consumed = 0;
            demand.addAndGet(PREFETCH / 2);
            if (owed.getAndAdd(PREFETCH / 2) == 0) {
                callAside(this::requestOwed);
            }
        }
    }

    private void requestOwed() {
        Flow.Subscription current;
        for (int count = owed.get(); count > 0 && (current = subscription.get()) != null; ) {
            current.request(count);
            count = owed.addAndGet(-count);
        }
    }

    private void callAside(Runnable call) {
        Runnable inContext = TaskContext.capture().wrap(call);
        callsRunning.incrementAndGet();
        Threads.virtual("treadle-body", () -> {
                    try {
                        inContext.run();
                    } catch (Throwable e) {
                        abandon(e);
                    } finally {
                        callsRunning.decrementAndGet();
                        LockSupport.unpark(reader);
                    }
                })
                .start();
    }

    /** Returns null at the end. */
    private @Nullable ByteBuffer awaitBuffer() throws IOException {
        reader = Thread.currentThread();
        try {
            for (long giveUpAt = Clock.NEVER; ; ) {
                if (closed) {
                    throw new IOException("the body is closed");
                }
                boolean calling = callsRunning.get() > 0;
                boolean last = ended;
                ByteBuffer buffer = buffers.peek();
                if (buffer != null || (last && failure == null)) {
                    return buffer;
                }
                if (last) {
                    throw new IOException("the body's publisher failed", failure);
                }
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException("interrupted while waiting for " + WAITING_FOR);
                }
                giveUpAt = park(calling, giveUpAt);
            }
        } finally {
            reader = null;
        }
    }

    /** Returns the time at which patience with a running call ends, once a disconnect has set one. */
    private static long park(boolean calling, long giveUpAt) {
        Cancellation signal = Cancellation.current();
        Cancellation.Reason reason = signal.reason().orElse(null);
        if (reason == null) {
            signal.park(WAITING_FOR, Clock.NEVER);
            return giveUpAt;
        }
        long now = Clock.exact();
        long end = Math.min(giveUpAt, now + CALL_PATIENCE_NANOS);
        if (reason != Cancellation.Reason.DISCONNECT || !calling || now >= end) {
            signal.throwIfCancelled();
        }
        LockSupport.parkNanos(WAITING_FOR, end - now);
        return end;
    }

    @Override
    public int available() {
        ByteBuffer next = buffers.peek();
        return next == null ? 0 : next.remaining();
    }

    @Override
    public void close() {
        closed = true;
        buffers.clear();
        LockSupport.unpark(reader);
        cancel();
    }

    /** It does not wait for a running request, which only this may end. Rule 3.5 makes that safe. */
    private void cancel() {
        Flow.Subscription current = subscription.getAndSet(null);
        if (current != null) {
            current.cancel();
        }
    }
}
