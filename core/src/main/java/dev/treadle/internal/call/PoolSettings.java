package dev.treadle.internal.call;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.net.ConnectionSettings;
import java.util.concurrent.ThreadLocalRandom;

/** What the connections of one client share. Times are in nanoseconds. */
public record PoolSettings(
        ConnectionSettings connection,
        HeadLimits head,
        long connectTimeout,
        long idleTimeout,
        long maxAge,
        long queueTimeout,
        long pingInterval) {
    /** When a connection that opens now takes its last call. Those that opened together do not all end together. */
    public long retirement() {
        return Clock.plus(Clock.exact(), maxAge - ThreadLocalRandom.current().nextLong(maxAge / 10 + 1));
    }
}
