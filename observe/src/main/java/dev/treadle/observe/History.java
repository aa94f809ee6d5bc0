package dev.treadle.observe;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The last five minutes of a server, second by second, so that the page has its charts as soon as it opens. */
final class History {
    private static final int SECONDS = 300;

    /** Each doubling of a latency has this many buckets, which puts a percentile within 7% of the truth. */
    private static final int SUB_BITS = 3;

    private static final int BUCKETS = Long.SIZE << SUB_BITS;

    private final AtomicReferenceArray<LongAdder> latencies = new AtomicReferenceArray<>(BUCKETS);
    private final LongAdder errors = new LongAdder();

    // Guarded by this.
    private final long[] seen = new long[BUCKETS];
    private final Deque<Map<String, @Nullable Object>> seconds = new ArrayDeque<>();
    private long errorsSeen;
    private long lastTick = System.nanoTime();

    History() {
        for (int i = 0; i < BUCKETS; i++) {
            latencies.set(i, new LongAdder());
        }
    }

    void record(long nanos, boolean error) {
        long value = Math.max(nanos, 1 << SUB_BITS);
        int shift = Long.SIZE - 1 - Long.numberOfLeadingZeros(value) - SUB_BITS;
        latencies
                .get((shift << SUB_BITS) + (int) (value >> shift) - (1 << SUB_BITS))
                .increment();
        if (error) {
            errors.increment();
        }
    }

    /** Closes a second. {@code waiting} has the length of each limit's queue that is not empty. */
    synchronized void tick(int inFlight, long schedulerQueue, Map<String, Long> waiting) {
        long[] counts = new long[BUCKETS];
        long total = 0;
        for (int i = 0; i < BUCKETS; i++) {
            counts[i] = latencies.get(i).sum() - seen[i];
            seen[i] += counts[i];
            total += counts[i];
        }
        long failed = errors.sum() - errorsSeen;
        errorsSeen += failed;
        long now = System.nanoTime();
        double span = Math.max(1, now - lastTick) / 1e9;
        lastTick = now;
        seconds.add(JsonText.object(
                "time", System.currentTimeMillis(),
                "rate", Math.round(total / span),
                "errors", Math.round(failed / span),
                "p50", percentile(counts, total, 0.5),
                "p99", percentile(counts, total, 0.99),
                "inFlight", inFlight,
                "schedulerQueue", schedulerQueue,
                "waiting", waiting));
        if (seconds.size() > SECONDS) {
            seconds.remove();
        }
    }

    /** In milliseconds, or null if no request ended. */
    private static @Nullable Double percentile(long[] counts, long total, double share) {
        long below = 0;
        for (int i = 0; i < BUCKETS && total > 0; i++) {
            below += counts[i];
            if (below >= share * total) {
                double middle = Math.scalb((1 << SUB_BITS) + i % (1 << SUB_BITS) + 0.5, i >> SUB_BITS);
                return Math.round(middle / 1e3) / 1e3;
            }
        }
        return null;
    }

    synchronized List<Map<String, @Nullable Object>> seconds() {
        return List.copyOf(seconds);
    }
}
