package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.net.ByteBudget;
import dev.treadle.internal.net.Inbox;
import java.io.InterruptedIOException;
import java.time.Duration;

/**
 * The share of the server's buffer budget that one body holds while it is in memory.
 *
 * <p>Memory is counted as it is allocated, and a body that holds some never waits for more, since two such could wait
 * for each other. So that a crowd of uploads takes turns, and does not all fail half-way, each first waits to book its
 * declared length. A booking only delays others: declaring costs a peer nothing, so it must not keep them out.
 */
public final class BodyLease {
    /** A body up to this share of the budget is small: see {@link #book}. */
    private static final int SMALL_SHARE = 64;

    private static final long SMALL_PATIENCE_NANOS = 100_000_000;

    private final Bounds bounds;

    // Guarded by this.
    private long held;
    private long booked;
    private boolean released;

    public BodyLease(Bounds bounds) {
        this.bounds = bounds;
    }

    /** The largest body that could ever fit. */
    public long capacity() {
        return bounds.bodies().capacity();
    }

    /** Makes room for the body's array to have this size. {@code declared} is its length, or -1. */
    public void grow(int size, long declared, Cancellation signal) throws InterruptedIOException {
        if (Math.max(size, declared) <= Inbox.FREE_BYTES) {
            return;
        }
        ByteBudget bodies = bounds.bodies();
        long had = held();
        long deadline = had > 0 ? 0 : Clock.plus(Clock.exact(), bounds.queueTimeout());
        if (had == 0 && declared > 0 && book(declared, deadline, signal)) {
            keep(0, declared);
        }
        if (!bodies.take(size - had, deadline, signal)) {
            String problem = "is reached: a body needs " + (size - had) + " more bytes, and bodies hold "
                    + bodies.used() + " of their " + bodies.capacity();
            release();
            throw new LimitExceededException("maxBufferedBytes", problem, Duration.ofSeconds(1));
        }
        keep(size - had, 0);
    }

    /** A small body waits only briefly behind bookings that little memory backs, since those may never be sent. */
    private boolean book(long declared, long deadline, Cancellation signal) throws InterruptedIOException {
        boolean small = declared <= capacity() / SMALL_SHARE;
        do {
            long until = small ? Math.min(deadline, Clock.exact() + SMALL_PATIENCE_NANOS) : deadline;
            if (bounds.bookings().take(declared, until, signal)) {
                return true;
            }
        } while (Clock.exact() < deadline && bounds.bodies().used() > capacity() / 4);
        return false;
    }

    private synchronized long held() {
        return held;
    }

    /** A reader on another thread may get its share after the exchange has ended. */
    private synchronized void keep(long memory, long booking) {
        held += memory;
        booked += booking;
        if (released) {
            release();
        }
    }

    public synchronized void release() {
        released = true;
        bounds.bodies().give(held);
        bounds.bookings().give(booked);
        held = 0;
        booked = 0;
    }
}
