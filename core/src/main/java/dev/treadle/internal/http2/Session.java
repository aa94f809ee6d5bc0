package dev.treadle.internal.http2;

import static dev.treadle.internal.codec.http2.Http2Exception.protocol;

import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.FieldSection;
import dev.treadle.internal.codec.http2.FrameReader;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.codec.http2.Http2Exception;
import dev.treadle.internal.net.Connection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What the frames of an HTTP/2 connection mean in either role. All of it runs on the connection's reader, which never
 * waits for a stream.
 *
 * <p>The connection's receive window is renewed as content arrives, and only streams' windows wait for their readers.
 * So a stream that nobody reads holds up no other.
 */
abstract class Session<S extends Stream> implements FrameReader.Listener {
    private static final int CONNECTION_WINDOW = 32 * 1024 * 1024;

    final Connection connection;
    final Sender sender;
    final FrameReader frames;

    /** The streams that are open, or whose user has not finished with them. */
    final Map<Integer, S> streams = new ConcurrentHashMap<>();

    private final FloodGuard guard;
    private int received;

    // What the SETTINGS frame that is being read has set, or -1.
    private long newInitialWindow = -1;
    private long leastTableSize = -1;
    private long newTableSize = -1;

    @SuppressWarnings("this-escape") // The reader and the sender only keep it.
    Session(Connection connection, HeadLimits limits, long writeTimeout, int maxStreams) {
        this.connection = connection;
        this.sender = new Sender(connection, writeTimeout, this::streamClosed);
        this.frames = new FrameReader(limits, this);
        this.guard = new FloodGuard(maxStreams);
    }

    /** Whether no stream with this number has been opened yet. */
    abstract boolean isIdle(int id);

    /** A head came for a stream that has none, or has no state. */
    abstract void head(int id, @Nullable S stream, FieldSection fields, boolean endStream) throws Http2Exception;

    /** Whether the next field block on a stream is its trailers. */
    abstract boolean hasHead(S stream);

    /** The peer has reset a stream that was open. */
    abstract void peerReset(S stream) throws Http2Exception;

    /** This side has reset a stream for the peer's fault. */
    abstract void reportStreamError(int id, ErrorCode code, String detail);

    /** There is one open stream fewer. The outbox's monitor is held. */
    void streamClosed() {}

    /** The peer's message is whole, and this side is still sending. */
    void endedFirst(S stream) {}

    /** A SETTINGS frame has taken effect. The outbox's monitor is held. */
    void settingsApplied() {}

    /** Sends this side's settings, and opens the connection's window. */
    final void sendSettings(int... settings) {
        sender.control(out -> {
            Frames.settings(out, settings);
            Frames.windowUpdate(out, 0, CONNECTION_WINDOW - Frames.DEFAULT_WINDOW);
        });
    }

    final void wasted(String what) throws Http2Exception {
        guard.wasted(what, sender.progress);
    }

    private @Nullable S find(int id, String frame) throws Http2Exception {
        S stream = streams.get(id);
        if (stream == null && isIdle(id)) {
            throw protocol(frame + " is on stream " + id + ", which has not been opened");
        }
        return stream;
    }

    @Override
    public final void data(int id, byte[] bytes, int offset, int length, int counted, boolean endStream)
            throws Http2Exception {
        S stream = find(id, "DATA");
        received += counted;
        if (received >= CONNECTION_WINDOW / 4) {
            int increment = received;
            received = 0;
            sender.control(out -> Frames.windowUpdate(out, 0, increment));
        }
        if (length == 0 && (!endStream || stream == null)) {
            wasted("empty DATA frames");
        }
        StreamInput input = stream == null ? null : stream.input;
        if (stream == null || input == null || stream.receivedAll || stream.reset != null) {
            afterEnd(id, stream, "DATA");
        } else if (!hasHead(stream)) {
            streamError(id, ErrorCode.PROTOCOL_ERROR, "DATA precedes the head");
        } else if (input.expected >= 0 && (input.expected -= length) < 0) {
            streamError(id, ErrorCode.PROTOCOL_ERROR, "the content is longer than its Content-Length");
        } else if (!input.offer(bytes, offset, length, counted)) {
            streamError(id, ErrorCode.FLOW_CONTROL_ERROR, "DATA exceeds the stream's window");
        } else {
            if (length > 0) {
                guard.useful();
            }
            if (endStream) {
                endInput(stream, input, HeaderBlock.EMPTY);
            }
        }
    }

    private void afterEnd(int id, @Nullable S stream, String frame) throws Http2Exception {
        if ((stream != null && stream.reset == null) || !ignores(id)) {
            streamError(id, ErrorCode.STREAM_CLOSED, frame + " follows the end of its stream");
        }
    }

    /** Whether to drop the frames of a closed stream: they may have left before this side's reset (RFC 9113 §5.1). */
    boolean ignores(int id) {
        return sender.mayHaveReset(id);
    }

    final void endInput(S stream, StreamInput input, HeaderBlock trailers) throws Http2Exception {
        boolean closed = sender.receivedAll(stream, input.expected <= 0);
        if (input.expected <= 0) {
            input.end(trailers);
            if (!closed) {
                endedFirst(stream);
            }
        } else if (closed) {
            input.cutShort(); // A client may give up an upload that has been answered.
        } else {
            streamError(stream.id, ErrorCode.PROTOCOL_ERROR, "the content is shorter than its Content-Length");
        }
    }

    @Override
    public final void headers(int id, FieldSection fields, boolean endStream) throws Http2Exception {
        S stream = isIdle(id) ? null : streams.get(id);
        if (stream == null || !hasHead(stream)) {
            head(id, stream, fields, endStream);
            return;
        }
        StreamInput input = stream.input;
        String problem = trailerProblem(fields, endStream);
        if (input == null || stream.receivedAll || stream.reset != null) {
            wasted("HEADERS on closed streams");
            headersAfterEnd(id, stream);
        } else if (problem != null) {
            streamError(id, ErrorCode.PROTOCOL_ERROR, problem);
        } else {
            endInput(stream, input, fields.headers());
        }
    }

    private void headersAfterEnd(int id, S stream) throws Http2Exception {
        boolean ended;
        synchronized (connection.outbox()) {
            ended = stream.sentAll && stream.receivedAll;
        }
        if (ended && !ignores(id)) {
            throw new Http2Exception(ErrorCode.STREAM_CLOSED, "HEADERS is on stream " + id + ", which is closed");
        }
        afterEnd(id, stream, "HEADERS");
    }

    /** RFC 9113 §8.1. */
    private static @Nullable String trailerProblem(FieldSection fields, boolean endStream) {
        if (fields.excess() != null) {
            return "trailer section " + fields.excess();
        }
        if (!endStream || fields.pseudoCount() > 0) {
            return endStream ? "trailers have a pseudo-header" : "trailers do not end their stream";
        }
        return fields.malformation();
    }

    @Override
    public final void reset(int id, ErrorCode code) throws Http2Exception {
        S stream = find(id, "RST_STREAM");
        if (stream != null && sender.abandon(stream, code)) {
            peerReset(stream);
        } else {
            wasted("resets");
        }
    }

    @Override
    public final void streamError(int id, ErrorCode code, String detail) throws Http2Exception {
        wasted("stream errors");
        if (isIdle(id)) {
            throw new Http2Exception(code, detail); // RFC 9113 §6.4: an idle stream cannot be reset.
        }
        reportStreamError(id, code, detail);
        S stream = streams.get(id);
        if (stream != null && sender.reset(stream, code)) {
            stream.aborted();
        } else {
            sender.reset(id, code);
        }
    }

    @Override
    public void setting(int id, long value) throws Http2Exception {
        if (id == Frames.HEADER_TABLE_SIZE) {
            leastTableSize = newTableSize < 0 ? value : Math.min(leastTableSize, value);
            newTableSize = value;
        } else if (id == Frames.INITIAL_WINDOW_SIZE) {
            newInitialWindow = value; // Once for the frame, since each change visits every stream.
        }
    }

    @Override
    public final void settingsEnded() throws Http2Exception {
        wasted("SETTINGS frames");
        synchronized (connection.outbox()) {
            sender.control(Frames::settingsAck);
            applySettings();
            settingsApplied();
        }
    }

    /** No field block may use a new table size ahead of the acknowledgement: RFC 7541 §4.2. */
    final void applySettings() throws Http2Exception {
        synchronized (connection.outbox()) {
            if (newTableSize >= 0) {
                sender.limitTable(leastTableSize);
                sender.limitTable(newTableSize);
                newTableSize = -1;
            }
            if (newInitialWindow >= 0) {
                sender.setInitialWindow(newInitialWindow, streams.values());
                newInitialWindow = -1;
            }
        }
    }

    @Override
    public void ping(long payload, boolean ack) throws Http2Exception {
        wasted("PING frames");
        if (!ack) {
            sender.control(out -> Frames.ping(out, payload, true));
        }
    }

    @Override
    public final void windowUpdate(int id, int increment) throws Http2Exception {
        if (id == 0) {
            sender.addWindow(increment);
            return;
        }
        S stream = find(id, "WINDOW_UPDATE");
        if (stream != null && !sender.addWindow(stream, increment)) {
            streamError(id, ErrorCode.FLOW_CONTROL_ERROR, "the stream's window exceeds 2^31-1");
        }
    }

    @Override
    public final void idleFrame() throws Http2Exception {
        wasted("frames with no effect");
    }

    /** Ends every stream, because the connection is over. */
    final void abandonStreams() {
        sender.close();
        for (S stream : streams.values()) {
            if (sender.abandon(stream, ErrorCode.CANCEL)) {
                stream.aborted();
            }
        }
    }
}
