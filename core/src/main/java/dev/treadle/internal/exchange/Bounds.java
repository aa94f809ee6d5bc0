package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Limit;
import dev.treadle.internal.net.ByteBudget;

/**
 * What the requests of one server share. Bytes in transit and bodies each have a part of {@code maxBufferedBytes}, so that neither
 * can starve the other, and a request that waits for one is never what holds it.
 *
 * @param transit heads, what was read ahead of handlers, and output that a socket has not taken
 * @param bodies the memory of bodies that handlers read whole
 * @param bookings the lengths that those bodies declared
 * @param queueTimeout how long a body waits for room, in nanoseconds
 */
public record Bounds(
        Limit requests,
        Limit streams,
        ByteBudget transit,
        ByteBudget bodies,
        ByteBudget bookings,
        long queueTimeout,
        RefusalPace refusals) {

    public static Bounds of(Limit requests, Limit streams, long maxBufferedBytes, long queueTimeout) {
        long transit = maxBufferedBytes / 4;
        long bodies = maxBufferedBytes - transit;
        return new Bounds(
                requests,
                streams,
                new ByteBudget(transit),
                new ByteBudget(bodies),
                new ByteBudget(bodies),
                queueTimeout,
                new RefusalPace());
    }

    /** The detail of a refusal for lack of room in transit. */
    public String describeNoRoom(String subject) {
        return subject + " does not fit: bytes in transit hold all of their " + transit.capacity()
                + " (a quarter of maxBufferedBytes)";
    }

    public long bufferedBytes() {
        return transit.used() + bodies.used();
    }
}
