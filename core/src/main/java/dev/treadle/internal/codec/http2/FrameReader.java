package dev.treadle.internal.codec.http2;

import static dev.treadle.internal.codec.http2.Http2Exception.protocol;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.codec.http1.HeadLimits;
import org.jspecify.annotations.Nullable;

/** Turns bytes into the events of one direction of a connection. It checks each frame, but knows no stream's state. */
public final class FrameReader {
    private static final String[] NAMES = {
        "DATA",
        "HEADERS",
        "PRIORITY",
        "RST_STREAM",
        "SETTINGS",
        "PUSH_PROMISE",
        "PING",
        "GOAWAY",
        "WINDOW_UPDATE",
        "CONTINUATION"
    };

    /** Takes the events. Arrays and sections are lent for the length of the call. */
    public interface Listener {
        /** {@code counted} is what flow control counts, which includes padding. */
        void data(int stream, byte[] bytes, int offset, int length, int counted, boolean endStream)
                throws Http2Exception;

        void headers(int stream, FieldSection fields, boolean endStream) throws Http2Exception;

        void reset(int stream, ErrorCode code) throws Http2Exception;

        /** One valid setting. */
        void setting(int id, long value) throws Http2Exception;

        /** The end of a SETTINGS frame that is no acknowledgement. */
        void settingsEnded() throws Http2Exception;

        void ping(long payload, boolean ack) throws Http2Exception;

        void goAway(int lastStream, ErrorCode code, String detail) throws Http2Exception;

        /** Stream 0 is the connection. */
        void windowUpdate(int stream, int increment) throws Http2Exception;

        /** A frame was wrong in a way that ends only its stream. */
        void streamError(int stream, ErrorCode code, String detail) throws Http2Exception;

        /** A valid frame that achieved next to nothing. */
        void idleFrame() throws Http2Exception;
    }

    private final Listener listener;
    private final HpackDecoder decoder = new HpackDecoder();
    private final FieldSection section;

    /** Room for a block that is over the limit to be decoded and answered, instead of ending the connection. */
    private final long maxBlockBytes;

    private boolean sawSettings;

    // The field block that CONTINUATION frames have to finish, and what its HEADERS frame said.
    private @Nullable ByteBuilder block;
    private int blockStream;
    private boolean blockEndsStream;
    private boolean blockDependsOnItself;

    public FrameReader(HeadLimits limits, Listener listener) {
        this.listener = listener;
        this.section = new FieldSection(limits);
        this.maxBlockBytes = 2L * limits.maxHeadBytes() + Frames.MAX_PAYLOAD_BYTES;
    }

    /** Whether the peer's first frame, which completes its preface, has come. */
    public boolean sawSettings() {
        return sawSettings;
    }

    /** The size of the field block that is waiting for its end, or -1 if none is. */
    public int unfinishedBlockBytes() {
        return block == null ? -1 : block.length();
    }

    /** Whether a field block has begun, counting the part of a frame that {@link #read} has left in the cursor. */
    public boolean isInsideBlock(ByteCursor in) {
        return block != null || (in.remaining() > 3 && in.array()[in.position() + 3] == Frames.HEADERS);
    }

    /** Consumes one frame, or returns false if the cursor does not hold a whole one. */
    public boolean read(ByteCursor in) throws Http2Exception {
        if (in.remaining() < Frames.HEADER_BYTES) {
            return false;
        }
        byte[] bytes = in.array();
        int start = in.position();
        int length = Frames.intAt(bytes, start) >>> 8;
        int type = bytes[start + 3] & 0xff;
        int flags = bytes[start + 4];
        int stream = Frames.intAt(bytes, start + 5) & Frames.MAX_STREAM_ID;
        if (!sawSettings && (type != Frames.SETTINGS || (flags & Frames.ACK) != 0)) {
            throw protocol("the first frame is not SETTINGS");
        }
        if (length > Frames.MAX_PAYLOAD_BYTES) {
            throw new Http2Exception(
                    ErrorCode.FRAME_SIZE_ERROR, "a frame of " + length + " bytes exceeds " + Frames.MAX_PAYLOAD_BYTES);
        }
        if (in.remaining() < Frames.HEADER_BYTES + length) {
            return false;
        }
        in.skip(Frames.HEADER_BYTES + length);
        sawSettings = true;
        checkPlace(type, stream);
        dispatch(type, flags, stream, bytes, start + Frames.HEADER_BYTES, length);
        return true;
    }

    private void checkPlace(int type, int stream) throws Http2Exception {
        if (block == null ? type == Frames.CONTINUATION : (type != Frames.CONTINUATION || stream != blockStream)) {
            throw protocol(block == null ? "CONTINUATION continues nothing" : "a frame interrupts a field block");
        }
        boolean forConnection = type == Frames.SETTINGS || type == Frames.PING || type == Frames.GOAWAY;
        if (type < NAMES.length && type != Frames.WINDOW_UPDATE && forConnection != (stream == 0)) {
            throw protocol(NAMES[type] + " is on stream " + stream);
        }
    }

    private void dispatch(int type, int flags, int stream, byte[] bytes, int at, int length) throws Http2Exception {
        switch (type) {
            case Frames.DATA -> {
                int end = paddingStart(flags, bytes, at, length, 0);
                int from = at + ((flags & Frames.PADDED) == 0 ? 0 : 1);
                listener.data(stream, bytes, from, end - from, length, (flags & Frames.END_STREAM) != 0);
            }
            case Frames.HEADERS -> headers(flags, stream, bytes, at, length);
            case Frames.CONTINUATION -> fragment(flags, bytes, at, at + length);
            case Frames.PRIORITY -> priority(stream, bytes, at, length);
            case Frames.RST_STREAM -> {
                checkLength(type, length, length == 4);
                listener.reset(stream, ErrorCode.of(Frames.intAt(bytes, at)));
            }
            case Frames.SETTINGS -> {
                if ((flags & Frames.ACK) != 0) {
                    checkLength(type, length, length == 0);
                    listener.idleFrame();
                } else {
                    readSettings(bytes, at, length);
                    listener.settingsEnded();
                }
            }
            case Frames.PUSH_PROMISE -> throw protocol("server push is not enabled");
            case Frames.PING -> {
                checkLength(type, length, length == 8);
                long payload =
                        (long) Frames.intAt(bytes, at) << 32 | Integer.toUnsignedLong(Frames.intAt(bytes, at + 4));
                listener.ping(payload, (flags & Frames.ACK) != 0);
            }
            case Frames.GOAWAY -> {
                checkLength(type, length, length >= 8);
                listener.goAway(
                        Frames.intAt(bytes, at) & Frames.MAX_STREAM_ID,
                        ErrorCode.of(Frames.intAt(bytes, at + 4)),
                        Ascii.text(bytes, at + 8, at + length));
            }
            case Frames.WINDOW_UPDATE -> windowUpdate(stream, bytes, at, length);
            default -> listener.idleFrame(); // RFC 9113 §5.5
        }
    }

    private static void checkLength(int type, int length, boolean right) throws Http2Exception {
        if (!right) {
            throw new Http2Exception(ErrorCode.FRAME_SIZE_ERROR, NAMES[type] + " cannot have " + length + " bytes");
        }
    }

    /** Where the payload ends. {@code fixed} bytes have to fit between the pad length and the padding. */
    private static int paddingStart(int flags, byte[] bytes, int at, int length, int fixed) throws Http2Exception {
        int prefix = fixed + ((flags & Frames.PADDED) == 0 ? 0 : 1);
        if (length < prefix) {
            throw new Http2Exception(ErrorCode.FRAME_SIZE_ERROR, "a frame is too short for what its flags announce");
        }
        int padding = (flags & Frames.PADDED) == 0 ? 0 : bytes[at] & 0xff;
        if (padding > length - prefix) {
            throw protocol("a frame's padding is longer than the frame");
        }
        return at + length - padding;
    }

    private void headers(int flags, int stream, byte[] bytes, int at, int length) throws Http2Exception {
        int priorityBytes = (flags & Frames.HAS_PRIORITY) == 0 ? 0 : 5;
        int end = paddingStart(flags, bytes, at, length, priorityBytes);
        int from = at + ((flags & Frames.PADDED) == 0 ? 0 : 1);
        blockStream = stream;
        blockEndsStream = (flags & Frames.END_STREAM) != 0;
        blockDependsOnItself = priorityBytes > 0 && (Frames.intAt(bytes, from) & Frames.MAX_STREAM_ID) == stream;
        fragment(flags, bytes, from + priorityBytes, end);
    }

    private void fragment(int flags, byte[] bytes, int from, int to) throws Http2Exception {
        boolean last = (flags & Frames.END_HEADERS) != 0;
        if (last && block == null) {
            decode(bytes, from, to);
            return;
        }
        ByteBuilder parts = block == null ? new ByteBuilder(to - from) : block;
        if (parts.length() + to - from > maxBlockBytes) {
            throw new Http2Exception(
                    ErrorCode.ENHANCE_YOUR_CALM,
                    "a field block exceeds " + maxBlockBytes + " bytes (twice maxHeadBytes, and a frame)");
        }
        parts.append(bytes, from, to - from);
        block = last ? null : parts;
        if (last) {
            decode(parts.array(), 0, parts.length());
        } else if (to - from < Frames.MAX_PAYLOAD_BYTES / 16) {
            listener.idleFrame();
        }
    }

    private void decode(byte[] bytes, int from, int to) throws Http2Exception {
        decoder.decode(bytes, from, to, 2 * maxBlockBytes, section);
        if (blockDependsOnItself) {
            section.reject("a stream depends on itself");
        }
        listener.headers(blockStream, section, blockEndsStream);
        section.clear();
    }

    /** Priorities are deprecated (RFC 9113 §5.3.2), but their frames are still checked as RFC 7540 §5.3.1 had it. */
    private void priority(int stream, byte[] bytes, int at, int length) throws Http2Exception {
        if (length != 5) {
            listener.streamError(stream, ErrorCode.FRAME_SIZE_ERROR, "PRIORITY cannot have " + length + " bytes");
        } else if ((Frames.intAt(bytes, at) & Frames.MAX_STREAM_ID) == stream) {
            listener.streamError(stream, ErrorCode.PROTOCOL_ERROR, "a stream depends on itself");
        } else {
            listener.idleFrame();
        }
    }

    /** Reads the payload of a SETTINGS frame, which an upgrade from HTTP/1.1 also brings. */
    public void readSettings(byte[] bytes, int from, int length) throws Http2Exception {
        checkLength(Frames.SETTINGS, length, length % Frames.SETTING_BYTES == 0);
        for (int at = from; at < from + length; at += Frames.SETTING_BYTES) {
            int id = Frames.intAt(bytes, at) >>> 16;
            long value = Integer.toUnsignedLong(Frames.intAt(bytes, at + 2));
            boolean valid = switch (id) {
                case Frames.ENABLE_PUSH, Frames.ENABLE_CONNECT_PROTOCOL -> value <= 1;
                case Frames.INITIAL_WINDOW_SIZE -> value <= Integer.MAX_VALUE;
                case Frames.MAX_FRAME_SIZE -> value >= Frames.MAX_PAYLOAD_BYTES && value < 1 << 24;
                default -> true;
            };
            if (!valid) {
                throw new Http2Exception(
                        id == Frames.INITIAL_WINDOW_SIZE ? ErrorCode.FLOW_CONTROL_ERROR : ErrorCode.PROTOCOL_ERROR,
                        "setting " + id + " cannot be " + value);
            }
            listener.setting(id, value);
        }
    }

    private void windowUpdate(int stream, byte[] bytes, int at, int length) throws Http2Exception {
        checkLength(Frames.WINDOW_UPDATE, length, length == 4);
        int increment = Frames.intAt(bytes, at) & Integer.MAX_VALUE;
        if (increment > 0) {
            listener.windowUpdate(stream, increment);
        } else if (stream == 0) {
            throw protocol("WINDOW_UPDATE adds nothing");
        } else {
            listener.streamError(stream, ErrorCode.PROTOCOL_ERROR, "WINDOW_UPDATE adds nothing");
        }
    }
}
