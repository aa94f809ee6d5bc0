package dev.treadle.benchmarks.harness;

/** A load of messages, which are texts of {@code x}. Where they are published, the size is the smallest of them. */
enum Traffic {
    WS_ECHO("/ws/echo", 256, 64),
    WS_ECHO_64K("/ws/echo", 16, 64 * 1024),
    WS_BROADCAST("/ws/feed", 1000, 48),
    SSE("/events", 10_000, 48);

    final String path;
    final int connections;
    final int bytes;

    Traffic(String path, int connections, int bytes) {
        this.path = path;
        this.connections = connections;
        this.bytes = bytes;
    }

    boolean isEcho() {
        return this == WS_ECHO || this == WS_ECHO_64K;
    }
}
