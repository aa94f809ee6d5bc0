package dev.treadle.grpc;

import dev.treadle.concurrent.LimitExceededException;
import io.grpc.Decompressor;
import io.grpc.KnownLength;
import io.grpc.Status;
import io.grpc.StatusException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Reads length-prefixed messages. Memory follows what has arrived, since a declared length costs the peer nothing. */
final class MessageReader {
    static final int PREFIX_BYTES = 5;

    /** A message of this size is not counted, so a usual call touches no shared counter. */
    private static final int FREE_BYTES = 16 * 1024;

    private final InputStream in;
    private final @Nullable Decompressor decompressor;
    private final int maxBytes;
    private final String setting;
    private final LongPredicate hold;
    private final byte[] prefix = new byte[PREFIX_BYTES];
    private boolean holding;

    /** With its length known, protobuf parses it in one piece. */
    private static final class Content extends ByteArrayInputStream implements KnownLength {
        Content(byte[] bytes, int length) {
            super(bytes, 0, length);
        }

        int length() {
            return count;
        }
    }

    /** {@code hold} is told how much memory the current message takes, and returns false if there is no room. */
    MessageReader(
            InputStream in, @Nullable Decompressor decompressor, int maxBytes, String setting, LongPredicate hold) {
        this.in = in;
        this.decompressor = decompressor;
        this.maxBytes = maxBytes;
        this.setting = setting;
        this.hold = hold;
    }

    /** Returns null at the end. */
    @Nullable
    InputStream next() throws IOException, StatusException {
        if (holding) {
            holding = !hold.test(0);
        }
        int count = in.readNBytes(prefix, 0, PREFIX_BYTES);
        if (count == 0) {
            return null;
        }
        long length = Integer.toUnsignedLong(ByteBuffer.wrap(prefix).getInt(1));
        if (count < PREFIX_BYTES) {
            throw malformed("the stream ends in the middle of a message");
        }
        if (prefix[0] != 0 && (prefix[0] != 1 || decompressor == null)) {
            throw malformed(
                    prefix[0] == 1
                            ? "a message is compressed, but no grpc-encoding says how"
                            : "a message has unknown flags");
        }
        if (length > maxBytes) {
            throw tooLarge(Long.toString(length));
        }
        Content content = read(in, (int) length, 0);
        if (content.length() < length) {
            throw malformed("the stream ends in the middle of a message");
        }
        return decompressor == null || prefix[0] == 0 ? content : inflate(decompressor, content);
    }

    private Content inflate(Decompressor codec, Content packed) throws StatusException {
        try (InputStream plain = codec.decompress(packed)) {
            Content content = read(plain, maxBytes, packed.length());
            if (plain.read() >= 0) {
                throw tooLarge("more, once it is decompressed");
            }
            return content;
        } catch (IOException e) {
            throw malformed("a message cannot be decompressed: " + e.getMessage());
        }
    }

    /** Reads up to {@code most} bytes, with {@code beside} held already.  */
    private Content read(InputStream source, int most, int beside) throws IOException {
        int first = most <= FREE_BYTES ? most : step(Math.max(source.available(), FREE_BYTES / 2), most);
        byte[] bytes = resize(new byte[0], first, beside);
        int size = source.readNBytes(bytes, 0, bytes.length);
        while (size == bytes.length && size < most) {
            bytes = resize(bytes, step(size, most), beside);
            size += source.readNBytes(bytes, size, bytes.length - size);
        }
        return new Content(bytes, size);
    }

    /** Steps of four that end exactly at the length copy a third of a message in all. */
    private static int step(int size, int length) {
        int next = length;
        while (next / 4 > size + size / 2) {
            next /= 4;
        }
        return next;
    }

    private byte[] resize(byte[] bytes, int size, int beside) {
        if (size > FREE_BYTES) {
            holding = true;
            if (!hold.test((long) size + beside)) {
                throw new LimitExceededException(
                        "maxBufferedBytes",
                        "is reached: a gRPC message needs " + size + " bytes",
                        Duration.ofSeconds(1));
            }
        }
        return Arrays.copyOf(bytes, size);
    }

    private static StatusException malformed(String problem) {
        return Status.INTERNAL.withDescription(problem).asException();
    }

    private StatusException tooLarge(String size) {
        return Status.RESOURCE_EXHAUSTED
                .withDescription("a message exceeds " + maxBytes + " bytes (" + setting + "): it has " + size)
                .asException();
    }
}
