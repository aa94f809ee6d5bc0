package dev.treadle.internal.exchange;

import dev.treadle.internal.base.Clock;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps refusals from taking the processor that admitted requests need. Callers who retry a 503 at once would be refused
 * as fast as the server can go. So past a rate, a connection rests after its 503 has left, before its next request.
 */
final class RefusalPace {
    /** About a sixth of a core, for each core. */
    private static final long NANOS_APART = 100_000 / Runtime.getRuntime().availableProcessors();

    private static final long BURST_NANOS = 1_000_000_000;
    private static final long LONGEST_REST_NANOS = 1_000_000_000;

    private final AtomicLong nextTurn = new AtomicLong(Long.MIN_VALUE / 2);

    void rest() {
        long now = Clock.exact();
        long turn = nextTurn.updateAndGet(
                last -> Math.clamp(last + NANOS_APART, now - BURST_NANOS, now + LONGEST_REST_NANOS));
        if (turn > now) {
            LockSupport.parkNanos("its turn after a refusal", turn - now);
        }
    }
}
