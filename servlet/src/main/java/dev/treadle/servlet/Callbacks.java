package dev.treadle.servlet;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What other threads ask a request's own thread to do, one thing at a time. */
final class Callbacks {
    static final Listeners.Step WAKE = () -> {};

    private final BlockingQueue<Listeners.Step> steps = new LinkedBlockingQueue<>();

    /** Each source has at most a few waiting, so the queue needs no bound. */
    void post(Listeners.Step step) {
        steps.add(step);
    }

    /** Makes the thread look at its state again. */
    void wake() {
        if (!steps.contains(WAKE)) {
            post(WAKE);
        }
    }

    /** Returns null after the time, where {@link Long#MAX_VALUE} is never. */
    Listeners.@Nullable Step next(long nanos) {
        try {
            return nanos == Long.MAX_VALUE ? steps.take() : steps.poll(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            return () -> {
                throw e;
            };
        }
    }
}
