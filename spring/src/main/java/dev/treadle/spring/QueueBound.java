package dev.treadle.spring;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The size of a queue that can empty within its longest wait. Whoever would only time out in it is better refused at once. */
final class QueueBound {
    /** As many as Tomcat would hold connections for. */
    static final int MOST = 8192;

    /** As many as Tomcat's threads would have waited, so a short stall refuses nobody. */
    static final int LEAST = 200;

    /** About how many admissions the pace is a mean of. */
    private static final int SPAN = 64;

    private final double maxWaitNanos;

    // Guarded by this.
    private boolean backlog;
    private long last;
    private double gapNanos;

    QueueBound(Duration maxWait) {
        maxWaitNanos = (double) TimeUnit.NANOSECONDS.convert(maxWait);
    }

    /** Notes an admission that left some waiting, and returns the size. The pace of one backlog says nothing of the next. */
    synchronized int admitted(long nanos, int waiting) {
        gapNanos = backlog && waiting > 0 ? gapNanos + (Math.max(0, nanos - last) - gapNanos) / SPAN : 0;
        backlog = waiting > 0;
        last = nanos;
        return gapNanos == 0 ? MOST : Math.clamp((long) (maxWaitNanos / gapNanos), LEAST, MOST);
    }
}
