package dev.treadle.internal.codec.http2;

/** Decodes the Huffman code of RFC 7541 Appendix B. The code is canonical, so the length of each symbol defines it. */
final class Huffman {
    private static final int END_OF_STRING = 256;
    private static final int SHORTEST = 5;
    private static final int LONGEST = 30;

    /** Codes up to this length, which are all that usual text has, are found with one lookup. */
    private static final int QUICK_BITS = 10;

    private static final byte[] LENGTHS = {
        13, 23, 28, 28, 28, 28, 28, 28, 28, 24, 30, 28, 28, 30, 28, 28, 28, 28, 28, 28, 28, 28, 30, 28, 28, 28, 28, 28,
        28, 28, 28, 28, 6, 10, 10, 12, 13, 6, 8, 11, 10, 10, 8, 11, 8, 6, 6, 6, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 7, 8, 15,
        6, 12, 10, 13, 6, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 8, 7, 8, 13, 19, 13, 14, 6,
        15, 5, 6, 5, 6, 5, 6, 6, 6, 5, 7, 7, 6, 6, 6, 5, 6, 7, 6, 5, 5, 6, 7, 7, 7, 7, 7, 15, 11, 14, 13, 28, 20, 22,
        20, 20, 22, 22, 22, 23, 22, 23, 23, 23, 23, 23, 24, 23, 24, 24, 22, 23, 24, 23, 23, 23, 23, 21, 22, 23, 22, 23,
        23, 24, 22, 21, 20, 22, 22, 23, 23, 21, 23, 22, 22, 24, 21, 22, 23, 23, 21, 21, 22, 21, 23, 22, 23, 23, 20, 22,
        22, 22, 23, 22, 22, 23, 26, 26, 20, 19, 22, 23, 22, 25, 26, 26, 26, 27, 27, 26, 24, 25, 19, 21, 26, 27, 27, 26,
        27, 24, 21, 21, 26, 26, 28, 27, 27, 27, 20, 24, 20, 21, 22, 21, 21, 23, 22, 22, 25, 25, 24, 24, 26, 23, 26, 27,
        26, 26, 27, 27, 27, 27, 27, 28, 27, 27, 27, 27, 27, 26, 30
    };

    /** The symbols in the order of their codes. */
    private static final int[] SYMBOLS = new int[LENGTHS.length];

    /** By length: the first code that is too large to have it, and what turns a code into its place in SYMBOLS. */
    private static final int[] LIMIT = new int[LONGEST + 1];

    private static final int[] OFFSET = new int[LONGEST + 1];

    /** By the next bits of input: a symbol above its length in the low byte, or 0 for a longer code. */
    private static final char[] QUICK = new char[1 << QUICK_BITS];

    static {
        int place = 0;
        for (int length = SHORTEST, code = 0; length <= LONGEST; length++, code <<= 1) {
            OFFSET[length] = place - code;
            for (int symbol = 0; symbol < LENGTHS.length; symbol++) {
                if (LENGTHS[symbol] == length) {
                    for (int rest = 0; length <= QUICK_BITS && rest < 1 << (QUICK_BITS - length); rest++) {
                        QUICK[code << (QUICK_BITS - length) | rest] = (char) (symbol << 8 | length);
                    }
                    SYMBOLS[place++] = symbol;
                    code++;
                }
            }
            LIMIT[length] = code;
        }
    }

    private Huffman() {}

    static int maxDecodedLength(int encodedLength) {
        return (int) (encodedLength * 8L / SHORTEST);
    }

    /** Decodes a range into an array that has room from {@code start} on, and returns where the result ends. */
    static int decode(byte[] bytes, int from, int to, byte[] into, int start) throws Http2Exception {
        int at = start;
        long bits = 0; // From the top down.
        int count = 0;
        for (int next = from; ; ) {
            if (count < LONGEST) {
                for (; count <= Long.SIZE - 8 && next < to; count += 8) {
                    bits |= (bytes[next++] & 0xffL) << (Long.SIZE - 8 - count);
                }
            }
            int quick = QUICK[(int) (bits >>> (Long.SIZE - QUICK_BITS))];
            int length = quick & 0xff;
            int symbol = quick >>> 8;
            if (quick == 0) {
                length = QUICK_BITS + 1;
                while (bits >>> (Long.SIZE - length) >= LIMIT[length]) {
                    length++;
                }
                symbol = SYMBOLS[(int) (bits >>> (Long.SIZE - length)) + OFFSET[length]];
            }
            if (length > count) {
                break;
            }
            if (symbol == END_OF_STRING) {
                throw Http2Exception.compression("a Huffman string holds the end-of-string symbol");
            }
            into[at++] = (byte) symbol;
            bits <<= length;
            count -= length;
        }
        // RFC 7541 §5.2
        if (count > 7 || Long.numberOfLeadingZeros(~bits) != count) {
            throw Http2Exception.compression("a Huffman string is not padded with up to seven ones");
        }
        return at;
    }
}
