package dev.treadle.internal.base;

import java.util.Arrays;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Header fields as valid {@code name: value} bytes with an index into them. Immutable. A received block points into the
 * bytes as they were read, and text is decoded only on request.
 */
public final class HeaderBlock {
    /** Index entries per field: where its name starts and ends, then where its value starts and ends. */
    public static final int STRIDE = 4;

    public static final HeaderBlock EMPTY = new HeaderBlock(new byte[0], new int[0], 0, 0);

    private final byte[] bytes;
    private final int[] index;
    private final int size;
    private final int known;

    /** Takes both arrays as they are. {@code known} has the bit of each {@link KnownHeader} present. */
    public HeaderBlock(byte[] bytes, int[] index, int size, int known) {
        this.bytes = bytes;
        this.index = index;
        this.size = size;
        this.known = known;
    }

    public int size() {
        return size;
    }

    /** The backing array, which must not be changed. */
    public byte[] array() {
        return bytes;
    }

    public int nameStart(int field) {
        return index[field * STRIDE];
    }

    public int nameEnd(int field) {
        return index[field * STRIDE + 1];
    }

    public int valueStart(int field) {
        return index[field * STRIDE + 2];
    }

    public int valueEnd(int field) {
        return index[field * STRIDE + 3];
    }

    public String name(int field) {
        return Ascii.text(bytes, nameStart(field), nameEnd(field));
    }

    public String value(int field) {
        return Ascii.text(bytes, valueStart(field), valueEnd(field));
    }

    public boolean has(KnownHeader header) {
        return (known & header.bit()) != 0;
    }

    /** Whether a field is one of a set of {@link KnownHeader#bit}s. */
    public boolean isAmong(int field, int headers) {
        return (known & headers) != 0 && (KnownHeader.bitOf(bytes, nameStart(field), nameEnd(field)) & headers) != 0;
    }

    public boolean isNamed(int field, String name) {
        return Ascii.equalsIgnoreCase(bytes, nameStart(field), nameEnd(field), name);
    }

    /** The first field at or after {@code from} with this name, or -1. */
    public int find(String name, int from) {
        for (int field = from; field < size; field++) {
            if (isNamed(field, name)) {
                return field;
            }
        }
        return -1;
    }

    public int find(KnownHeader header, int from) {
        return has(header) ? find(header.fieldName(), from) : -1;
    }

    public @Nullable String first(String name) {
        int field = find(name, 0);
        return field < 0 ? null : value(field);
    }

    /** Whether any field with this name lists {@code token} among its comma-separated values, in any case. */
    public boolean lists(String name, String token) {
        for (int field = find(name, 0); field >= 0; field = find(name, field + 1)) {
            int end = valueEnd(field);
            for (int start = valueStart(field); start < end; ) {
                int comma = Ascii.indexOf(bytes, start, end, ',');
                int next = comma < 0 ? end : comma;
                int stop = next;
                while (start < stop && Ascii.isBlank(bytes[start])) {
                    start++;
                }
                while (stop > start && Ascii.isBlank(bytes[stop - 1])) {
                    stop--;
                }
                if (Ascii.equalsIgnoreCase(bytes, start, stop, token)) {
                    return true;
                }
                start = next + 1;
            }
        }
        return false;
    }

    public boolean lists(KnownHeader header, String token) {
        return has(header) && lists(header.fieldName(), token);
    }

    /** A field's value as {@code 1*DIGIT}, or -1 if it is anything else or does not fit a {@code long}. */
    public long number(int field) {
        long number = 0;
        for (int i = valueStart(field); i < valueEnd(field); i++) {
            int digit = bytes[i] - '0';
            if (digit < 0 || digit > 9 || number > (Long.MAX_VALUE - digit) / 10) {
                return -1;
            }
            number = number * 10 + digit;
        }
        return valueStart(field) == valueEnd(field) ? -1 : number;
    }

    /** Appends a field as {@code name: value}, with no line end. */
    public void appendTo(ByteBuilder out, int field) {
        out.append(bytes, nameStart(field), valueEnd(field) - nameStart(field));
    }

    /** Collects fields, refusing any that could change the structure of a message. */
    public static final class Builder {
        private final ByteBuilder bytes = new ByteBuilder(128);
        private int[] index = new int[4 * STRIDE];
        private int size;
        private int known;

        public Builder add(String name, String value) {
            if (!Ascii.isToken(name)) {
                throw new IllegalArgumentException("header name " + Log.quote(name) + " is not a token");
            }
            for (int i = 0; i < value.length(); i++) {
                if (!Ascii.isFieldText(value.charAt(i))) {
                    throw new IllegalArgumentException("value of header " + Log.quote(name) + " has "
                            + Log.quote(value.substring(i, i + 1)) + " at index " + i
                            + "; a header can hold only printable Latin-1 text");
                }
            }
            int start = bytes.length();
            bytes.append(name);
            bytes.append(':');
            bytes.append(' ');
            bytes.append(value.trim());
            record(start, name.length(), name.length() + 2);
            return this;
        }

        /** Adds every field of a block, other than those named {@code except}. */
        public Builder addAll(HeaderBlock block, @Nullable String except) {
            return addIf(block, field -> except == null || !block.isNamed(field, except));
        }

        /** Adds the fields of a block whose numbers pass a test. */
        public Builder addIf(HeaderBlock block, IntPredicate wanted) {
            for (int field = 0; field < block.size; field++) {
                if (wanted.test(field)) {
                    int start = bytes.length();
                    int origin = block.nameStart(field);
                    block.appendTo(bytes, field);
                    record(start, block.nameEnd(field) - origin, block.valueStart(field) - origin);
                }
            }
            return this;
        }

        private void record(int start, int nameLength, int valueOffset) {
            int at = size++ * STRIDE;
            if (at == index.length) {
                index = Arrays.copyOf(index, at * 2);
            }
            index[at] = start;
            index[at + 1] = start + nameLength;
            index[at + 2] = start + valueOffset;
            index[at + 3] = bytes.length();
            known |= KnownHeader.bitOf(bytes.array(), start, start + nameLength);
        }

        /** The builder only ever appends, so the block can share its arrays and the builder can go on. */
        public HeaderBlock build() {
            return new HeaderBlock(bytes.array(), index, size, known);
        }
    }
}
