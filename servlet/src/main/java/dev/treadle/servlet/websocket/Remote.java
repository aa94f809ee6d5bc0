package dev.treadle.servlet.websocket;

import jakarta.websocket.RemoteEndpoint;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What the two remote endpoints share. Batching is only ever allowed, never required, and nothing is batched. */
abstract class Remote implements RemoteEndpoint {
    final Outbound outbound;
    final Codecs codecs;

    private volatile boolean batchingAllowed;

    Remote(Outbound outbound, Codecs codecs) {
        this.outbound = outbound;
        this.codecs = codecs;
    }

    /** The API asks for this exception. */
    static <T> T given(@Nullable T argument) {
        if (argument == null) {
            throw new IllegalArgumentException("a message or its handler must not be null");
        }
        return argument;
    }

    @Override
    public void sendPing(ByteBuffer payload) throws IOException {
        outbound.now(socket -> socket.ping(control(payload)));
    }

    @Override
    public void sendPong(ByteBuffer payload) throws IOException {
        outbound.now(socket -> socket.pong(control(payload)));
    }

    private static byte[] control(@Nullable ByteBuffer payload) {
        return payload == null ? new byte[0] : Codecs.drain(payload);
    }

    @Override
    public void setBatchingAllowed(boolean allowed) {
        batchingAllowed = allowed;
    }

    @Override
    public boolean getBatchingAllowed() {
        return batchingAllowed;
    }

    @Override
    public void flushBatch() {}
}
