package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads server-sent events of one data line each, from a body that may be chunked. Comments are skipped. */
final class EventLines implements Decoder {
    private static final String DATA = "data:";

    private long chunkLeft;
    private int nextChunk;
    private int column;
    private boolean comment;
    private int length;

    EventLines(boolean chunked) {
        chunkLeft = chunked ? 0 : Long.MAX_VALUE;
    }

    @Override
    public int next(ByteBuffer in) throws IOException {
        while (in.hasRemaining()) {
            byte octet = in.get();
            if (chunkLeft == 0) {
                framing(octet);
                continue;
            }
            chunkLeft--;
            if (octet != '\n') {
                character(octet);
            } else if (column > 0) {
                column = 0;
            } else if (length > 0) {
                int whole = length;
                length = 0;
                return whole;
            }
        }
        return INCOMPLETE;
    }

    /** The line break that ends a chunk reads as a size of 0, after which framing simply goes on. */
    private void framing(byte octet) {
        if (octet == '\n') {
            chunkLeft = nextChunk;
            nextChunk = 0;
        } else if (octet != '\r') {
            nextChunk = 16 * nextChunk + Character.digit(octet, 16);
        }
    }

    private void character(byte octet) throws IOException {
        int index = column++;
        if (index == 0) {
            comment = octet == ':';
        }
        if (comment || (index == DATA.length() && octet == ' ')) {
            return;
        }
        if (octet != (index < DATA.length() ? DATA.charAt(index) : 'x')) {
            throw new IOException("an event had 0x%02x in column %d".formatted(octet, index));
        }
        if (index >= DATA.length()) {
            length++;
        }
    }
}
