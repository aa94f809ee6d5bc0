package dev.treadle.http;

import dev.treadle.concurrent.TaskContext;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Emits a body to one subscriber. A virtual thread does that while there is demand and then ends, so a subscriber that
 * stops asking holds no thread. It reads one buffer ahead of the demand, which is how the end and a failure reach a
 * subscriber that has asked for no more.
 */
final class BodySubscription implements Flow.Subscription {
    private static final Log LOG = new Log("dev.treadle.http");
    private static final int BUFFER_BYTES = 32 * 1024;

    private final Body body;
    private final TaskContext context;
    private final AtomicLong demand = new AtomicLong();
    private final AtomicReference<@Nullable InputStream> unclosed = new AtomicReference<>();

    /** Calls that the emitter has yet to look at. Whoever raises it from zero starts the emitter. */
    private final AtomicInteger news = new AtomicInteger();

    // Owned by the emitter. The subscriber is let go at the end, as rule 3.13 asks.
    private Flow.@Nullable Subscriber<? super ByteBuffer> subscriber;
    private @Nullable InputStream source;
    private final byte[] ahead;
    private int aheadBytes;

    private volatile @Nullable Throwable failure;
    private volatile boolean stopped;

    private BodySubscription(Body body, Flow.Subscriber<? super ByteBuffer> subscriber, TaskContext context) {
        this.body = body;
        this.subscriber = Objects.requireNonNull(subscriber);
        this.context = context;
        this.ahead = new byte[Math.clamp(body.length().orElse(BUFFER_BYTES), 1, BUFFER_BYTES)];
    }

    static Flow.Publisher<ByteBuffer> publisherOf(Body body) {
        TaskContext context = TaskContext.capture();
        return subscriber -> new BodySubscription(body, subscriber, context).wake();
    }

    @Override
    public void request(long count) {
        if (count <= 0) {
            fail(new IllegalArgumentException("a request for " + count + " items breaks Reactive Streams rule 3.9"));
        } else {
            demand.accumulateAndGet(count, Clock::plus);
            wake();
        }
    }

    private void fail(Throwable cause) {
        if (!stopped) {
            failure = cause;
            cancel();
        }
    }

    @Override
    public void cancel() {
        stopped = true;
        closeSource(); // The one way to end a read that waits.
        wake();
    }

    private void wake() {
        if (news.getAndUpdate(count -> Math.min(count + 1, 2)) == 0) {
            Threads.virtual("treadle-body", context.wrap(this::run)).start();
        }
    }

    /** At the end it leaves {@link #news} above zero, so that no emitter starts again. */
    private void run() {
        Flow.Subscriber<? super ByteBuffer> target = Objects.requireNonNull(subscriber);
        try {
            if (source == null) {
                target.onSubscribe(this);
                open();
            }
            while (emit(target)) {
                if (news.decrementAndGet() == 0) {
                    return;
                }
            }
            closeSource();
            Throwable cause = failure;
            if (cause != null) {
                target.onError(cause);
            } else if (!stopped) {
                target.onComplete();
            }
        } catch (Throwable e) {
            LOG.fault("a body's subscriber failed", e);
        }
        subscriber = null;
        cancel();
    }

    private void open() {
        try {
            source = body.stream();
            unclosed.set(source);
        } catch (Throwable e) {
            fail(e);
        }
    }

    /** Returns true if it ran out of demand, and false if the body or the subscription has ended. */
    private boolean emit(Flow.Subscriber<? super ByteBuffer> target) {
        while (!stopped && readAhead() && !stopped) {
            if (demand.get() == 0) {
                return true;
            }
            demand.decrementAndGet();
            ByteBuffer buffer = ByteBuffer.wrap(Arrays.copyOf(ahead, aheadBytes));
            aheadBytes = 0;
            target.onNext(buffer);
        }
        return false;
    }

    private boolean readAhead() {
        try {
            if (aheadBytes == 0) {
                aheadBytes = Objects.requireNonNull(source).read(ahead);
            }
            return aheadBytes >= 0;
        } catch (Throwable e) {
            fail(e);
            return false;
        }
    }

    private void closeSource() {
        InputStream in = unclosed.getAndSet(null);
        try {
            if (in != null) {
                in.close();
            }
        } catch (IOException | RuntimeException e) {
            LOG.fault("closing a body's stream failed", e);
        }
    }
}
