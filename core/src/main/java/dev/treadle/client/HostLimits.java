package dev.treadle.client;

import dev.treadle.concurrent.Limit;
import java.time.Duration;

/** Makes the limits of a host. {@code minCalls} is 0 unless the bound on calls adapts. */
record HostLimits(int maxCalls, int minCalls, int maxQueued, Duration queueTimeout, int maxStreams) {
    Limit calls(Origin origin) {
        Limit.Builder limit = Limit.builder(origin.toString())
                .settingNames("maxCallsPerHost", "maxQueuedCalls", "queueTimeout")
                .queue(maxQueued)
                .maxWait(queueTimeout);
        return (minCalls == 0 ? limit.concurrency(maxCalls) : limit.adaptive(minCalls, maxCalls)).build();
    }

    Limit streams(Origin origin) {
        return Limit.builder(origin + " streams")
                .settingNames("maxStreamsPerHost", "", "")
                .concurrency(maxStreams)
                .queue(0)
                .build();
    }
}
