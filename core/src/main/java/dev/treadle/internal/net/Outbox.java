package dev.treadle.internal.net;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.FileRegion;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The output of a connection. The producer's own thread writes, and parks only when the socket is full; the loop writes
 * only what was left to it. One producer at a time may wait, any number may {@link #push}, and a failed write closes the
 * connection.
 *
 * <p>The monitor guards the buffer and the timers. It is held across a system call, but never across a wait.
 */
public final class Outbox {
    /** Output is held for a later flush only up to this size. */
    private static final int MAX_HELD_BYTES = 64 * 1024;

    /** The JDK copies all that it is given into a direct buffer on every attempt, and keeps that buffer. */
    private static final int MAX_WRITE_BYTES = 256 * 1024;

    /** A producer whose peer keeps up never parks, and would keep its carrier. It lets go after this much. */
    public static final int BYTES_PER_TURN = 4 * 1024 * 1024;

    public static final String WAITING_FOR = "the peer to read";
    private static final String CLOSED = "the connection is closed";

    private final Connection connection;

    private @Nullable ByteBuilder buffer;

    // Read without the lock by the loop and the sweep, to which a stale value means only another look later.
    private long stallDeadline = Clock.NEVER;
    private int messagesHeld;

    // Owned by the loop.
    private int messagesSeen;

    private boolean flushScheduled;

    /** What it holds of the budget, while the socket is full. */
    private int charged;

    private volatile @Nullable Thread waiter;

    Outbox(Connection connection) {
        this.connection = connection;
    }

    /** The buffer to encode into, for a caller that holds this outbox's monitor. It is let go once it is written. */
    public ByteBuilder buffer(int expectedBytes) {
        if (buffer == null) {
            buffer = new ByteBuilder(expectedBytes);
        }
        return buffer;
    }

    /** Writes the buffer, waiting while the socket is full. A cancellation ends that wait, and the connection. */
    public void flush(@Nullable Cancellation cancellation) throws IOException {
        while (true) {
            synchronized (this) {
                if (drain()) {
                    return;
                }
                waiter = Thread.currentThread();
            }
            await(cancellation);
        }
    }

    /**
     * Leaves the buffer to the loop, which writes it after a scheduler turn that adds no message. So replies that are
     * ready together share a system call, and none waits for a handler that parks. The caller holds the monitor.
     *
     * @return false if too much is held, and the caller must {@link #flush}
     */
    public boolean flushSoon() {
        if (buffer == null || buffer.length() >= MAX_HELD_BYTES || connection.isClosed()) {
            return false;
        }
        messagesHeld++;
        if (!flushScheduled) {
            flushScheduled = true;
            Loop loop = connection.loop();
            loop.execute(() -> loop.hold(this));
        }
        return true;
    }

    /** How much a producer that does not wait for the socket may add now. The caller holds the monitor. */
    public int room() {
        int held = connection.unsentBytes() + (buffer == null ? 0 : buffer.length());
        if (connection.settings().transit().isSpent()) {
            return Inbox.FREE_BYTES / 2 - held;
        }
        return held >= MAX_HELD_BYTES ? 0 : MAX_WRITE_BYTES - held;
    }

    /** Whether the socket has taken everything. The caller holds the monitor. */
    public boolean isEmpty() {
        return buffer == null && connection.unsentBytes() == 0;
    }

    /** Writes what the socket takes now, and leaves the rest to the loop. The caller holds the monitor. */
    public void push() throws IOException {
        drain();
    }

    /** {@link #push()}, with more behind the buffer. Only what the socket does not take is copied. */
    public void push(ByteBuffer[] more) throws IOException {
        ByteBuffer[] parts = new ByteBuffer[more.length + 1];
        parts[0] = held();
        System.arraycopy(more, 0, parts, 1, more.length);
        if (!writeOnce(parts)) {
            int left = 0;
            for (ByteBuffer part : more) {
                left += part.remaining();
            }
            for (ByteBuffer part : more) {
                buffer(left).append(part.array(), part.arrayOffset() + part.position(), part.remaining());
            }
            charge(true);
        }
    }

    /** Leaves the buffer to the loop's next turn, by when the threads that are ready now have added theirs. */
    public void pushNextTurn() {
        if (!flushScheduled && buffer != null) {
            flushScheduled = true;
            connection.loop().execute(this::flushScheduled);
        }
    }

    /** Writes the buffer, then a range and a suffix, waiting as {@link #flush} does. The range is not buffered. */
    public void write(byte[] bytes, int offset, int length, byte[] suffix, @Nullable Cancellation cancellation)
            throws IOException {
        ByteBuffer data = ByteBuffer.wrap(bytes, offset, length);
        ByteBuffer tail = ByteBuffer.wrap(suffix);
        int end = offset + length;
        for (int turnStart = offset; data.position() < end || tail.hasRemaining(); ) {
            if (data.position() - turnStart >= BYTES_PER_TURN) {
                Engine.shareCarrier();
                turnStart = data.position();
            }
            data.limit(data.position() + Math.min(end - data.position(), MAX_WRITE_BYTES));
            synchronized (this) {
                if (data.limit() == end ? writeOnce(held(), data, tail) : writeOnce(held(), data)) {
                    continue;
                }
                waiter = Thread.currentThread();
            }
            await(cancellation);
            turnStart = data.position();
        }
        flush(cancellation); // TLS may have consumed what the socket has yet to take.
    }

    /**
     * Writes the buffer, then has the kernel copy more of a file, starting {@code done} bytes into the region. Returns
     * how much that was, which may be nothing.
     */
    public long transfer(FileRegion file, long done, @Nullable Cancellation cancellation) throws IOException {
        flush(cancellation);
        long wanted = Math.min(file.length() - done, BYTES_PER_TURN);
        long count;
        try {
            // Not under the monitor: this can wait for the disk.
            count = file.transfer(done, wanted, Objects.requireNonNull(connection.fileTarget()));
        } catch (IOException e) {
            throw fail(e);
        }
        if (count < 0) {
            throw file.shrunk();
        }
        synchronized (this) {
            if (!account(count, count == wanted)) {
                waiter = Thread.currentThread();
            }
        }
        if (count < wanted) {
            await(cancellation);
        } else if (count == BYTES_PER_TURN) {
            Engine.shareCarrier();
        }
        return count;
    }

    /** Parks once. The caller has set {@link #waiter}, and tries its write again afterwards. */
    private void await(@Nullable Cancellation cancellation) throws IOException {
        Reason reason = cancellation == null ? null : cancellation.reason().orElse(null);
        if (reason != null && (reason != Reason.DISCONNECT || connection.isOutbound())) {
            throw fail(new IOException("cancelled while the peer was not reading", new CancelledException(reason)));
        }
        if (connection.isClosed()) {
            throw fail(new SocketException(CLOSED));
        }
        if (cancellation == null || reason != null) {
            // A peer that had really gone would have reset the connection. This one has half-closed, and may read on.
            LockSupport.park(WAITING_FOR);
        } else {
            cancellation.park(WAITING_FOR, Clock.NEVER);
        }
        waiter = null;
        if (Thread.currentThread().isInterrupted()) {
            throw fail(new InterruptedIOException("interrupted while the peer was not reading"));
        }
    }

    private ByteBuffer held() {
        return buffer == null ? ByteBuffer.allocate(0) : ByteBuffer.wrap(buffer.array(), 0, buffer.length());
    }

    private boolean drain() throws IOException {
        return isEmpty() || writeOnce(held());
    }

    /** One system call for the buffer and what follows it. Returns whether the socket took everything. */
    private boolean writeOnce(ByteBuffer... parts) throws IOException {
        long count;
        try {
            count = connection.write(parts);
        } catch (IOException e) {
            if (connection.isOutbound() && !connection.isClosed()) {
                throw e; // A server that refuses an upload has sent its reason, so the next read does the closing.
            }
            throw fail(connection.isClosed() ? new SocketException(CLOSED) : e);
        }
        if (!parts[0].hasRemaining()) {
            buffer = null;
        } else if (buffer != null) {
            buffer.discard(parts[0].position());
        }
        boolean whole = connection.unsentBytes() == 0;
        for (ByteBuffer part : parts) {
            whole &= !part.hasRemaining();
        }
        if (!whole || charged > 0) {
            charge(!whole);
        }
        connection.protocol().drained();
        return account(count, whole);
    }

    private void charge(boolean holding) {
        int size = connection.unsentBytes() + (buffer == null ? 0 : buffer.array().length);
        int beyond = holding && !connection.isClosed() ? Math.max(0, size - Inbox.FREE_BYTES) : 0;
        ByteBudget budget = connection.settings().transit();
        budget.charge(beyond);
        budget.give(charged);
        charged = beyond;
    }

    /** Keeps the stall timer, and asks the loop to watch a socket that is full. Returns {@code whole}. */
    private boolean account(long written, boolean whole) throws IOException {
        if (whole) {
            stallDeadline = Clock.NEVER;
            return true;
        }
        long now = Clock.exact();
        long timeout = connection.settings().writeTimeout();
        if (written > 0 || stallDeadline == Clock.NEVER) {
            stallDeadline = Clock.plus(now, timeout);
        } else if (now >= stallDeadline) {
            String message = "the peer read nothing for " + Clock.describe(timeout) + " (writeTimeout)";
            connection.logClose("write", message);
            SocketTimeoutException stalled = new SocketTimeoutException(message);
            connection.abort(stalled);
            throw fail(stalled);
        }
        connection.watch(SelectionKey.OP_WRITE);
        return false;
    }

    private IOException fail(IOException cause) {
        waiter = null;
        connection.abort();
        return cause;
    }

    /** Called on the loop after each turn. Returns true once it has flushed. */
    boolean flushIfSettled() {
        int messages = messagesHeld;
        if (messages != messagesSeen) {
            messagesSeen = messages;
            return false;
        }
        flushScheduled();
        return true;
    }

    private synchronized void flushScheduled() {
        flushScheduled = false;
        if (waiter == null) {
            writable();
        }
    }

    /** The socket may have room: wakes the producer, or writes what it left behind. */
    synchronized void writable() {
        Thread thread = waiter;
        if (thread != null) {
            LockSupport.unpark(thread);
            return;
        }
        try {
            drain();
        } catch (IOException _) {
            // That closed the connection, which tells its protocol.
        }
    }

    /** One more attempt decides, since Linux calls a socket writable only when a third of its buffer is free. */
    void sweep(long now) {
        if (now >= stallDeadline) {
            writable();
        }
    }

    /** Whether the producer is parked on a full socket. */
    public boolean isWaiting() {
        return waiter != null;
    }

    synchronized void closed() {
        if (charged > 0) {
            charge(false);
        }
        LockSupport.unpark(waiter);
    }
}
