package dev.treadle.internal.net;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.Clock;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Hands input from the loop to a connection's one reader.
 *
 * <p>"Reader" is a role that passes from thread to thread. Its holder owns the {@link #cursor} and the protocol's
 * state, with no lock. An idle connection has no reader: the loop grants the role with the next input.
 */
public final class Inbox implements Intake {
    /** With this much waiting for the reader, the loop stops reading and TCP holds the peer back. */
    private static final int FULL_BYTES = 32 * 1024;

    /** A connection, or a body, may hold this much without being counted, so a usual request touches no shared counter. */
    public static final int FREE_BYTES = 16 * 1024;

    /** With the budget spent, the cursor and what waits for it still fit in what is free. */
    private static final int LEAN_READ_BYTES = FREE_BYTES / 2;

    /** No permit bounds the number of heads that are not whole, so less of each is free. */
    private static final int FREE_HEAD_BYTES = 2 * 1024;

    public static final String WAITING_FOR = "the peer to send";

    private final Connection connection;
    private final ByteCursor cursor = new ByteCursor();

    // Guarded by this.
    private @Nullable ByteBuilder pending;
    private byte @Nullable [] spare;
    private boolean hasReader;
    private boolean paused;
    private boolean cursorLent;

    /** The most that it has held beyond what is free, since it was last empty; -1 once that is settled for good. */
    private int charged;

    // Written under the lock.
    private volatile boolean ended;
    private volatile @Nullable Thread waiter;
    private long waitDeadline;

    Inbox(Connection connection) {
        this.connection = connection;
    }

    /** The input that the reader has taken and not consumed. */
    public ByteCursor cursor() {
        return cursor;
    }

    /** Whether the peer has finished sending. Some of what it sent may still be waiting. */
    public boolean hasEnded() {
        return ended;
    }

    /** Whether {@link #poll} will never add anything again. */
    public boolean isExhausted() {
        if (!ended) {
            return false;
        }
        synchronized (this) {
            return pending == null;
        }
    }

    /** How much input is not consumed. Off the reader's thread, it is exact only while the reader is not reading. */
    public synchronized int unread() {
        return cursor.remaining() + (pending == null ? 0 : pending.length());
    }

    /** Adds what has arrived to the cursor, and says whether there was any. */
    public boolean poll() {
        ByteBuilder taken;
        synchronized (this) {
            taken = pending;
            if (taken == null) {
                return false;
            }
            pending = null;
            if (paused && !ended) {
                paused = false;
                connection.watch(SelectionKey.OP_READ);
            }
        }
        cursor.add(taken.array(), taken.length());
        return true;
    }

    /**
     * Lets the loop refill the cursor's array, which is all consumed and which nothing points into. An upload then moves
     * through memory that stays in the processor's cache.
     */
    public synchronized void recycle() {
        spare = cursor.array();
        cursor.trim();
    }

    @Override
    public int take(byte[] into, int offset, int count) throws SocketException {
        if (cursor.remaining() == 0 && !poll()) {
            if (!isExhausted()) {
                rest();
                return 0;
            }
            if (connection.isClosed()) {
                throw new SocketException("the connection is closed");
            }
            return -1;
        }
        int taken = Math.min(count, cursor.remaining());
        System.arraycopy(cursor.array(), cursor.position(), into, offset, taken);
        cursor.skip(taken);
        return taken;
    }

    @Override
    public int available() {
        return cursor.remaining() > 0 ? cursor.remaining() : unread();
    }

    /** Takes everything that has arrived, while the reader waits for that. */
    ByteBuffer takeAll() {
        poll();
        ByteBuffer all = ByteBuffer.wrap(cursor.array(), cursor.position(), cursor.remaining());
        cursor.skip(cursor.remaining());
        cursor.trim();
        return all;
    }

    /** The deadline is found by the sweep. */
    @Override
    public void await(String waitingFor, long deadline, Cancellation cancellation, BooleanSupplier givenUp) {
        if (enlist(deadline) && !givenUp.getAsBoolean()) {
            cancellation.park(waitingFor, Clock.NEVER);
        }
        waiter = null;
    }

    /** Adds more to the cursor, waiting if need be. Returns false at the deadline or the end of the input. */
    public boolean fill(long deadline) {
        while (Clock.exact() < deadline && !isExhausted()) {
            if (poll()) {
                return true;
            }
            if (enlist(deadline)) {
                Thread.interrupted(); // One left behind by the application would turn this into a spin.
                LockSupport.park(WAITING_FOR);
                waiter = null;
            }
        }
        return false;
    }

    /**
     * Waits up to one sweep for more of a bulk transfer, which the loop puts straight into the cursor's array. Nothing
     * may point into that. Returns whether the cursor has more.
     */
    public boolean refill() {
        int before = cursor.remaining();
        synchronized (this) {
            cursorLent = enlist(Clock.coarse() + Clock.TICK_NANOS);
        }
        if (waiter != null) {
            LockSupport.park(WAITING_FOR);
            synchronized (this) {
                cursorLent = false;
                waiter = null;
            }
        }
        return cursor.remaining() > before || poll();
    }

    private synchronized boolean enlist(long deadline) {
        if (pending != null || ended) {
            return false;
        }
        waitDeadline = deadline;
        waiter = Thread.currentThread();
        return true;
    }

    /** Takes the reader's role if nobody has it. */
    public synchronized boolean claim() {
        if (hasReader) {
            return false;
        }
        setReader(true);
        return true;
    }

    private void setReader(boolean present) {
        hasReader = present;
        if (!ended) {
            connection.loop().countWorkers(present ? 1 : -1);
        }
    }

    /** Gives up the reader's role, unless there is news: then it returns false and the caller keeps the role. */
    public synchronized boolean release() {
        if (pending != null || ended) {
            return false;
        }
        rest();
        setReader(false);
        return true;
    }

    /** Lets go of what is consumed. */
    private synchronized void rest() {
        cursor.trim();
        spare = null;
        if (cursor.remaining() > 0 || pending != null) {
            charge();
        } else if (charged > 0) {
            budget().give(charged);
            charged = 0;
        }
    }

    /** Whether this holds more than is free, while the server has no room for that. */
    private boolean isOverBudget() {
        return cursor.remaining() > FREE_BYTES && budget().isSpent();
    }

    /** Counts the start of a head, and says whether it may wait for its rest. One of a usual size may overdraw the budget, by half or 1 MiB. */
    public synchronized boolean keepPartOfHead() {
        charge(FREE_HEAD_BYTES);
        ByteBudget budget = budget();
        boolean overdrawn = budget.used() > budget.capacity() + Math.max(budget.capacity() / 2, 1 << 20);
        return !isOverBudget() && !(overdrawn && cursor.array().length > FREE_HEAD_BYTES);
    }

    /** Returns its share of the budget. The last reader calls it, after the close. */
    public synchronized void settle() {
        budget().give(charged);
        charged = -1;
    }

    private void charge() {
        charge(FREE_BYTES);
    }

    private void charge(int free) {
        int beyond = cursor.array().length + (pending == null ? 0 : pending.array().length) - free;
        if (beyond > charged && charged >= 0) {
            budget().charge(beyond - charged);
            charged = beyond;
        }
    }

    private ByteBudget budget() {
        return connection.settings().transit();
    }

    /** How much the loop may read. Zero means that the reader is too far behind, and reads are paused for it. */
    int room() {
        boolean lean = budget().isSpent();
        if (pauseIfHolding(lean ? LEAN_READ_BYTES : FULL_BYTES)) {
            return 0;
        }
        if (lean) {
            ByteBuilder seen = pending;
            return Math.max(1, LEAN_READ_BYTES - (seen == null ? 0 : seen.length()));
        }
        // A reader that waits takes the bytes at once, so a large read holds no memory for long.
        return waiter == null ? 2 * FULL_BYTES : Loop.READ_BYTES;
    }

    private boolean pauseIfHolding(int full) {
        // Only the loop adds, so a look without the lock cannot miss a full inbox.
        ByteBuilder seen = pending;
        if (seen == null || seen.length() < full) {
            return false;
        }
        synchronized (this) {
            paused = pending != null;
            if (paused) {
                connection.ignore(SelectionKey.OP_READ);
            }
            return paused;
        }
    }

    /** Takes the first {@code count} bytes of a buffer. Returns true if that makes the caller the reader. */
    synchronized boolean offer(ByteBuffer source, int count) {
        if (!hasReader) {
            byte[] bytes = new byte[count];
            source.get(0, bytes);
            cursor.add(bytes, count);
            charge();
            setReader(true);
            return true;
        }
        if (cursorLent) {
            cursorLent = false;
            cursor.overwrite(source, count);
            charge();
            LockSupport.unpark(waiter);
            return false;
        }
        if (pending == null) {
            pending = new ByteBuilder(spare != null && spare.length >= count ? spare : new byte[count]);
            spare = null;
        }
        int at = pending.extend(count);
        source.get(0, pending.array(), at, count);
        charge();
        LockSupport.unpark(waiter);
        return false;
    }

    /** Returns true if the end of the input makes the caller the reader. */
    synchronized boolean end() {
        if (hasReader && !ended) {
            connection.loop().countWorkers(-1); // The last reader never releases.
        }
        ended = true;
        LockSupport.unpark(waiter);
        return claim();
    }

    void sweep(long now) {
        Thread thread = waiter;
        if (thread != null && now >= waitDeadline) {
            LockSupport.unpark(thread);
        }
    }

    @Override
    public void wake() {
        LockSupport.unpark(waiter);
    }
}
