package dev.treadle.internal.http2;

import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.codec.http2.HpackEncoder;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Outbox;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Puts messages into a connection's outbox as whole frames. The caller holds the outbox's monitor. */
final class MessageWriter {
    /** Content up to this size is copied into the outbox. Past it, a gathering write is cheaper than the copy. */
    private static final int MAX_COPIED_BYTES = Frames.MAX_PAYLOAD_BYTES;

    private final Connection connection;
    private final Outbox outbox;
    private final HpackEncoder encoder = new HpackEncoder();

    MessageWriter(Connection connection) {
        this.connection = connection;
        this.outbox = connection.outbox();
    }

    void limitTable(long capacity) {
        encoder.limitTable(capacity);
    }

    /**
     * Writes a message's head, {@code count} bytes of its content, and its end if that was the last. Returns whether the
     * stream ended. {@code expectedBytes} sizes a buffer that begins with a head.
     */
    boolean write(int stream, Message message, int count, int expectedBytes) throws IOException {
        HeaderBlock trailers = count == message.left() ? message.trailers : null;
        boolean endsHere = trailers != null && trailers.size() == 0;
        Message.Head head = message.head;
        message.head = null;
        try {
            if (head != null) {
                headers(outbox.buffer(expectedBytes), stream, head, endsHere && count == 0);
            }
            if (count > 0 || (head == null && endsHere)) {
                data(stream, message, count, endsHere);
            }
            if (trailers != null && !endsHere) {
                headers(outbox.buffer(expectedBytes), stream, (table, out) -> table.fields(out, trailers), true);
            }
        } catch (RuntimeException | Error e) {
            connection.abort(); // Half a frame, or a table that the peer does not share, spoils all that follows.
            throw e;
        }
        return trailers != null;
    }

    private void headers(ByteBuilder out, int stream, Message.Head head, boolean endStream) {
        int start = Frames.beginHeaders(out);
        encoder.begin(out);
        head.encode(encoder, out);
        Frames.endHeaders(out, start, stream, endStream);
    }

    private void data(int stream, Message message, int count, boolean endStream) throws IOException {
        int from = message.at;
        message.at += count;
        if (count <= MAX_COPIED_BYTES) {
            ByteBuilder out = outbox.buffer(Frames.HEADER_BYTES + count);
            Frames.dataHeader(out, stream, count, endStream);
            out.append(message.bytes, from, count);
            return;
        }
        int frames = Math.ceilDiv(count, Frames.MAX_PAYLOAD_BYTES);
        ByteBuilder headers = new ByteBuilder(frames * Frames.HEADER_BYTES);
        ByteBuffer[] parts = new ByteBuffer[2 * frames];
        for (int frame = 0; frame < frames; frame++) {
            int offset = frame * Frames.MAX_PAYLOAD_BYTES;
            int length = Math.min(count - offset, Frames.MAX_PAYLOAD_BYTES);
            Frames.dataHeader(headers, stream, length, endStream && frame == frames - 1);
            parts[2 * frame] = ByteBuffer.wrap(headers.array(), frame * Frames.HEADER_BYTES, Frames.HEADER_BYTES);
            parts[2 * frame + 1] = ByteBuffer.wrap(message.bytes, from + offset, length);
        }
        outbox.push(parts);
    }
}
