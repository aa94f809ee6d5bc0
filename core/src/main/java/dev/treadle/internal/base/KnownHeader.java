package dev.treadle.internal.base;

import org.jspecify.annotations.Nullable;

/** The fields that the protocol itself acts on. A header block notes which it has, so absent ones cost no search. */
public enum KnownHeader {
    CONNECTION("Connection"),
    CONTENT_LENGTH("Content-Length"),
    DATE("Date"),
    EXPECT("Expect"),
    HOST("Host"),
    TRANSFER_ENCODING("Transfer-Encoding"),
    UPGRADE("Upgrade");

    private final String fieldName;

    KnownHeader(String fieldName) {
        this.fieldName = fieldName;
    }

    public String fieldName() {
        return fieldName;
    }

    /** This field's place in a set held as an {@code int}. */
    @SuppressWarnings("EnumOrdinal")
    public int bit() {
        return 1 << ordinal();
    }

    /** The {@link #bit} of the field named in the range, or 0. */
    public static int bitOf(byte[] bytes, int from, int to) {
        KnownHeader candidate = candidate(to - from, bytes[from] | 0x20);
        return candidate != null && Ascii.equalsIgnoreCase(bytes, from, to, candidate.fieldName) ? candidate.bit() : 0;
    }

    private static @Nullable KnownHeader candidate(int length, int initial) {
        return switch (length) {
            case 4 -> initial == 'h' ? HOST : DATE;
            case 6 -> EXPECT;
            case 7 -> UPGRADE;
            case 10 -> CONNECTION;
            case 14 -> CONTENT_LENGTH;
            case 17 -> TRANSFER_ENCODING;
            default -> null;
        };
    }
}
