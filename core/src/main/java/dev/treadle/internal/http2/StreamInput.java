package dev.treadle.internal.http2;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.net.ByteBudget;
import dev.treadle.internal.net.Inbox;
import dev.treadle.internal.net.Intake;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The content that has arrived on a stream and is not consumed. The peer gets its window back only as that is read, and
 * a larger window only while the reader keeps up. The monitor guards every field, and is never held while sending.
 */
final class StreamInput implements Intake {
    /** Enough for 40 MB a second across 100 ms. */
    private static final int MAX_WINDOW = 4 * 1024 * 1024;

    /** Frames that queue up are gathered into arrays of at least this size, so tiny ones cost no more than their bytes. */
    private static final int MIN_CHUNK_BYTES = 1024;

    /** Consumed chunks are kept, up to what one read can bring, so that an upload stays in the processor's cache. */
    private static final int MAX_SPARES = 17;

    private static final int CHUNK_BYTES = Frames.MAX_PAYLOAD_BYTES;
    private static final long SPARE_PATIENCE_NANOS = 200_000_000;

    private final Stream stream;
    private final Sender sender;
    private final ByteBudget budget;
    private final int firstWindow;
    private final ArrayDeque<ByteBuffer> chunks = new ArrayDeque<>(2);

    private final ArrayDeque<ByteBuffer> spares = new ArrayDeque<>(0);

    /** What Content-Length has yet to bring, or negative if there is none. Owned by the connection's reader. */
    long expected;

    private int buffered;
    private int charged;
    private int windowSize;
    private int windowLeft;
    private @Nullable HeaderBlock trailers;
    private boolean cutShort;
    private boolean overBudget;
    private boolean dropping;

    /** Whether the reader has taken all that there was, since the window was last renewed. */
    private boolean keptUp;

    private volatile @Nullable Thread reader;

    StreamInput(Stream stream, Sender sender, ByteBudget budget, int firstWindow, long declaredLength) {
        this.firstWindow = firstWindow;
        this.windowSize = firstWindow;
        this.windowLeft = firstWindow;
        this.stream = stream;
        this.sender = sender;
        this.budget = budget;
        this.expected = declaredLength;
    }

    /** Takes a frame's content. Returns false if it is more than the window allows. */
    boolean offer(byte[] bytes, int offset, int length, int counted) {
        int increment;
        synchronized (this) {
            if (counted > windowLeft) {
                return false;
            }
            windowLeft -= counted;
            // The first window is given with no reserve behind it, so only refusing a body that nobody reads keeps the
            // budget.
            if (!dropping
                    && reserve() == 0
                    && buffered + length > Inbox.FREE_BYTES
                    && reader == null
                    && budget.isSpent()) {
                overBudget = true;
                drop();
            }
            if (!dropping && length > 0) {
                store(bytes, offset, length);
            }
            increment = counted > length ? renewWindow(false) : 0;
        }
        grant(increment);
        wake();
        return true;
    }

    private void store(byte[] bytes, int offset, int length) {
        ByteBuffer last = chunks.peekLast();
        int fits = last == null ? 0 : Math.min(length, last.capacity() - last.limit());
        if (last != null && fits > 0) {
            append(last, bytes, offset, fits);
        }
        int rest = length - fits;
        if (rest > 0) {
            ByteBuffer chunk = spares.pollLast();
            if (chunk == null) {
                chunk = ByteBuffer.allocate(
                        length > CHUNK_BYTES / 2 ? CHUNK_BYTES : Math.max(rest, last == null ? 0 : MIN_CHUNK_BYTES));
            }
            append(chunk.limit(0), bytes, offset + fits, rest);
            chunks.add(chunk);
        }
        setBuffered(buffered + length);
    }

    private static void append(ByteBuffer chunk, byte[] bytes, int offset, int length) {
        int at = chunk.limit();
        chunk.limit(at + length).put(at, bytes, offset, length);
    }

    /** A window that has grown is charged whole, so that what the peer was invited to send always has room. */
    private int reserve() {
        return windowSize > firstWindow && trailers == null && !dropping ? windowSize : 0;
    }

    private void setBuffered(int count) {
        buffered = count;
        int change = Math.max(reserve(), count + spares.size() * CHUNK_BYTES - Inbox.FREE_BYTES) - charged;
        charged += change;
        if (change > 0) {
            budget.charge(change);
        } else {
            budget.give(-change);
        }
    }

    void end(HeaderBlock fields) {
        synchronized (this) {
            trailers = fields;
            setBuffered(buffered);
        }
        wake();
    }

    /** Nothing more will come. Content that was whole stays readable. */
    void cutShort() {
        synchronized (this) {
            if (trailers == null) {
                cutShort = true;
                drop();
            }
        }
        wake();
    }

    /** Frees what is held, and keeps nothing that comes later. */
    synchronized void drop() {
        dropping = true;
        chunks.clear();
        spares.clear();
        setBuffered(0);
    }

    @Override
    public int take(byte[] into, int offset, int count) throws IOException {
        int taken = 0;
        int increment;
        synchronized (this) {
            if (overBudget) {
                throw new LimitExceededException(
                        "maxBufferedBytes",
                        "is reached: a body was not being read, and bytes in transit hold all of their "
                                + budget.capacity(),
                        Duration.ofSeconds(1));
            }
            if (cutShort || dropping) {
                throw new EOFException("the stream was reset");
            }
            if (buffered == 0) {
                return trailers == null ? 0 : -1;
            }
            for (ByteBuffer chunk; taken < count && (chunk = chunks.peek()) != null; ) {
                int part = Math.min(count - taken, chunk.remaining());
                chunk.get(into, offset + taken, part);
                taken += part;
                if (!chunk.hasRemaining()) {
                    chunks.remove();
                    if (chunk.capacity() == CHUNK_BYTES && spares.size() < MAX_SPARES && !budget.isSpent()) {
                        spares.add(chunk);
                    }
                }
            }
            setBuffered(buffered - taken);
            keptUp |= buffered == 0;
            increment = renewWindow(keptUp);
        }
        grant(increment);
        return taken;
    }

    /** Returns what to add to the peer's window: nothing until half of it has been consumed. */
    private int renewWindow(boolean mayGrow) {
        if (trailers != null || dropping || windowSize - windowLeft - buffered < windowSize / 2) {
            return 0;
        }
        if (budget.isSpent()) {
            windowSize = Math.max(firstWindow, windowLeft + buffered);
        } else if (mayGrow) {
            // Reserves stay within half of the budget, and one takes no more than half of what is left of that.
            long affordable = windowSize + Math.max(0, budget.capacity() / 2 - budget.used()) / 2;
            windowSize = (int) Math.min(affordable, Math.min(MAX_WINDOW, 4 * windowSize));
        }
        setBuffered(buffered);
        keptUp = false;
        int increment = windowSize - windowLeft - buffered;
        windowLeft += increment;
        return increment;
    }

    private void grant(int increment) {
        if (increment > 0) {
            sender.grant(stream, increment);
        }
    }

    /** Lets the peer send this much, whatever is consumed. Returns false if no more content is wanted or to come. */
    boolean widenTo(long size) {
        int increment;
        synchronized (this) {
            if (trailers != null || dropping) {
                return false;
            }
            increment = Math.clamp(size - windowLeft, 0, Integer.MAX_VALUE / 2);
            windowLeft += increment;
        }
        grant(increment);
        return true;
    }

    /** Whether nothing more will come. */
    synchronized boolean isOver() {
        return trailers != null || cutShort;
    }

    /** Waits until nothing more will come, or until a deadline. */
    void awaitEnd(long deadline) {
        reader = Thread.currentThread();
        while (!isOver() && Clock.exact() < deadline && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(Inbox.WAITING_FOR, deadline - Clock.exact());
        }
        reader = null;
    }

    @Override
    public synchronized int available() {
        return buffered;
    }

    @Override
    public synchronized @Nullable HeaderBlock trailers() {
        return buffered == 0 && !dropping ? trailers : null;
    }

    @Override
    public void await(String waitingFor, long deadline, Cancellation signal, BooleanSupplier givenUp) {
        reader = Thread.currentThread();
        if (!hasNews() && !givenUp.getAsBoolean()) {
            // Never shorter than a tick, since the caller may be judging the deadline by the coarse clock.
            long left = Math.max(deadline - Clock.exact(), Clock.TICK_NANOS / 10);
            if (hasSpares()) {
                signal.park(waitingFor, Math.min(left, SPARE_PATIENCE_NANOS));
                dropSparesIfIdle();
            } else {
                signal.park(waitingFor, deadline == Clock.NEVER ? Clock.NEVER : left);
            }
        }
        reader = null;
    }

    private synchronized boolean hasSpares() {
        return !spares.isEmpty();
    }

    private synchronized void dropSparesIfIdle() {
        if (buffered == 0) {
            spares.clear();
            setBuffered(0);
        }
    }

    private synchronized boolean hasNews() {
        return buffered > 0 || trailers != null || dropping;
    }

    @Override
    public void wake() {
        LockSupport.unpark(reader);
    }
}
