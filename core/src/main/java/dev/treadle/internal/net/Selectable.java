package dev.treadle.internal.net;

import java.nio.ByteBuffer;

/** What a loop attaches to a selection key. Neither method may wait or run application code. */
interface Selectable {
    /** Called on the loop. {@code scratch} is the loop's read buffer, lent for the length of the call. */
    void ready(int operations, ByteBuffer scratch);

    /** Called on the clock's thread, to act on whatever has timed out. */
    void sweep(long now);

    /** Whether a caller in this process may be waiting for it, so that a {@link StandIn} has to serve it. */
    default boolean isOutbound() {
        return false;
    }
}
