package dev.treadle.internal.codec.http2;

import java.util.ArrayList;
import java.util.List;

/** Decodes one direction's field blocks to {@code name: value} lines, for tests. */
public final class BlockDecoder {
    private final HpackDecoder decoder = new HpackDecoder();

    public List<String> decode(byte[] block) {
        List<String> fields = new ArrayList<>();
        try {
            decoder.decode(block, 0, block.length, 1 << 20, field -> fields.add(field.name() + ": " + field.value()));
        } catch (Http2Exception e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        return fields;
    }
}
