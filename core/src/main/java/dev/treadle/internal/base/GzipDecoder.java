package dev.treadle.internal.base;

import java.io.IOException;
import java.io.InputStream;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import java.util.zip.ZipException;

/**
 * Reads the members of a gzip stream (RFC 1952), of which there may be none. The JDK's {@code GZIPInputStream} takes a
 * cut or a failure between two members for the end, and overflows the stack on a run of empty ones.
 */
public final class GzipDecoder extends BulkInputStream {
    private static final int MAGIC_AND_DEFLATE = 0x088b1f;
    private static final int HEADER_CRC = 2;
    private static final int EXTRA = 4;
    private static final int NAME = 8;
    private static final int COMMENT = 16;
    private static final int RESERVED = 0xe0;

    private final InputStream in;
    private final Inflater inflater = new Inflater(true);
    private final CRC32 crc = new CRC32();
    private final byte[] buffer = new byte[16 * 1024];
    private int position;
    private int limit;
    private boolean inMember;

    public GzipDecoder(InputStream in) {
        this.in = in;
    }

    /** Any fault of the format is a {@link ZipException}. */
    @Override
    protected int readSome(byte[] into, int offset, int count) throws IOException {
        while (inMember || hasInput()) {
            if (!inMember) {
                readHeader();
            }
            int made = inflate(into, offset, count);
            if (made > 0) {
                return made;
            }
            if (inflater.finished()) {
                readTrailer();
            } else {
                requireInput();
            }
        }
        return -1;
    }

    private int inflate(byte[] into, int offset, int count) throws ZipException {
        try {
            inflater.setInput(buffer, position, limit - position);
            int made = inflater.inflate(into, offset, count);
            position = limit - inflater.getRemaining();
            crc.update(into, offset, made);
            return made;
        } catch (DataFormatException e) {
            throw new ZipException(e.getMessage());
        }
    }

    private void readHeader() throws IOException {
        int start = number(4);
        int flags = start >>> 24;
        if ((start & 0xffffff) != MAGIC_AND_DEFLATE || (flags & RESERVED) != 0) {
            throw new ZipException("it has bytes that are no member");
        }
        discard(6); // The time, and notes on the compressor.
        discard((flags & EXTRA) == 0 ? 0 : number(2));
        for (int texts = Integer.bitCount(flags & (NAME | COMMENT)); texts > 0; ) {
            texts -= number(1) == 0 ? 1 : 0;
        }
        discard((flags & HEADER_CRC) == 0 ? 0 : 2);
        inMember = true;
    }

    private void readTrailer() throws IOException {
        if (number(4) != (int) crc.getValue() || number(4) != (int) inflater.getBytesWritten()) {
            throw new ZipException("its checksum or length is wrong");
        }
        inflater.reset();
        crc.reset();
        inMember = false;
    }

    private void discard(int bytes) throws IOException {
        for (int i = 0; i < bytes; i++) {
            requireInput();
            position++;
        }
    }

    /** The least significant byte comes first. */
    private int number(int bytes) throws IOException {
        int value = 0;
        for (int i = 0; i < bytes; i++) {
            requireInput();
            value |= (buffer[position++] & 0xff) << (8 * i);
        }
        return value;
    }

    private void requireInput() throws IOException {
        if (!hasInput()) {
            throw new ZipException("it ends early");
        }
    }

    private boolean hasInput() throws IOException {
        if (position == limit) {
            limit = Math.max(0, in.read(buffer));
            position = 0;
        }
        return position < limit;
    }

    /** Frees the inflater, and leaves the source open. */
    @Override
    public void close() {
        inflater.end();
    }
}
