package dev.treadle.internal.codec.websocket;

/** Checks UTF-8 (RFC 3629 §4) in pieces, and fails at the first byte that no valid text could have there. */
final class Utf8 {
    /** The state between two characters. Any other holds the bytes still due, and the range of the next one. */
    static final int WHOLE = 0;

    private static final long HIGH_BITS = 0x8080_8080_8080_8080L;

    private Utf8() {}

    /** Returns the state to go on with. */
    static int check(int before, byte[] bytes, int from, int to) throws BadFrameException {
        int state = before;
        for (int i = from; i < to; ) {
            if (state == WHOLE && i <= to - Long.BYTES && ((long) Frames.WORD.get(bytes, i) & HIGH_BITS) == 0) {
                i += Long.BYTES;
                continue;
            }
            int b = bytes[i++] & 0xff;
            if (state == WHOLE) {
                state = b < 0x80 ? WHOLE : afterLead(b);
            } else if (b < (state >> 8 & 0xff) || b > (state & 0xff)) {
                throw invalid();
            } else {
                state = state >> 16 == 1 ? WHOLE : due((state >> 16) - 1, 0x80, 0xbf);
            }
        }
        return state;
    }

    static void checkEnd(int state) throws BadFrameException {
        if (state != WHOLE) {
            throw invalid();
        }
    }

    /** The narrow ranges keep out overlong forms, surrogates, and whatever lies past U+10FFFF. */
    private static int afterLead(int lead) throws BadFrameException {
        if (lead < 0xc2 || lead > 0xf4) {
            throw invalid();
        }
        if (lead < 0xe0) {
            return due(1, 0x80, 0xbf);
        }
        return lead < 0xf0
                ? due(2, lead == 0xe0 ? 0xa0 : 0x80, lead == 0xed ? 0x9f : 0xbf)
                : due(3, lead == 0xf0 ? 0x90 : 0x80, lead == 0xf4 ? 0x8f : 0xbf);
    }

    private static int due(int count, int lowest, int highest) {
        return count << 16 | lowest << 8 | highest;
    }

    private static BadFrameException invalid() {
        return new BadFrameException(BadFrameException.INVALID_DATA, "text is not valid UTF-8");
    }
}
