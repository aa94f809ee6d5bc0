package dev.treadle.tls;

import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.security.spec.InvalidKeySpecException;
import java.util.Arrays;

/** A cursor over DER values (X.690), with just enough to unwrap and rewrap a private key. */
final class Der {
    static final int INTEGER = 0x02;
    static final int OCTET_STRING = 0x04;
    static final int OID = 0x06;
    static final int SEQUENCE = 0x30;
    static final int CONTEXT_0 = 0xa0;

    private final byte[] bytes;
    private int position;

    Der(byte[] bytes) {
        this.bytes = bytes;
    }

    static byte[] encode(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (length < 0x80) {
            out.write(length);
        } else {
            int octets = Integer.BYTES - Integer.numberOfLeadingZeros(length) / 8;
            out.write(0x80 | octets);
            while (octets-- > 0) {
                out.write(length >>> (8 * octets));
            }
        }
        for (byte[] part : parts) {
            out.writeBytes(part);
        }
        return out.toByteArray();
    }

    boolean nextIs(int tag) {
        return position < bytes.length && (bytes[position] & 0xff) == tag;
    }

    /** Returns the contents of the next value, which must have this tag. */
    byte[] read(int tag) throws InvalidKeySpecException {
        require(octet() == tag);
        int length = octet();
        if (length >= 0x80) {
            int octets = length & 0x7f;
            require(octets >= 1 && octets <= 3);
            for (length = 0; octets > 0; octets--) {
                length = (length << 8) | octet();
            }
        }
        require(length <= bytes.length - position);
        position += length;
        return Arrays.copyOfRange(bytes, position - length, position);
    }

    Der sequence() throws InvalidKeySpecException {
        return new Der(read(SEQUENCE));
    }

    int integer() throws InvalidKeySpecException {
        byte[] value = read(INTEGER);
        require(value.length >= 1 && value.length <= Integer.BYTES);
        return new BigInteger(value).intValue();
    }

    /** Returns an object identifier in dotted form (X.690 §8.19). */
    String oid() throws InvalidKeySpecException {
        StringBuilder dotted = new StringBuilder();
        long arc = 0;
        for (byte octet : read(OID)) {
            arc = (arc << 7) | (octet & 0x7f);
            if (octet >= 0) {
                if (dotted.isEmpty()) {
                    long first = Math.min(arc / 40, 2);
                    dotted.append(first);
                    arc -= 40 * first;
                }
                dotted.append('.').append(arc);
                arc = 0;
            }
        }
        return dotted.toString();
    }

    private int octet() throws InvalidKeySpecException {
        require(position < bytes.length);
        return bytes[position++] & 0xff;
    }

    private static void require(boolean wellFormed) throws InvalidKeySpecException {
        if (!wellFormed) {
            throw new InvalidKeySpecException("malformed DER");
        }
    }
}
