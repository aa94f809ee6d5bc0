package dev.treadle.internal.http2;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.Http2Exception;

/**
 * Bounds the frames that make work and achieve nothing (RFC 9113 §10.5). It is a bucket that time and useful frames both
 * refill, so no connection that gets things done runs out, however long it lives. Owned by the reader.
 */
final class FloodGuard {
    private static final int BURST = 2000;
    private static final int PER_SECOND = 1000;
    private static final int PER_USEFUL_FRAME = 4;

    private final long capacity;
    private long tokens;
    private long refilledAt = Clock.coarse();
    private int progressSeen;

    /** A peer may reset every stream that it is allowed, twice over, on top of the usual burst. */
    FloodGuard(int maxStreams) {
        capacity = BURST + 2L * maxStreams;
        tokens = capacity;
    }

    /** Counts a frame that brought content. */
    void useful() {
        tokens = Math.min(capacity, tokens + PER_USEFUL_FRAME);
    }

    /** Counts a frame that achieved nothing. {@code progress} counts the useful frames that this side has sent. */
    void wasted(String what, int progress) throws Http2Exception {
        long now = Clock.coarse();
        long earned = Math.max(0, now - refilledAt) / (1_000_000_000 / PER_SECOND)
                + (long) PER_USEFUL_FRAME * Math.max(0, progress - progressSeen);
        refilledAt = now;
        progressSeen = progress;
        tokens = Math.min(capacity, tokens + earned) - 1;
        if (tokens < 0) {
            throw new Http2Exception(
                    ErrorCode.ENHANCE_YOUR_CALM,
                    "too many " + what + ": over " + PER_SECOND + " frames a second that achieve nothing");
        }
    }
}
