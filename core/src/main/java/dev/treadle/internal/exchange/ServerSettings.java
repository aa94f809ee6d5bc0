package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Execution;
import dev.treadle.http.Observer;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.web.TrustedProxies;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server's settings for each request, as its builder documents them. Times are in nanoseconds. */
public record ServerSettings(
        HeadLimits head,
        int maxBodyBytes,
        long headTimeout,
        long readTimeout,
        long writeTimeout,
        long minBodyBytesPerSecond,
        long idleTimeout,
        long maxDiscardBytes,
        long discardTimeout,
        long deadline,
        @Nullable Execution execution,
        boolean http2,
        int maxConcurrentStreams,
        long handshakeTimeout,
        @Nullable TrustedProxies trustedProxies,
        List<Observer> observers) {}
