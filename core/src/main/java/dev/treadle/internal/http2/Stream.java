package dev.treadle.internal.http2;

import dev.treadle.internal.codec.http2.ErrorCode;
import org.jspecify.annotations.Nullable;

/** The state of one stream (RFC 9113 §5.1), for either role. Unless said otherwise, the outbox's monitor guards it. */
abstract class Stream {
    final int id;

    /** Null if the peer's head ended its side. Set by the reader before any other thread has the stream. */
    @Nullable
    StreamInput input;

    long sendWindow;
    boolean sentAll;
    long wroteAt;

    /** Written only by the reader, who can so read it with no lock. */
    boolean receivedAll;

    volatile @Nullable Thread writer;

    /** Set once, when either side resets the stream or the connection is lost. */
    volatile @Nullable ErrorCode reset;

    Stream(int id) {
        this.id = id;
    }

    final boolean isClosed() {
        return reset != null || (sentAll && receivedAll);
    }

    /** The stream ended early, and not by its own user's wish. This must not wait. */
    abstract void aborted();
}
