package dev.treadle.internal.codec.http1;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.base.Log;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Parses one field section (RFC 9112 §5), as its bytes arrive. It resumes at the line that was cut short, and only once
 * that line is whole, so the work is linear however the input is split.
 */
final class FieldParser {
    /** Fields keep their array alive, and no budget counts it. If it has more than this besides them, they are copied out. */
    private static final int MAX_PINNED_BYTES = 8 * 1024;

    private final HeadLimits limits;
    private final String subject;

    private int[] index = new int[4 * HeaderBlock.STRIDE];
    private int count;
    private int known;

    /** Where the cursor stood when the index was written. It moves when the cursor's array grows. */
    private int origin;

    /** Bytes from the cursor's position that are whole lines, and that have been looked at. */
    private int parsed;

    private int seen;

    /** {@code skipped} bytes, a start line, precede the fields and count toward the limit. */
    FieldParser(HeadLimits limits, String subject, int skipped) {
        this.limits = limits;
        this.subject = subject;
        this.parsed = skipped;
    }

    /** Whether a parser that stopped in mid-line after {@code seen} bytes has nothing new to say. */
    static boolean stillInLine(ByteCursor in, int seen, int maxBytes) {
        return seen > 0
                && in.remaining() < maxBytes
                && Ascii.indexOf(in.array(), in.position() + seen, in.limit(), '\n') < 0;
    }

    /** Whether CRLF stands at {@code at}; false if more bytes are needed to tell. Anything else is refused. */
    static boolean atLineEnd(byte[] bytes, int at, int end, String where) throws BadMessageException {
        if (at + 1 < end && bytes[at] == '\r' && bytes[at + 1] == '\n') {
            return true;
        }
        if (at == end || (at + 1 == end && bytes[at] == '\r')) {
            return false;
        }
        throw unexpected(bytes, at, where);
    }

    static BadMessageException unexpected(byte[] bytes, int at, String where) {
        // RFC 9112 §2.2 permits a bare LF, but two parsers that disagree on it can be made to see different requests.
        return new BadMessageException(
                bytes[at] == '\n'
                        ? where + " ends in LF, not CRLF"
                        : where + " has the invalid character " + Log.quote(Ascii.text(bytes, at, at + 1)));
    }

    /** Returns the fields and consumes them with the empty line, or returns null and consumes nothing. */
    @Nullable
    HeaderBlock parse(ByteCursor in) throws BadMessageException {
        int maxBytes = limits.maxHeadBytes();
        if (!stillInLine(in, seen, maxBytes)) {
            byte[] bytes = in.array();
            int start = in.position();
            int end = start + Math.min(in.remaining(), maxBytes);
            moveIndexTo(start);
            int at = start + parsed;
            for (int next; at < end && bytes[at] != '\r' && (next = parseField(bytes, at, end)) > 0; ) {
                at = next;
            }
            if (at < end && bytes[at] == '\r' && atLineEnd(bytes, at, end, "header line")) {
                in.skip(at + 2 - start);
                if (bytes.length - (at - start) > MAX_PINNED_BYTES) {
                    moveIndexTo(0);
                    return new HeaderBlock(Arrays.copyOfRange(bytes, start, at + 2), index, count, known);
                }
                return new HeaderBlock(bytes, index, count, known);
            }
            parsed = at - start;
        }
        seen = in.remaining();
        if (seen >= maxBytes) {
            throw new BadMessageException(
                    431, subject + " exceeds " + maxBytes + " bytes (maxHeadBytes): no end after " + seen);
        }
        return null;
    }

    /** Returns the start of the next line, or 0 if this one is not whole yet. */
    private int parseField(byte[] bytes, int start, int end) throws BadMessageException {
        int colon = start;
        while (colon < end && Ascii.isToken(bytes[colon])) {
            colon++;
        }
        if (colon == end) {
            return 0;
        }
        if (bytes[colon] != ':' || colon == start) {
            throw badName(bytes, start, colon);
        }
        int valueStart = colon + 1;
        while (valueStart < end && Ascii.isBlank(bytes[valueStart])) {
            valueStart++;
        }
        int lineEnd = Ascii.endOfFieldText(bytes, valueStart, end);
        if (!atLineEnd(bytes, lineEnd, end, "header line")) {
            return 0;
        }
        int valueEnd = lineEnd;
        while (valueEnd > valueStart && Ascii.isBlank(bytes[valueEnd - 1])) {
            valueEnd--;
        }
        if (count == limits.maxHeaderCount()) {
            throw new BadMessageException(
                    431, subject + " exceeds " + count + " fields (maxHeaderCount): at least " + (count + 1));
        }
        int at = count++ * HeaderBlock.STRIDE;
        if (at == index.length) {
            index = Arrays.copyOf(index, Math.max(20 * HeaderBlock.STRIDE, at * 2));
        }
        index[at] = start;
        index[at + 1] = colon;
        index[at + 2] = valueStart;
        index[at + 3] = valueEnd;
        known |= KnownHeader.bitOf(bytes, start, colon);
        return lineEnd + 2;
    }

    private static BadMessageException badName(byte[] bytes, int start, int stop) {
        String name = Log.quote(Ascii.text(bytes, start, stop));
        if (Ascii.isBlank(bytes[stop])) {
            return new BadMessageException(
                    stop == start
                            ? "header line starts with whitespace; line folding is not allowed"
                            : "header name " + name + " is followed by whitespace, not a colon");
        }
        return switch (bytes[stop]) {
            case ':' -> new BadMessageException("header name is empty");
            case '\r' -> new BadMessageException("header line " + name + " has no colon");
            default -> unexpected(bytes, stop, "header line");
        };
    }

    private void moveIndexTo(int start) {
        if (start != origin) {
            for (int i = 0; i < count * HeaderBlock.STRIDE; i++) {
                index[i] += start - origin;
            }
            origin = start;
        }
    }
}
