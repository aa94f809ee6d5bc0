package dev.treadle.internal.codec.websocket;

import dev.treadle.internal.base.ByteBuilder;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * The payloads of permessage-deflate (RFC 7692 §7.2). No context passes from one message to the next, so a socket
 * keeps no zlib state, and one compressed form serves every receiver.
 */
public final class Deflate {
    /** How a flush ends. The sender leaves it off, and the receiver puts it back. */
    private static final byte[] TAIL = {0, 0, -1, -1};

    private Deflate() {}

    public static byte[] compress(byte[] content) {
        try (Deflater deflater = new Deflater(Deflater.BEST_SPEED, true)) {
            deflater.setInput(content);
            ByteBuilder out = new ByteBuilder(0);
            int step = content.length / 4 + 64;
            int made;
            do {
                int at = out.extend(step);
                made = deflater.deflate(out.array(), at, step, Deflater.SYNC_FLUSH);
                out.truncate(at + made);
            } while (made == step);
            return Arrays.copyOf(out.array(), out.length() - TAIL.length);
        }
    }

    /** Stops one byte past the limit, however far the input would go. */
    static byte[] inflate(byte[] input, int length, int limit, FrameDecoder.Memory memory) throws BadFrameException {
        try (Inflater inflater = new Inflater(true)) {
            inflater.setInput(input, 0, length);
            boolean inTail = false;
            byte[] out = {};
            int size = 0;
            while (true) {
                if (size == out.length) {
                    int capacity = (int) Math.min(2L * Math.max(size, length) + 256, limit + 1L);
                    FrameDecoder.reserve(memory, (long) input.length + capacity);
                    out = Arrays.copyOf(out, capacity);
                }
                size += inflater.inflate(out, size, out.length - size);
                if (size > limit) {
                    throw BadFrameException.tooBig(size, limit);
                }
                if (inflater.finished()) { // §7.2.3.4: a block marked final need not be the last.
                    int left = inflater.getRemaining();
                    inflater.reset();
                    inflater.setInput(inTail ? TAIL : input, (inTail ? TAIL.length : length) - left, left);
                } else if (size < out.length) {
                    if (inTail) {
                        return Arrays.copyOf(out, size);
                    }
                    inTail = true;
                    inflater.setInput(TAIL);
                }
            }
        } catch (DataFormatException _) {
            throw new BadFrameException(BadFrameException.INVALID_DATA, "a compressed message is corrupt");
        }
    }
}
