package dev.treadle.internal.http2;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.codec.http2.HpackEncoder;
import dev.treadle.internal.codec.http2.Http2Exception;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Outbox;
import dev.treadle.internal.net.Pace;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a connection: windows, the header table, and whose turn it is. The outbox's monitor guards it all.
 *
 * <p>Each stream's own thread encodes its frames, and only whole frames, so that a thread that fails or is interrupted
 * leaves the connection sound. None waits for the socket: when the outbox has no room or the connection no window, the
 * streams stand in line, and each then sends one frame in its turn.
 */
final class Sender {
    /** Content up to this size is copied into the outbox. Past it, a gathering write is cheaper than the copy. */
    private static final int MAX_COPIED_BYTES = Frames.MAX_PAYLOAD_BYTES;

    /** Frames that the peer provokes need no turn. One that lets this much pile up is asking without reading. */
    private static final int MAX_UNREAD_BYTES = 1024 * 1024;

    private static final int RESETS_REMEMBERED = 256;
    private static final int FIRST_BUFFER_BYTES = 256;

    /** Writes a field block. */
    interface Head {
        void encode(HpackEncoder encoder, ByteBuilder out);
    }

    /** What one call sends. It is used up as it goes. */
    static final class Message {
        @Nullable
        Head head;

        byte[] bytes;
        int at;
        int end;

        /** Not null if the stream ends, and empty if it ends with no trailers. */
        @Nullable
        HeaderBlock trailers;

        Message(@Nullable Head head, byte[] bytes, int offset, int count, @Nullable HeaderBlock trailers) {
            this.head = head;
            this.bytes = bytes;
            this.at = offset;
            this.end = offset + count;
            this.trailers = trailers;
        }

        boolean endsWithContent() {
            return trailers != null && trailers.size() == 0;
        }
    }

    private final Connection connection;
    private final Outbox outbox;
    private final long writeTimeout;
    private final HpackEncoder encoder = new HpackEncoder();
    private final SequencedSet<Stream> line = new LinkedHashSet<>();

    /** Streams that this side reset, for which the peer may have frames on their way. */
    private final SequencedSet<Integer> recentResets = new LinkedHashSet<>();

    private long window = Frames.DEFAULT_WINDOW;
    private long initialWindow = Frames.DEFAULT_WINDOW;
    private int open;

    /** The open streams that have more to send. While there are others, a flush waits for them for one turn. */
    private int sending;

    private boolean closed;

    /** Counts the turns that sent something of a stream. The reader may see it late. */
    int progress;

    /** Whether the reader is in the middle of a batch, which may bring more streams. It flushes at the end. */
    volatile boolean reading;

    Sender(Connection connection, long writeTimeout) {
        this.connection = connection;
        this.outbox = connection.outbox();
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

    /**
     * Sends a message, waiting for window and room. A failure resets the stream and no other.
     */
    void send(Stream stream, Message message, Cancellation signal) throws IOException {
        Pace pace = null;
        long deadline = 0;
        int progressSeen = 0;
        try {
            while (true) {
                int before = message.at;
                boolean sent;
                synchronized (outbox) {
                    sent = takeTurn(stream, message);
                    if (sent && message.at == message.end) {
                        return;
                    }
                    // While the line moves, a stream that stands in it is not stalled.
                    if (sent || (progress != progressSeen && line.contains(stream))) {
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
            reset(stream, ErrorCode.CANCEL);
            throw e;
        }
    }

    /** Sends what can go now, or makes the stream wait. Returns whether anything went. */
    private boolean takeTurn(Stream stream, Message message) throws IOException {
        if (stream.reset != null || closed) {
            throw new SocketException(closed ? "the connection is closed" : "the stream was reset: " + stream.reset);
        }
        int room = outbox.room();
        int left = message.end - message.at;
        boolean hasTurn = line.isEmpty() || line.getFirst().equals(stream);
        long allowed = Math.min(Math.min(window, stream.sendWindow), line.size() > 1 ? Frames.MAX_PAYLOAD_BYTES : room);
        int count = hasTurn ? Math.clamp(allowed, 0, left) : 0;
        boolean windowless = message.head != null || left == 0;
        if (room <= 0 || (count == 0 && !windowless)) {
            stream.writer = Thread.currentThread();
            stream.needsWindow = !windowless;
            if (windowless || stream.sendWindow > 0) {
                line.add(stream);
            } else {
                leaveLine(stream);
            }
            return false;
        }
        encode(stream, message, count);
        progress++;
        if (stream.writer != null) {
            stream.writer = null;
        }
        if (outbox.room() > 0 && (reading || sending > (stream.sentAll ? 0 : 1))) {
            outbox.pushNextTurn();
        } else {
            outbox.push();
        }
        leaveLine(stream);
        return true;
    }

    private void encode(Stream stream, Message message, int count) throws IOException {
        boolean last = message.at + count == message.end && message.trailers != null;
        boolean endsHere = last && message.endsWithContent();
        Head head = message.head;
        message.head = null;
        try {
            if (head != null) {
                headers(stream, head, endsHere && count == 0);
            }
            if (count > 0 || (head == null && endsHere)) {
                data(stream, message, count, endsHere);
            }
            HeaderBlock trailers = message.trailers;
            if (last && !endsHere && trailers != null) {
                headers(stream, (table, out) -> table.fields(out, trailers), true);
            }
        } catch (RuntimeException | Error e) {
            connection.abort(); // Half a frame, or a table that the peer does not share, spoils all that follows.
            throw e;
        }
        if (last) {
            stream.sentAll = true;
            sending--;
            open -= stream.receivedAll ? 1 : 0;
        }
    }

    private void headers(Stream stream, Head head, boolean endStream) {
        ByteBuilder out = outbox.buffer(FIRST_BUFFER_BYTES * Math.min(sending, 16));
        int start = Frames.beginHeaders(out);
        encoder.begin(out);
        head.encode(encoder, out);
        Frames.endHeaders(out, start, stream.id, endStream);
    }

    private void data(Stream stream, Message message, int count, boolean endStream) throws IOException {
        int from = message.at;
        message.at += count;
        window -= count;
        stream.sendWindow -= count;
        if (count <= MAX_COPIED_BYTES) {
            ByteBuilder out = outbox.buffer(Frames.HEADER_BYTES + count);
            Frames.dataHeader(out, stream.id, count, endStream);
            out.append(message.bytes, from, count);
            return;
        }
        int frames = Math.ceilDiv(count, Frames.MAX_PAYLOAD_BYTES);
        ByteBuilder headers = new ByteBuilder(frames * Frames.HEADER_BYTES);
        ByteBuffer[] parts = new ByteBuffer[2 * frames];
        for (int frame = 0; frame < frames; frame++) {
            int offset = frame * Frames.MAX_PAYLOAD_BYTES;
            int length = Math.min(count - offset, Frames.MAX_PAYLOAD_BYTES);
            Frames.dataHeader(headers, stream.id, length, endStream && frame == frames - 1);
            parts[2 * frame] = ByteBuffer.wrap(headers.array(), frame * Frames.HEADER_BYTES, Frames.HEADER_BYTES);
            parts[2 * frame + 1] = ByteBuffer.wrap(message.bytes, from + offset, length);
        }
        outbox.push(parts);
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
        if (!line.isEmpty()) {
            line.remove(stream);
            wakeNext();
        }
    }

    /** The caller holds the monitor. */
    void wakeNext() {
        if (line.isEmpty() || outbox.room() <= 0) {
            return;
        }
        for (Stream stream : line) {
            if (window > 0 || !stream.needsWindow) {
                LockSupport.unpark(stream.writer);
                return;
            }
        }
    }

    /** Notes that the peer has ended its side of a stream. */
    void receivedAll(Stream stream) {
        synchronized (outbox) {
            open -= stream.sentAll && !stream.isClosed() ? 1 : 0;
            stream.receivedAll = true;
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
            recentResets.add(id);
            if (recentResets.size() > Math.max(RESETS_REMEMBERED, 4 * open)) {
                recentResets.removeFirst();
            }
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
        open--;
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

    boolean wasRecentlyReset(int id) {
        synchronized (outbox) {
            return recentResets.contains(id);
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

    void limitTable(long capacity) {
        synchronized (outbox) {
            encoder.limitTable(capacity);
        }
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
            stream.sendWindow += increment;
            LockSupport.unpark(stream.writer);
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
