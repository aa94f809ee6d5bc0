package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Limit;
import dev.treadle.internal.net.ByteBudget;

/**
 * What the requests of one server share. Input and bodies each have a part of {@code maxBufferedBytes}, so that neither
 * can starve the other, and a request that waits for one is never what holds it.
 *
 * @param input heads, and what was read ahead of handlers
 * @param bodies the memory of bodies that handlers read whole
 * @param bookings the lengths that those bodies declared
 * @param queueTimeout how long a body waits for room, in nanoseconds
 */
public record Bounds(
        Limit requests, Limit streams, ByteBudget input, ByteBudget bodies, ByteBudget bookings, long queueTimeout) {

    public static Bounds of(Limit requests, Limit streams, long maxBufferedBytes, long queueTimeout) {
        long input = maxBufferedBytes / 4;
        long bodies = maxBufferedBytes - input;
        return new Bounds(
                requests, streams, new ByteBudget(input), new ByteBudget(bodies), new ByteBudget(bodies), queueTimeout);
    }

    public long bufferedBytes() {
        return input.used() + bodies.used();
    }
}
