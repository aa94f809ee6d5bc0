package dev.treadle.microprofile;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Registration;
import java.io.Flushable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/** Takes a publisher's items one by one, on a thread that may wait, and asks for only a few ahead. */
final class Items implements Flow.Subscriber<Object>, AutoCloseable {
    private static final int AHEAD = 16;

    private record End(@Nullable Throwable failure) {}

    /** The demand bounds it. */
    private final BlockingQueue<Object> signals = new LinkedBlockingQueue<>();

    private final Cancellation cancellation = Cancellation.current();
    private final Registration hook = cancellation.onCancel(() -> signals.add(new End(null)));

    // A subscription's methods must be called one at a time, so only the taker calls them while it is there.
    private Flow.@Nullable Subscription subscription;
    private boolean closed;

    /** The demand that is still to be signalled. */
    private int owed;

    @Override
    public void onSubscribe(Flow.Subscription given) {
        synchronized (this) {
            if (!closed && subscription == null) {
                subscription = given;
                signals.add(given);
                return;
            }
        }
        given.cancel();
    }

    @Override
    public void onNext(Object item) {
        signals.add(new Object[] {Objects.requireNonNull(item)});
    }

    @Override
    public void onError(Throwable failure) {
        signals.add(new End(failure));
    }

    @Override
    public void onComplete() {
        signals.add(new End(null));
    }

    /** Returns null at the end. {@code idle} is flushed before anything that may wait. */
    @Nullable
    Object next(Flushable idle) throws IOException {
        while (true) {
            // Before the demand runs out, since a publisher that cannot wait, such as a timer, fails then.
            if (owed >= AHEAD / 2) {
                idle.flush();
                Objects.requireNonNull(subscription).request(owed);
                owed = 0;
            }
            Object signal = signals.isEmpty() ? await(idle) : signals.remove();
            cancellation.throwIfCancelled();
            switch (signal) {
                case Object[] item -> {
                    owed++;
                    return item[0];
                }
                case End(Throwable failure) when failure instanceof RuntimeException e -> throw e;
                case End(Throwable failure) when failure != null -> throw new IOException(failure);
                case End _ -> {
                    return null;
                }
                default -> owed = AHEAD;
            }
        }
    }

    private Object await(Flushable idle) throws IOException {
        idle.flush();
        try {
            return signals.take();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    @Override
    public void close() {
        hook.close();
        synchronized (this) {
            closed = true;
        }
        if (subscription != null) {
            subscription.cancel();
        }
    }
}
