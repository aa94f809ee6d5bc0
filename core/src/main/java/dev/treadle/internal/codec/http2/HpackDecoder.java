package dev.treadle.internal.codec.http2;

import java.util.Arrays;
import java.util.function.Consumer;

/** Decodes the field blocks of one direction of a connection (RFC 7541 §3). Every block must pass through, in order. */
final class HpackDecoder {
    private static final byte[] NONE = {};

    private final FieldTable table = new FieldTable();

    // The block that is being decoded.
    private byte[] bytes = NONE;
    private int at;
    private int end;
    private long literalBytesLeft;

    /** {@code maxLiteralBytes} bounds the work: two bytes of input can copy a name of four thousand. */
    void decode(byte[] block, int from, int to, long maxLiteralBytes, Consumer<Field> sink) throws Http2Exception {
        literalBytesLeft = maxLiteralBytes;
        bytes = block;
        at = from;
        end = to;
        for (boolean first = true; at < end; ) {
            int start = bytes[at] & 0xff;
            if ((start & 0xe0) == 0x20) {
                resize(first);
                continue;
            }
            first = false;
            if (start >= 0x80) {
                sink.accept(lookUp(integer(7)));
            } else if (start >= 0x40) {
                Field field = literal(integer(6));
                table.add(field);
                sink.accept(field);
            } else {
                sink.accept(literal(integer(4)));
            }
        }
        bytes = NONE;
    }

    /** RFC 7541 §4.2. */
    private void resize(boolean beforeAnyField) throws Http2Exception {
        int capacity = integer(5);
        if (!beforeAnyField) {
            throw Http2Exception.compression("a table size update follows a field");
        }
        if (capacity > FieldTable.DEFAULT_CAPACITY) {
            throw Http2Exception.compression("table size " + capacity + " exceeds " + FieldTable.DEFAULT_CAPACITY);
        }
        table.resize(capacity);
    }

    private Field lookUp(int index) throws Http2Exception {
        if (index < 1 || index > table.lastIndex()) {
            throw Http2Exception.compression("index " + index + " is not in the table");
        }
        return table.get(index);
    }

    private Field literal(int nameIndex) throws Http2Exception {
        byte[] name = nameIndex == 0 ? string(0) : lookUp(nameIndex).line;
        int nameLength = nameIndex == 0 ? name.length : table.get(nameIndex).nameLength;
        byte[] line = string(nameLength + Field.SEPARATOR_BYTES);
        literalBytesLeft -= line.length;
        if (literalBytesLeft < 0) {
            throw new Http2Exception(ErrorCode.ENHANCE_YOUR_CALM, "a field block decodes to many times maxHeadBytes");
        }
        System.arraycopy(name, 0, line, 0, nameLength);
        line[nameLength] = ':';
        line[nameLength + 1] = ' ';
        return new Field(line, nameLength);
    }

    /** Returns an array that has a string after {@code room} free bytes: RFC 7541 §5.2. */
    private byte[] string(int room) throws Http2Exception {
        boolean huffman = at < end && bytes[at] < 0;
        int length = integer(7);
        if (length > end - at) {
            throw Http2Exception.compression("a string runs past the end of its block");
        }
        int from = at;
        at += length;
        byte[] result = new byte[room + (huffman ? Huffman.maxDecodedLength(length) : length)];
        if (huffman) {
            return Arrays.copyOf(result, Huffman.decode(bytes, from, at, result, room));
        }
        System.arraycopy(bytes, from, result, room, length);
        return result;
    }

    /** RFC 7541 §5.1. */
    private int integer(int prefixBits) throws Http2Exception {
        int full = (1 << prefixBits) - 1;
        long value = nextByte() & full;
        if (value == full) {
            int part;
            int shift = 0;
            do {
                part = nextByte();
                value += (long) (part & 0x7f) << shift;
                shift += 7;
                if (value > Integer.MAX_VALUE || shift > 35) {
                    throw Http2Exception.compression("an integer is too large");
                }
            } while (part >= 0x80);
        }
        return (int) value;
    }

    private int nextByte() throws Http2Exception {
        if (at == end) {
            throw Http2Exception.compression("a field block ends in the middle of a field");
        }
        return bytes[at++] & 0xff;
    }
}
