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
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Emits a body to one subscriber, from a virtual thread of its own. It reads one buffer ahead of the demand, which is how
 * the end and a failure reach a subscriber that has asked for no more.
 */
final class BodySubscription implements Flow.Subscription {
    private static final Log LOG = new Log("dev.treadle.http");
    private static final int BUFFER_BYTES = 32 * 1024;

    private final Body body;
    private final Thread thread;
    private final AtomicLong demand = new AtomicLong();

    /** Let go at the end, as rule 3.13 asks. */
    private Flow.@Nullable Subscriber<? super ByteBuffer> subscriber;

    private volatile @Nullable InputStream source;
    private volatile @Nullable Throwable failure;
    private volatile boolean stopped;
    private volatile boolean exchangeEnded;

    private BodySubscription(Body body, Flow.Subscriber<? super ByteBuffer> subscriber, TaskContext context) {
        this.body = body;
        this.subscriber = Objects.requireNonNull(subscriber);
        this.thread = Threads.virtual("treadle-body", context.wrap(this::run));
    }

    static Flow.Publisher<ByteBuffer> publisherOf(Body body) {
        TaskContext context = TaskContext.capture();
        return subscriber -> new BodySubscription(body, subscriber, context).thread.start();
    }

    /** A request's body ends with its exchange, and a subscriber that has stopped asking must not keep the thread. */
    private void endWithExchange() {
        if (body instanceof SourceBody source && source.isIncoming()) {
            Request.current()
                    .ifPresent(request -> request.onComplete(() -> {
                        exchangeEnded = true;
                        LockSupport.unpark(thread);
                    }));
        }
    }

    @Override
    public void request(long count) {
        if (count <= 0) {
            fail(new IllegalArgumentException("a request for " + count + " items breaks Reactive Streams rule 3.9"));
        } else {
            demand.accumulateAndGet(count, Clock::plus);
            LockSupport.unpark(thread);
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
        LockSupport.unpark(thread);
        closeSource(); // The one way to end a read that waits.
    }

    private void run() {
        Flow.Subscriber<? super ByteBuffer> target = Objects.requireNonNull(subscriber);
        subscriber = null;
        try {
            endWithExchange();
            target.onSubscribe(this);
            emit(target);
        } catch (Throwable e) {
            LOG.fault("a body's subscriber failed", e);
        } finally {
            cancel();
        }
    }

    private void emit(Flow.Subscriber<? super ByteBuffer> target) {
        byte[] scratch = new byte[Math.clamp(body.length().orElse(BUFFER_BYTES), 1, BUFFER_BYTES)];
        for (int count; (count = read(scratch)) >= 0 && awaitDemand(); ) {
            target.onNext(ByteBuffer.wrap(Arrays.copyOf(scratch, count)));
        }
        Throwable cause = failure;
        if (cause != null) {
            target.onError(cause);
        } else if (!stopped) {
            target.onComplete();
        }
    }

    private int read(byte[] into) {
        try {
            InputStream in = source;
            if (in == null) {
                in = body.stream();
                source = in;
            }
            return stopped ? -1 : in.read(into);
        } catch (Throwable e) {
            fail(e);
            return -1;
        }
    }

    private boolean awaitDemand() {
        while (demand.get() == 0 && !stopped) {
            if (exchangeEnded) {
                fail(new IOException("the body's exchange has ended"));
            } else {
                Thread.interrupted();
                LockSupport.park("demand from a body's subscriber");
            }
        }
        demand.decrementAndGet();
        return !stopped;
    }

    private void closeSource() {
        InputStream in = source;
        try {
            if (in != null) {
                in.close();
            }
        } catch (IOException | RuntimeException e) {
            LOG.fault("closing a body's stream failed", e);
        }
    }
}
