package dev.treadle.internal.codec.http2;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import java.util.Arrays;
import java.util.Set;

/**
 * Encodes the field blocks of one direction of a connection. Blocks must reach the peer in the order they were encoded.
 *
 * <p>Fields that repeat go by index, which is nearly all that there is to gain. Strings are not Huffman-coded.
 */
public final class HpackEncoder {
    private static final int METHOD = 2;
    private static final int PATH = 4;
    private static final int SCHEME = 6;
    private static final int STATUS = 8;
    private static final int AUTHORITY = 1;
    private static final int CONTENT_LENGTH = 28;
    private static final int DATE = 33;

    /** Kept out of every table, where their length could be learnt by guessing: RFC 7541 §7.1.3. */
    private static final Set<String> SECRET = Set.of("authorization", "proxy-authorization", "cookie", "set-cookie");

    /** These seldom repeat, and would only push out what does. */
    private static final Set<String> CHANGING =
            Set.of(":path", "age", "content-range", "etag", "last-modified", "location", "range");

    private static final long SECRET_BITS = staticIndexes(SECRET);
    private static final long CHANGING_BITS = staticIndexes(CHANGING);

    private final FieldTable table = new FieldTable();

    /** The least capacity that the peer has set since the last block, or -1 if it has set none. */
    private int leastCapacity = -1;

    private int wantedCapacity;

    private static long staticIndexes(Set<String> names) {
        long bits = 0;
        for (int index = 1; index <= FieldTable.LAST_STATIC; index++) {
            bits |= names.contains(FieldTable.staticField(index).name()) ? 1L << index : 0;
        }
        return bits;
    }

    /** Takes the peer's {@code SETTINGS_HEADER_TABLE_SIZE}. */
    public void limitTable(long capacity) {
        wantedCapacity = (int) Math.min(capacity, FieldTable.DEFAULT_CAPACITY);
        if (leastCapacity >= 0 || wantedCapacity != table.capacity()) {
            leastCapacity = leastCapacity < 0 ? wantedCapacity : Math.min(leastCapacity, wantedCapacity);
        }
    }

    /** Begins a block, with any change of the table's size: RFC 7541 §4.2. */
    public void begin(ByteBuilder out) {
        if (leastCapacity >= 0) {
            resize(out, leastCapacity);
            if (wantedCapacity != leastCapacity) {
                resize(out, wantedCapacity);
            }
            leastCapacity = -1;
        }
    }

    private void resize(ByteBuilder out, int capacity) {
        integer(out, 0x20, 5, capacity);
        table.resize(capacity);
    }

    public void status(ByteBuilder out, int code) {
        if (code == 200) {
            out.append(0x80 | STATUS);
        } else {
            named(out, STATUS, Ascii.bytes(Integer.toString(code)));
        }
    }

    public void request(ByteBuilder out, String method, String scheme, String authority, String path) {
        named(out, METHOD, Ascii.bytes(method));
        named(out, SCHEME, Ascii.bytes(scheme));
        named(out, AUTHORITY, Ascii.bytes(authority));
        named(out, PATH, Ascii.bytes(path));
    }

    public void date(ByteBuilder out, byte[] date) {
        named(out, DATE, date);
    }

    public void contentLength(ByteBuilder out, long length) {
        integer(out, 0, 4, CONTENT_LENGTH);
        int at = out.extend(1);
        out.appendDecimal(length);
        out.array()[at] = (byte) (out.length() - at - 1);
    }

    /** Writes fields, other than Content-Length and those that speak for an HTTP/1.1 connection. */
    public void fields(ByteBuilder out, HeaderBlock fields) {
        fields(out, fields, 0);
    }

    /** {@link #fields(ByteBuilder, HeaderBlock)}, less a set of {@link KnownHeader#bit}s. */
    public void fields(ByteBuilder out, HeaderBlock fields, int except) {
        byte[] bytes = fields.array();
        for (int field = 0; field < fields.size(); field++) {
            int from = fields.nameStart(field);
            int to = fields.nameEnd(field);
            int valueFrom = fields.valueStart(field);
            int valueTo = fields.valueEnd(field);
            if (!fields.isAmong(field, except | KnownHeader.CONTENT_LENGTH.bit())
                    && !Field.isConnectionSpecific(bytes, from, to, valueFrom, valueTo)) {
                field(out, bytes, from, to - from, bytes, valueFrom, valueTo - valueFrom);
            }
        }
    }

    /** Writes any one field. */
    public void field(ByteBuilder out, String name, String value) {
        field(out, Ascii.bytes(name), 0, name.length(), Ascii.bytes(value), 0, value.length());
    }

    private void named(ByteBuilder out, int nameIndex, byte[] value) {
        Field name = FieldTable.staticField(nameIndex);
        field(out, name.line, 0, name.nameLength, value, 0, value.length);
    }

    private void field(
            ByteBuilder out, byte[] name, int nameFrom, int nameLength, byte[] value, int valueFrom, int valueLength) {
        // The dynamic table comes first: it has what this connection repeats. Lengths rule out nearly every entry.
        int nameIndex = 0;
        for (int i = 0, last = table.lastIndex(), dynamic = last - FieldTable.LAST_STATIC; i < last; i++) {
            int index = i < dynamic ? FieldTable.LAST_STATIC + 1 + i : i - dynamic + 1;
            Field entry = table.get(index);
            if (entry.nameLength == nameLength && isNamed(entry, name, nameFrom)) {
                if (Arrays.equals(
                        entry.line, entry.valueStart(), entry.line.length, value, valueFrom, valueFrom + valueLength)) {
                    integer(out, 0x80, 7, index);
                    return;
                }
                nameIndex = index;
            }
        }
        long bit = nameIndex <= FieldTable.LAST_STATIC ? 1L << nameIndex : 0;
        boolean indexed = ((SECRET_BITS | CHANGING_BITS) & bit) == 0
                && Field.sizeOf(nameLength, valueLength) <= table.capacity() / 4;
        byte[] line = new byte[nameLength + Field.SEPARATOR_BYTES + (indexed ? valueLength : 0)];
        for (int i = 0; i < nameLength; i++) {
            line[i] = lowerCase(name[nameFrom + i]);
        }
        integer(out, indexed ? 0x40 : (SECRET_BITS & bit) != 0 ? 0x10 : 0, indexed ? 6 : 4, nameIndex);
        if (nameIndex == 0) {
            string(out, line, 0, nameLength);
        }
        string(out, value, valueFrom, valueLength);
        if (indexed) {
            System.arraycopy(value, valueFrom, line, nameLength + Field.SEPARATOR_BYTES, valueLength);
            table.add(new Field(line, nameLength));
        }
    }

    private static boolean isNamed(Field entry, byte[] name, int from) {
        for (int i = entry.nameLength - 1; i >= 0; i--) {
            if (entry.line[i] != lowerCase(name[from + i])) {
                return false;
            }
        }
        return true;
    }

    private static byte lowerCase(byte b) {
        return b >= 'A' && b <= 'Z' ? (byte) (b | 0x20) : b;
    }

    private static void string(ByteBuilder out, byte[] bytes, int from, int length) {
        integer(out, 0, 7, length);
        out.append(bytes, from, length);
    }

    private static void integer(ByteBuilder out, int pattern, int prefixBits, int value) {
        int full = (1 << prefixBits) - 1;
        out.append(pattern | Math.min(value, full));
        if (value >= full) {
            int rest = value - full;
            for (; rest >= 0x80; rest >>>= 7) {
                out.append(rest | 0x80);
            }
            out.append(rest);
        }
    }
}
