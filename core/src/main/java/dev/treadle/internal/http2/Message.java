package dev.treadle.internal.http2;

import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.codec.http2.HpackEncoder;
import org.jspecify.annotations.Nullable;

/** What one call sends on a stream: any of a head, content and the end. It is used up as it goes. */
final class Message {
    /** Writes a field block. */
    interface Head {
        void encode(HpackEncoder encoder, ByteBuilder out);
    }

    @Nullable
    Head head;

    final byte[] bytes;
    int at;
    final int end;

    /** Not null if the stream ends, and empty if it ends with no trailers. */
    final @Nullable HeaderBlock trailers;

    Message(@Nullable Head head, byte[] bytes, int offset, int count, @Nullable HeaderBlock trailers) {
        this.head = head;
        this.bytes = bytes;
        this.at = offset;
        this.end = offset + count;
        this.trailers = trailers;
    }

    int left() {
        return end - at;
    }
}
