package dev.treadle.internal.exchange;

import dev.treadle.http.Handler;

/** What the connections of one listener share. */
public record Service(
        Handler handler, ServerSettings settings, Bounds bounds, OpenConnections connections, RequestThreads threads) {}
