package dev.treadle.internal.exchange;

import dev.treadle.internal.codec.http1.HeadLimits;

/** A server's limits, as its builder documents them. Times are in nanoseconds. */
public record ServerSettings(
        HeadLimits head,
        int maxBodyBytes,
        long headTimeout,
        long readTimeout,
        long writeTimeout,
        long minBodyBytesPerSecond,
        long idleTimeout,
        long maxDiscardBytes,
        long discardTimeout) {}
