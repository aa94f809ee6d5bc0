package dev.treadle.internal.codec.websocket;

import java.util.Arrays;

/**
 * Turns bytes into whole messages and control frames.
 *
 * <p>It says where the next bytes belong: the caller puts up to {@link #room} of them into {@link #array} at
 * {@link #offset}, and calls {@link #filled}. So a payload is copied once, into the array that the application gets,
 * and there is no buffer between messages. After an exception it must not be used again. Not thread-safe.
 */
public final class FrameDecoder {
    /** What the last bytes completed. */
    public enum Event {
        NONE,
        TEXT,
        BINARY,
        PING,
        PONG,
        CLOSE
    }

    /** Asked before a message's memory grows. */
    @FunctionalInterface
    public interface Memory {
        /** Whether the decoder may hold this much in all. */
        boolean allows(long bytes);
    }

    /** All that a header can make us allocate. Past it, memory follows what has arrived. */
    public static final int FIRST_BYTES = 16 * 1024;

    /** Growing fourfold copies a third of a large message, where doubling would copy all of it. */
    private static final int GROWTH = 4;

    private static final byte[] NOTHING = {};

    private final boolean masked;
    private final boolean deflate;
    private final int maxMessageBytes;
    private final Memory memory;
    private final byte[] header = new byte[Frames.MAX_HEADER_BYTES];

    private byte[] array = header;
    private int offset;
    private int end;

    // The frame.
    private int first;
    private int key;
    private int frameLeft;

    // The message. Its opcode is CONTINUATION while there is none.
    private int opcode = Frames.CONTINUATION;
    private boolean compressed;
    private byte[] message = NOTHING;
    private int length;
    private int utf8 = Utf8.WHOLE;

    private byte[] payload = NOTHING;

    /** {@code role} is that of the end that reads, and {@code deflate} whether RFC 7692 was agreed. */
    public FrameDecoder(Role role, boolean deflate, int maxMessageBytes, Memory memory) {
        this.masked = role == Role.SERVER;
        this.deflate = deflate;
        this.maxMessageBytes = maxMessageBytes;
        this.memory = memory;
        expectHeader();
    }

    public byte[] array() {
        return array;
    }

    public int offset() {
        return offset;
    }

    /** At least 1, and never past the end of the frame. */
    public int room() {
        return end - offset;
    }

    /** The memory of the message in assembly. */
    public int heldBytes() {
        return message.length;
    }

    /** Hands over the payload of the last event. */
    public byte[] takePayload() {
        byte[] taken = payload;
        payload = NOTHING;
        return taken;
    }

    public Event filled(int count) throws BadFrameException {
        int from = offset;
        offset += count;
        if (frameLeft == 0) {
            return readHeader();
        }
        if (masked) {
            key = Frames.mask(array, from, offset, key);
        }
        frameLeft -= count;
        if (isControl()) {
            return frameLeft == 0 ? endControl(array) : Event.NONE;
        }
        length = offset;
        if (opcode == Frames.TEXT && !compressed) {
            utf8 = Utf8.check(utf8, array, from, offset);
        }
        return continueData();
    }

    private void expectHeader() {
        array = header;
        offset = 0;
        end = masked ? 2 + Integer.BYTES : 2;
    }

    private boolean isControl() {
        return (first & Frames.CLOSE) != 0;
    }

    private Event readHeader() throws BadFrameException {
        if (offset < 2) {
            return Event.NONE;
        }
        first = header[0] & 0xff;
        int shortLength = header[1] & 0x7f;
        checkStart(shortLength);
        int lengthEnd = shortLength < Frames.LENGTH_16 ? 2 : shortLength == Frames.LENGTH_16 ? 4 : 10;
        end = masked ? lengthEnd + Integer.BYTES : lengthEnd;
        if (offset < end) {
            return Event.NONE;
        }
        key = masked ? (int) Frames.KEY.get(header, lengthEnd) : 0;
        return isControl()
                ? beginControl(shortLength)
                : beginData(lengthEnd == 2 ? shortLength : longLength(lengthEnd));
    }

    /** RFC 6455 §5.1, §5.2, §5.4 and §5.5; RFC 7692 §6.1. */
    private void checkStart(int shortLength) throws BadFrameException {
        int code = first & 0x0f;
        boolean startsMessage = code == Frames.TEXT || code == Frames.BINARY;
        if ((first & (deflate && startsMessage ? 0x30 : 0x70)) != 0) {
            throw violation("a frame has a reserved bit set");
        }
        if ((code & 7) > 2) {
            throw violation("opcode " + code + " is reserved");
        }
        if (((header[1] & Frames.MASKED) != 0) != masked) {
            throw violation(masked ? "a client's frame is not masked" : "a server's frame is masked");
        }
        if (isControl()) {
            if ((first & Frames.FIN) == 0 || shortLength > Frames.MAX_CONTROL_BYTES) {
                throw violation("a control frame is fragmented or exceeds 125 bytes");
            }
        } else if (startsMessage != (opcode == Frames.CONTINUATION)) {
            throw violation(startsMessage ? "a message starts inside another" : "a continuation has no message");
        }
    }

    private long longLength(int lengthEnd) throws BadFrameException {
        long size = 0;
        for (int i = 2; i < lengthEnd; i++) {
            size = size << 8 | (header[i] & 0xff);
        }
        if (size < (lengthEnd == 4 ? Frames.LENGTH_16 : 0x10000)) {
            throw violation("a frame's length is negative or not in its shortest form");
        }
        return size;
    }

    private Event beginControl(int size) throws BadFrameException {
        if (size == 0) {
            return endControl(NOTHING);
        }
        array = new byte[size];
        offset = 0;
        end = size;
        frameLeft = size;
        return Event.NONE;
    }

    private Event endControl(byte[] content) throws BadFrameException {
        payload = content;
        expectHeader();
        int code = first & 0x0f;
        if (code != Frames.CLOSE) {
            return code == Frames.PING ? Event.PING : Event.PONG;
        }
        if (content.length > 0 && !Frames.isCloseCode(Frames.closeCode(content))) {
            throw violation("a close frame has no valid code");
        }
        Utf8.checkEnd(Utf8.check(Utf8.WHOLE, content, 2, content.length));
        return Event.CLOSE;
    }

    private Event beginData(long size) throws BadFrameException {
        if (opcode == Frames.CONTINUATION) {
            opcode = first & 0x0f;
            compressed = (first & Frames.COMPRESSED) != 0;
        }
        if (size > maxWireBytes() - length) {
            throw BadFrameException.tooBig(Math.max(size, size + length), maxMessageBytes);
        }
        frameLeft = (int) size;
        return continueData();
    }

    /** Compression lengthens what it cannot shorten. */
    private int maxWireBytes() {
        return compressed ? maxMessageBytes + maxMessageBytes / 8 + 64 : maxMessageBytes;
    }

    private Event continueData() throws BadFrameException {
        boolean last = (first & Frames.FIN) != 0;
        if (frameLeft == 0) {
            expectHeader();
            return last ? endMessage() : Event.NONE;
        }
        if (length == message.length) {
            // While more frames may follow, spare room keeps a message of tiny fragments linear.
            long wanted = last ? length + frameLeft : Math.max(length + frameLeft, 2L * length);
            long earned = Math.max(FIRST_BYTES, (long) GROWTH * length);
            int capacity = (int) Math.min(Math.min(wanted, earned), maxWireBytes());
            reserve(memory, capacity);
            message = length == 0 ? new byte[capacity] : Arrays.copyOf(message, capacity);
        }
        array = message;
        offset = length;
        end = Math.min(message.length, length + frameLeft);
        return Event.NONE;
    }

    private Event endMessage() throws BadFrameException {
        boolean text = opcode == Frames.TEXT;
        if (compressed) {
            payload = Deflate.inflate(message, length, maxMessageBytes, memory);
            utf8 = text ? Utf8.check(Utf8.WHOLE, payload, 0, payload.length) : Utf8.WHOLE;
        } else {
            payload = length == message.length ? message : Arrays.copyOf(message, length);
        }
        Utf8.checkEnd(utf8);
        opcode = Frames.CONTINUATION;
        message = NOTHING;
        length = 0;
        return text ? Event.TEXT : Event.BINARY;
    }

    static void reserve(Memory memory, long bytes) throws BadFrameException {
        if (!memory.allows(bytes)) {
            throw new BadFrameException(
                    BadFrameException.TRY_AGAIN_LATER,
                    "there is no room for a message that needs " + bytes + " bytes (maxBufferedBytes)");
        }
    }

    private static BadFrameException violation(String problem) {
        return new BadFrameException(BadFrameException.PROTOCOL_ERROR, problem);
    }
}
