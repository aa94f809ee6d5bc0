package dev.treadle.internal.codec.http2;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.KnownHeader;
import org.jspecify.annotations.Nullable;

/**
 * One field as {@code name: value} bytes, which is how a header block holds it. It is checked and classified once, so
 * a field that a peer then sends by its index costs only a copy.
 */
final class Field {
    /** What RFC 7541 §4.1 counts for an entry beside its text. */
    private static final int OVERHEAD = 32;

    static final int SEPARATOR_BYTES = 2;

    enum Kind {
        METHOD,
        SCHEME,
        AUTHORITY,
        PATH,
        PROTOCOL,
        STATUS,
        ORDINARY,
        COOKIE,
        /** It speaks for an HTTP/1.1 connection: RFC 9113 §8.2.2. */
        CONNECTION_SPECIFIC,
        /** It breaks RFC 9113 §8.2.1, or is an unknown pseudo-header. */
        INVALID;

        boolean isPseudo() {
            return compareTo(STATUS) <= 0;
        }
    }

    final byte[] line;
    final int nameLength;
    final Kind kind;

    /** Its {@link KnownHeader#bit}, or 0. */
    final int known;

    // Threads that race to decode a static field's get equal results.
    private @Nullable String value;

    Field(byte[] line, int nameLength) {
        this.line = line;
        this.nameLength = nameLength;
        this.kind = nameLength == 0 || !hasValidValue(line, nameLength) ? Kind.INVALID : kindOf(line, nameLength);
        this.known = kind == Kind.ORDINARY ? KnownHeader.bitOf(line, 0, nameLength) : 0;
    }

    static Field of(String name, String value) {
        return new Field(Ascii.bytes(name + ": " + value), name.length());
    }

    private static boolean hasValidValue(byte[] line, int nameLength) {
        int start = nameLength + SEPARATOR_BYTES;
        return start == line.length
                || (Ascii.endOfFieldText(line, start, line.length) == line.length
                        && !Ascii.isBlank(line[start])
                        && !Ascii.isBlank(line[line.length - 1]));
    }

    private static Kind kindOf(byte[] line, int nameLength) {
        if (line[0] == ':') {
            return switch (Ascii.text(line, 1, nameLength)) {
                case "method" -> Kind.METHOD;
                case "scheme" -> Kind.SCHEME;
                case "authority" -> Kind.AUTHORITY;
                case "path" -> Kind.PATH;
                case "protocol" -> Kind.PROTOCOL;
                case "status" -> Kind.STATUS;
                default -> Kind.INVALID;
            };
        }
        for (int i = 0; i < nameLength; i++) {
            if (!Ascii.isToken(line[i]) || (line[i] >= 'A' && line[i] <= 'Z')) {
                return Kind.INVALID;
            }
        }
        if (isConnectionSpecific(line, 0, nameLength, nameLength + SEPARATOR_BYTES, line.length)) {
            return Kind.CONNECTION_SPECIFIC;
        }
        return Ascii.equalsIgnoreCase(line, 0, nameLength, "cookie") ? Kind.COOKIE : Kind.ORDINARY;
    }

    static boolean isConnectionSpecific(byte[] bytes, int from, int to, int valueFrom, int valueTo) {
        return switch (to - from) {
            case 2 ->
                Ascii.equalsIgnoreCase(bytes, from, to, "te")
                        && !Ascii.equalsIgnoreCase(bytes, valueFrom, valueTo, "trailers");
            case 7 -> Ascii.equalsIgnoreCase(bytes, from, to, "upgrade");
            case 10 ->
                Ascii.equalsIgnoreCase(bytes, from, to, "connection")
                        || Ascii.equalsIgnoreCase(bytes, from, to, "keep-alive");
            case 16 -> Ascii.equalsIgnoreCase(bytes, from, to, "proxy-connection");
            case 17 -> Ascii.equalsIgnoreCase(bytes, from, to, "transfer-encoding");
            default -> false;
        };
    }

    int valueStart() {
        return nameLength + SEPARATOR_BYTES;
    }

    int valueLength() {
        return line.length - valueStart();
    }

    String name() {
        return Ascii.text(line, 0, nameLength);
    }

    String value() {
        String text = value;
        if (text == null) {
            text = Ascii.text(line, valueStart(), line.length);
            value = text;
        }
        return text;
    }

    /** Its size in a table, or in a header list. */
    int size() {
        return sizeOf(nameLength, valueLength());
    }

    static int sizeOf(int nameLength, int valueLength) {
        return nameLength + valueLength + OVERHEAD;
    }
}
