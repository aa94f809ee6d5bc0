package dev.treadle.internal.http2;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.codec.http2.Http2Exception;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Outbox;
import dev.treadle.internal.net.Pace;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Collection;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * The sending half of a connection: its windows, and whose turn it is. The outbox's monitor guards it all.
 *
 * <p>Each stream's own thread encodes its frames, and only whole frames, so that a thread that fails or is interrupted
 * leaves the connection sound. None waits for the socket: when the outbox has no room or the connection no window, the
 * streams stand in line, and each then sends one frame in its turn.
 */
final class Sender {
    /** Frames that the peer provokes need no turn. One that lets this much pile up is asking without reading. */
    private static final int MAX_UNREAD_BYTES = 1024 * 1024;

    /** A stream that may not wait can send this much out of turn: enough for a refusal, or a polite end. */
    private static final int MAX_URGENT_BYTES = 4096;

    private static final int FIRST_BUFFER_BYTES = 256;

    /** Writes of one stream, or of a client, that are closer together than this share a system call. */
    private static final long BURST_NANOS = 20_000;

    private final Connection connection;
    private final Outbox outbox;
    private final long writeTimeout;
    private final Runnable onStreamClosed;
    private final MessageWriter writer;
    private final Line line = new Line();

    /** The highest stream that this side has reset. The peer may have frames on their way for any up to it. */
    private int highestReset;

    private long window = Frames.DEFAULT_WINDOW;
    private long initialWindow = Frames.DEFAULT_WINDOW;
    private int open;

    /** The open streams that have more to send. While there are others, a flush waits for them for one turn. */
    private int sending;

    private long pushedAt;
    private boolean closed;

    /** Counts the turns that sent something of a stream. The reader may see it late. */
    int progress;

    /** Whether the reader is in the middle of a batch, which may bring more streams. It flushes at the end. */
    volatile boolean reading;

    /** {@code onStreamClosed} is called under the monitor. */
    Sender(Connection connection, long writeTimeout, Runnable onStreamClosed) {
        this.onStreamClosed = onStreamClosed;
        this.connection = connection;
        this.outbox = connection.outbox();
        this.writer = new MessageWriter(connection);
        this.writeTimeout = writeTimeout;
    }

    /** The caller holds the monitor. */
    void open(Stream stream) {
        stream.sendWindow = initialWindow;
        open++;
        sending++;
    }

    /** The caller holds the monitor. */
    int openStreams() {
        return open;
    }

    /** Sends a message, waiting for window and room. A failure resets the stream and no other. */
    void send(Stream stream, Message message, Cancellation signal) throws IOException {
        Pace pace = null;
        long deadline = 0;
        int progressSeen = 0;
        try {
            while (true) {
                int before = message.at;
                boolean sent;
                synchronized (outbox) {
                    sent = takeTurn(stream, message, outbox.room())
                            || (signal.isCancelled() && sendAtOnce(stream, message));
                    if (sent && message.left() == 0) {
                        return;
                    }
                    // While the line moves, a stream in it is not stalled. A full outbox has a timer of its own.
                    if (sent || (line.contains(stream) && (progress != progressSeen || outbox.room() <= 0))) {
                        deadline = 0;
                    }
                    progressSeen = progress;
                }
                if (sent) {
                    pace = pace == null ? new Pace() : pace;
                    pace.wrote(message.at - before);
                } else {
                    deadline = deadline == 0 ? Clock.plus(Clock.exact(), writeTimeout) : deadline;
                    await(signal, deadline);
                }
            }
        } catch (Throwable e) {
            giveUp(stream, e);
            throw e;
        }
    }

    /**
     * A client's stream outlives a broken socket until the reader has come to its end, with the reply or the cause. A
     * reset here would hide both from a caller who is waiting for them.
     */
    private void giveUp(Stream stream, Throwable cause) {
        if (connection.isOutbound() && cause instanceof IOException && !(cause instanceof InterruptedIOException)) {
            synchronized (outbox) {
                leaveLine(stream);
            }
        } else {
            reset(stream, ErrorCode.CANCEL);
        }
    }

    /**
     * Sends a new stream's head, and what content can go with it. The caller holds the monitor and has seen room. Another
     * connection may have spent the budget since, but a head that waited would be overtaken by a later stream's.
     */
    void sendFirst(Stream stream, Message message) throws IOException {
        takeTurn(stream, message, Math.max(1, outbox.room()));
    }

    /** Sends what can go now, or makes the stream wait. Returns whether anything went. The caller holds the monitor. */
    private boolean takeTurn(Stream stream, Message message, int room) throws IOException {
        checkOpen(stream);
        int left = message.left();
        long allowed = Math.min(Math.min(window, stream.sendWindow), line.size() > 1 ? Frames.MAX_PAYLOAD_BYTES : room);
        int count = line.hasTurn(stream) ? Math.clamp(allowed, 0, left) : 0;
        boolean windowless = message.head != null || left == 0;
        if (room <= 0 || (count == 0 && !windowless)) {
            stream.writer = Thread.currentThread();
            if (windowless || stream.sendWindow > 0) {
                line.join(stream, !windowless);
            } else {
                leaveLine(stream);
            }
            return false;
        }
        encode(stream, message, count);
        if (outbox.room() > 0 && expectsMore(stream)) {
            outbox.pushNextTurn();
        } else {
            outbox.push();
            pushedAt = System.nanoTime();
        }
        if (!stream.sentAll) {
            stream.wroteAt = System.nanoTime();
        }
        leaveLine(stream);
        return true;
    }

    /** Whether other frames are likely before the loop's next turn. A client's come from the callers that it wakes. */
    private boolean expectsMore(Stream stream) {
        return reading
                || sending > (stream.sentAll ? 0 : 1)
                || (connection.isOutbound()
                        && open > 1
                        && (connection.isLoopAwake() || System.nanoTime() - pushedAt < BURST_NANOS))
                || (!stream.sentAll && System.nanoTime() - stream.wroteAt < BURST_NANOS);
    }

    private void streamClosed() {
        open--;
        onStreamClosed.run();
    }

    /**
     * Sends all of a short message past the line, or none of it, and returns which. Otherwise a neighbour's download
     * would turn the reply of a stream that may not wait into a reset. It does not depend on the loop, which handlers
     * may be keeping from every carrier.
     */
    boolean sendAtOnce(Stream stream, Message message) throws IOException {
        synchronized (outbox) {
            checkOpen(stream);
            int left = message.left();
            if (left > Math.clamp(Math.min(window, stream.sendWindow), 0, MAX_URGENT_BYTES)
                    || (outbox.room() <= 0 && outbox.buffer(0).length() > MAX_UNREAD_BYTES / 2)) {
                return false;
            }
            encode(stream, message, left);
            outbox.push();
            leaveLine(stream);
            return true;
        }
    }

    private void checkOpen(Stream stream) throws SocketException {
        if (stream.reset != null || closed) {
            throw new SocketException(closed ? "the connection is closed" : "the stream was reset: " + stream.reset);
        }
    }

    private void encode(Stream stream, Message message, int count) throws IOException {
        progress++;
        if (stream.writer != null) {
            stream.writer = null;
        }
        window -= count;
        stream.sendWindow -= count;
        if (writer.write(stream.id, message, count, FIRST_BUFFER_BYTES * Math.min(sending, 16))) {
            stream.sentAll = true;
            sending--;
            if (stream.receivedAll) {
                streamClosed();
            }
        }
    }

    private void await(Cancellation signal, long deadline) throws IOException {
        Reason reason = signal.reason().orElse(null);
        if (reason != null) {
            throw new IOException("cancelled while the peer was not reading", new CancelledException(reason));
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("interrupted while the peer was not reading");
        }
        long left = deadline - Clock.exact();
        if (left <= 0) {
            throw new SocketTimeoutException(
                    "the peer read nothing of a stream for " + Clock.describe(writeTimeout) + " (writeTimeout)");
        }
        signal.park(Outbox.WAITING_FOR, left);
    }

    private void leaveLine(Stream stream) {
        if (line.size() > 0) {
            line.leave(stream);
            wakeNext();
        }
    }

    /** The caller holds the monitor. */
    void wakeNext() {
        if (line.size() > 0 && outbox.room() > 0) {
            line.wakeFirst(window > 0);
        }
    }

    /**
     * Notes that the peer has ended its side of a stream, and returns whether that is now closed. If the content is not
     * whole and this side is still sending, the stream stays open for the caller to reset.
     */
    boolean receivedAll(Stream stream, boolean whole) {
        synchronized (outbox) {
            if (stream.sentAll && !stream.isClosed()) {
                streamClosed();
            }
            stream.receivedAll = whole || stream.sentAll;
            return stream.isClosed();
        }
    }

    /** Resets a stream, unless it is closed. Returns whether it did. */
    boolean reset(Stream stream, ErrorCode code) {
        synchronized (outbox) {
            if (!markReset(stream, code)) {
                return false;
            }
            reset(stream.id, code);
        }
        cutInput(stream);
        return true;
    }

    /** Resets a stream that has no state. */
    void reset(int id, ErrorCode code) {
        synchronized (outbox) {
            highestReset = Math.max(highestReset, id);
            control(out -> Frames.reset(out, id, code));
        }
    }

    /** Closes a stream that the peer has reset, or whose connection is lost. Returns whether it was open. */
    boolean abandon(Stream stream, ErrorCode code) {
        synchronized (outbox) {
            if (!markReset(stream, code)) {
                return false;
            }
        }
        cutInput(stream);
        return true;
    }

    private boolean markReset(Stream stream, ErrorCode code) {
        if (stream.isClosed()) {
            return false;
        }
        stream.reset = code;
        streamClosed();
        sending -= stream.sentAll ? 0 : 1;
        LockSupport.unpark(stream.writer);
        leaveLine(stream);
        return true;
    }

    private static void cutInput(Stream stream) {
        if (stream.input != null) {
            stream.input.cutShort();
        }
    }

    boolean mayHaveReset(int id) {
        synchronized (outbox) {
            return id <= highestReset;
        }
    }

    /** Gives the peer more window on a stream. */
    void grant(Stream stream, int increment) {
        if (stream.reset == null) {
            control(out -> Frames.windowUpdate(out, stream.id, increment));
        }
    }

    /** Sends frames that flow control does not hold back. It never waits; a failure closes the connection. */
    void control(Consumer<ByteBuilder> frames) {
        synchronized (outbox) {
            if (closed) {
                return;
            }
            ByteBuilder out = outbox.buffer(FIRST_BUFFER_BYTES);
            frames.accept(out);
            if (out.length() > MAX_UNREAD_BYTES) {
                connection.abort();
            } else if (!reading) {
                push();
            }
        }
    }

    /** Ends the reader's batch, and sends what that provoked. */
    void endReading() {
        synchronized (outbox) {
            reading = false;
            if (sending == 0) {
                push();
            } else {
                outbox.pushNextTurn();
            }
        }
    }

    private void push() {
        try {
            outbox.push();
        } catch (IOException _) {
            // That closed the connection, which tells its reader.
        }
    }

    /** Makes the frames that are written so far the last. */
    void close() {
        synchronized (outbox) {
            closed = true;
        }
    }

    /** The caller holds the monitor. */
    void limitTable(long capacity) {
        writer.limitTable(capacity);
    }

    /** Adds to the connection's window. */
    void addWindow(int increment) throws Http2Exception {
        synchronized (outbox) {
            window += increment;
            if (window > Integer.MAX_VALUE) {
                throw new Http2Exception(ErrorCode.FLOW_CONTROL_ERROR, "the connection's window exceeds 2^31-1");
            }
            wakeNext();
        }
    }

    /** Returns false if the stream's window overflows. */
    boolean addWindow(Stream stream, long increment) {
        synchronized (outbox) {
            boolean wasShut = stream.sendWindow <= 0;
            stream.sendWindow += increment;
            if (wasShut && stream.sendWindow > 0) {
                LockSupport.unpark(stream.writer); // With window of its own it would be in line, and woken from there.
            }
            return stream.sendWindow <= Integer.MAX_VALUE || stream.isClosed();
        }
    }

    /** RFC 9113 §6.9.2. */
    void setInitialWindow(long size, Collection<? extends Stream> streams) throws Http2Exception {
        synchronized (outbox) {
            long change = size - initialWindow;
            initialWindow = size;
            for (Stream stream : streams) {
                if (!addWindow(stream, change)) {
                    throw new Http2Exception(ErrorCode.FLOW_CONTROL_ERROR, "a stream's window exceeds 2^31-1");
                }
            }
        }
    }
}
