package dev.treadle.internal.base;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;

/** An output stream that is defined by its array write alone. Closing it does nothing. */
public abstract class BulkOutputStream extends OutputStream {
    /** Writes a valid range. */
    protected abstract void writeSome(byte[] bytes, int offset, int length) throws IOException;

    @Override
    public final void write(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        writeSome(bytes, offset, length);
    }

    @Override
    public final void write(int b) throws IOException {
        writeSome(new byte[] {(byte) b}, 0, 1);
    }
}
