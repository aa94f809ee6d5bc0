package dev.treadle.websocket;

import dev.treadle.concurrent.Broadcast;
import dev.treadle.internal.codec.websocket.Deflate;
import dev.treadle.internal.codec.websocket.Frames;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A whole message, text or binary. It is kept as the bytes that travel, so passing one on decodes nothing, and sending
 * one to many sockets encodes and compresses it once.
 */
public final class Message implements Broadcast.Sized {
    final int opcode;
    private final byte[] bytes;

    // Guarded by this.
    private byte @Nullable [] compressed;

    Message(int opcode, byte[] bytes) {
        this.opcode = opcode;
        this.bytes = bytes;
    }

    /** A text message. */
    public static Message of(String text) {
        return new Message(Frames.TEXT, text.getBytes(StandardCharsets.UTF_8));
    }

    /** A binary message. The array is not copied, and must not change afterwards. */
    public static Message of(byte[] bytes) {
        return new Message(Frames.BINARY, Objects.requireNonNull(bytes));
    }

    public boolean isText() {
        return opcode == Frames.TEXT;
    }

    /** Only a socket with {@link WebSocketOptions.Builder#receivePongs} receives one. */
    public boolean isPong() {
        return opcode == Frames.PONG;
    }

    /** The content as UTF-8, decoded on each call. In a binary message, invalid bytes become U+FFFD. */
    public String text() {
        return new String(bytes, StandardCharsets.UTF_8);
    }

    /** The content; for text, its UTF-8. The array is not a copy, and must not change if the message is used again. */
    public byte[] bytes() {
        return bytes;
    }

    @Override
    public int size() {
        return bytes.length;
    }

    synchronized byte[] compressed() {
        if (compressed == null) {
            compressed = Deflate.compress(bytes);
        }
        return compressed;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Message that && opcode == that.opcode && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return 31 * Arrays.hashCode(bytes) + opcode;
    }

    /** Leaves the content out, so it is safe for a log. */
    @Override
    public String toString() {
        return (isText() ? "text" : isPong() ? "pong" : "binary") + " message of " + bytes.length + " bytes";
    }
}
