package dev.treadle.benchmarks.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A client's side of RFC 6455 §5.2, for text. A server has no cause to send a control frame under these loads. */
final class WebSocketFrames implements Decoder {
    private static final int FIN = 0x80;
    private static final int MASKED = 0x80;
    private static final int TEXT = 1;
    private static final int LENGTH_16 = 126;
    private static final int LENGTH_64 = 127;
    private static final byte[] MASK = {0x37, 0x7a, 0x21, 0x3d};
    private static final ByteBuffer FILLER =
            ByteBuffer.wrap("x".repeat(Traffic.WS_ECHO_64K.bytes).getBytes(ISO_8859_1));

    private int headRead;
    private int headLength = 2;
    private boolean last;
    private boolean continued;
    private long payloadLeft;
    private int messageLength;

    static ByteBuffer text(int length) {
        ByteBuffer frame = ByteBuffer.allocateDirect(14 + length).put((byte) (FIN | TEXT));
        if (length < LENGTH_16) {
            frame.put((byte) (MASKED | length));
        } else if (length <= 0xffff) {
            frame.put((byte) (MASKED | LENGTH_16)).putShort((short) length);
        } else {
            frame.put((byte) (MASKED | LENGTH_64)).putLong(length);
        }
        frame.put(MASK);
        for (int i = 0; i < length; i++) {
            frame.put((byte) ('x' ^ MASK[i % MASK.length]));
        }
        return frame.flip();
    }

    @Override
    public int next(ByteBuffer in) throws IOException {
        while (in.hasRemaining()) {
            if (headRead < headLength) {
                head(Byte.toUnsignedInt(in.get()));
            } else {
                payload(in);
            }
            if (headRead == headLength && payloadLeft == 0) {
                headRead = 0;
                headLength = 2;
                continued = !last;
                if (last) {
                    int length = messageLength;
                    messageLength = 0;
                    return length;
                }
            }
        }
        return INCOMPLETE;
    }

    private void head(int octet) throws IOException {
        int index = headRead++;
        if (index == 0) {
            if ((octet & ~FIN) != (continued ? 0 : TEXT)) {
                throw new IOException("a WebSocket frame began with 0x" + Integer.toHexString(octet));
            }
            last = (octet & FIN) != 0;
        } else if (index == 1 && octet >= LENGTH_16) {
            headLength += octet == LENGTH_16 ? Short.BYTES : Long.BYTES;
        } else {
            payloadLeft = payloadLeft << 8 | octet;
        }
    }

    private void payload(ByteBuffer in) throws IOException {
        int count = Math.clamp(payloadLeft, 1, Math.min(in.remaining(), FILLER.capacity()));
        if (!in.slice(in.position(), count).equals(FILLER.slice(0, count))) {
            throw new IOException("a WebSocket message had a wrong text");
        }
        in.position(in.position() + count);
        payloadLeft -= count;
        messageLength += count;
    }
}
