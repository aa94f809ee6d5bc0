package dev.treadle.grpc;

import io.grpc.Compressor;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Gives messages their length prefix. */
final class MessageWriter {
    private static final int PREFIX_BYTES = MessageReader.PREFIX_BYTES;

    private static final int LARGE_BYTES = 128 * 1024;

    private MessageWriter() {}

    /** The length of a message that is better written out in place than copied into a frame, or -1. */
    static int lengthIfLarge(InputStream message) {
        try {
            int length = message instanceof KnownLength && message instanceof Drainable ? message.available() : -1;
            return length >= LARGE_BYTES ? length : -1;
        } catch (IOException e) {
            throw new UncheckedIOException("a message cannot be encoded", e);
        }
    }

    /** Writes such a message, and closes it. */
    static void drain(InputStream message, int length, OutputStream out) throws IOException {
        try (message) {
            out.write(ByteBuffer.allocate(PREFIX_BYTES)
                    .put((byte) 0)
                    .putInt(length)
                    .array());
            if (((Drainable) message).drainTo(out) != length) {
                throw new IllegalStateException("a message does not have its known length");
            }
        }
    }

    /** Takes what a marshaller has made, and closes it. A failure is the marshaller's, and not the connection's. */
    static byte[] frame(InputStream message, @Nullable Compressor compressor) {
        try (message) {
            int known = message instanceof KnownLength ? message.available() : -1;
            boolean compressed = compressor != null && known != 0;
            byte[] framed;
            if (known >= 0 && !compressed) {
                // Asked for all of it at once, protobuf encodes straight into the array.
                framed = new byte[PREFIX_BYTES + known];
                if (message.readNBytes(framed, PREFIX_BYTES, known) != known) {
                    throw new EOFException("it is shorter than its known length");
                }
            } else {
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                bytes.write(new byte[PREFIX_BYTES]);
                try (OutputStream out = compressor == null ? bytes : compressor.compress(bytes)) {
                    message.transferTo(out);
                }
                framed = bytes.toByteArray();
            }
            ByteBuffer.wrap(framed).put((byte) (compressed ? 1 : 0)).putInt(framed.length - PREFIX_BYTES);
            return framed;
        } catch (IOException e) {
            throw new UncheckedIOException("a message cannot be encoded", e);
        }
    }
}
