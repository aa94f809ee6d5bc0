package dev.treadle.web;

import dev.treadle.http.BodyException;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Ascii;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Finds the delimiters of a multipart body (RFC 2046 §5.1.1), wherever its reads happen to end. */
final class PartScanner {
    /** For the text before the first delimiter, and that after the last. */
    static final int MAX_IGNORED_BYTES = 64 * 1024;

    private static final int MAX_BUFFER_BYTES = 64 * 1024;
    static final int MAX_PADDING_BYTES = 64;
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long EACH_BYTE = 0x0101010101010101L;

    private enum Match {
        NO,
        YES,
        /** That depends on bytes that have not arrived. */
        PERHAPS
    }

    private final InputStream in;
    private final byte[] delimiter;
    private final byte[] buffer;
    private int position;
    private int limit;

    /** The bytes from the position up to here are known to be content. */
    private int contentEnd;

    private boolean atDelimiter;

    /** Whether the position is at the empty line after a head. In a part with no content, that begins the delimiter. */
    private boolean atEmptyLine;

    private boolean inPreamble = true;
    private boolean inputEnded;

    PartScanner(InputStream in, String boundary, int bufferBytes) {
        this.in = in;
        this.delimiter = Ascii.bytes("\r\n--" + boundary);
        this.buffer = new byte[bufferBytes];
        // The first delimiter needs no line end before it.
        buffer[limit++] = '\r';
        buffer[limit++] = '\n';
    }

    /** Always room for a head's longest line, or for the whole body. */
    static int bufferBytes(long bodyLength) {
        return (int) Math.min(MAX_BUFFER_BYTES - 4, bodyLength) + 4;
    }

    /** Follows the {@link #readLine} that found the end of a head. */
    void beginContent() {
        position -= 2;
        contentEnd = position;
        atEmptyLine = true;
    }

    /** Reads content, or returns -1 at a delimiter. */
    int read(byte[] into, int offset, int length) throws IOException {
        if (atEmptyLine && awaitContent() > 0) {
            position += 2;
        }
        atEmptyLine = false;
        int count = Math.min(length, awaitContent());
        System.arraycopy(buffer, position, into, offset, count);
        position += count;
        return count == 0 ? -1 : count;
    }

    /** Returns how much content is at the position, which is none only at a delimiter. */
    private int awaitContent() throws IOException {
        while (position >= contentEnd && !atDelimiter) {
            int at = position;
            Match match = Match.NO;
            while (match == Match.NO && (at = nextCr(at)) < limit) {
                match = match(at);
                at += match == Match.NO ? 1 : 0;
            }
            contentEnd = at;
            atDelimiter = match == Match.YES;
            if (contentEnd == position && !atDelimiter) {
                fill();
            }
        }
        return contentEnd - position;
    }

    /** Eight bytes a step. A boundary has no CR, so no byte is compared with the delimiter twice. */
    private int nextCr(int from) {
        int at = from;
        for (; at <= limit - Long.BYTES; at += Long.BYTES) {
            long differences = (long) WORD.get(buffer, at) ^ ('\r' * EACH_BYTE);
            long zeros = (differences - EACH_BYTE) & ~differences & (EACH_BYTE << 7);
            if (zeros != 0) {
                return at + (Long.numberOfTrailingZeros(zeros) >>> 3);
            }
        }
        while (at < limit && buffer[at] != '\r') {
            at++;
        }
        return at;
    }

    /** A line that only starts with the boundary is content. */
    private Match match(int at) {
        int known = Math.min(delimiter.length, limit - at);
        if (!Arrays.equals(buffer, at, at + known, delimiter, 0, known)) {
            return Match.NO;
        }
        int after = at + delimiter.length;
        boolean closes = after + 2 <= limit && buffer[after] == '-' && buffer[after + 1] == '-';
        int end = closes ? after + 2 : after;
        while (end < limit && end - after < MAX_PADDING_BYTES && Ascii.isBlank(buffer[end])) {
            end++;
        }
        if (end + 2 > limit) {
            // The last delimiter needs no line end, and some clients give it half of one.
            return closes && inputEnded && (end == limit || buffer[end] == '\r' || buffer[end] == '\n')
                    ? Match.YES
                    : Match.PERHAPS;
        }
        return buffer[end] == '\r' && buffer[end + 1] == '\n' ? Match.YES : Match.NO;
    }

    /** Skips to the head of the next part. Returns false at the last delimiter. */
    boolean nextPart() throws IOException {
        for (long skipped = 0; awaitContent() > 0; position = contentEnd) {
            skipped += contentEnd - position;
            checkIgnored(inPreamble ? skipped : 0);
        }
        inPreamble = false;
        if (buffer[position + delimiter.length] == '-') {
            skipEpilogue();
            return false;
        }
        atDelimiter = false;
        position += delimiter.length;
        readLine(MAX_PADDING_BYTES + 2);
        return true;
    }

    /** Only its end shows that a body was whole: a coding has its checksum there. */
    private void skipEpilogue() throws IOException {
        int skipped = limit - position;
        for (int count; !inputEnded && (count = in.read(buffer)) >= 0; ) {
            skipped += count;
            checkIgnored(skipped);
        }
    }

    private static void checkIgnored(long bytes) throws BodyException {
        if (bytes > MAX_IGNORED_BYTES) {
            throw new BodyException(
                    Status.CONTENT_TOO_LARGE,
                    "the multipart body has more than " + MAX_IGNORED_BYTES + " bytes outside its boundaries");
        }
    }

    /** Returns null if the line, with its end, is longer than {@code maxBytes}. */
    @Nullable
    String readLine(int maxBytes) throws IOException {
        for (int seen = 0; ; fill()) {
            int end = Ascii.indexOf(buffer, position + seen, Math.min(limit, position + maxBytes), '\n');
            if (end >= 0) {
                if (end == position || buffer[end - 1] != '\r') {
                    throw new BodyException(Status.BAD_REQUEST, "a line in the head of a part ends in LF, not CRLF");
                }
                String line = Ascii.text(buffer, position, end - 1);
                position = end + 1;
                contentEnd = position;
                return line;
            }
            seen = limit - position;
            if (seen >= maxBytes) {
                return null;
            }
        }
    }

    private void fill() throws IOException {
        if (position > 0) {
            System.arraycopy(buffer, position, buffer, 0, limit - position);
            limit -= position;
            position = 0;
            contentEnd = 0;
        }
        int count = in.read(buffer, limit, buffer.length - limit);
        if (count <= 0 && inputEnded) {
            throw new BodyException(
                    Status.BAD_REQUEST,
                    "the multipart body ends before its last boundary, or its lines do not end in CRLF");
        }
        inputEnded = count <= 0;
        limit += Math.max(0, count);
    }
}
