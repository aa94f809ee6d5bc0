package dev.treadle.internal.codec.http1;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Finds the content of one body in the input, by length or in chunks (RFC 9112 §7.1). It copies nothing. */
public final class BodyDecoder {
    /** Returned by {@link #next} at the end of the body. */
    public static final int END = -1;

    private static final String SIZE_LINE = "chunk size line";
    private static final int MAX_SIZE_LINE_BYTES = 4096;

    /** A size line may be this long for nothing. Beyond it, all of them may add this much more than the content. */
    private static final int PLAIN_SIZE_LINE_BYTES = 20;

    private static final int MAX_PADDING_BYTES = 64 * 1024;

    private enum State {
        SIZE,
        DATA,
        AFTER_DATA,
        TRAILERS,
        DONE
    }

    private final HeadLimits limits;
    private final boolean chunked;
    private State state;
    private long remaining;
    private long padding;
    private int seen;
    private @Nullable FieldParser trailerParser;
    private @Nullable HeaderBlock trailers;

    /** {@code length} is a number of bytes or {@link RequestHead#CHUNKED}. */
    public BodyDecoder(long length, HeadLimits limits) {
        this.limits = limits;
        this.chunked = length == RequestHead.CHUNKED;
        this.state = chunked ? State.SIZE : State.DATA;
        this.remaining = Math.max(length, 0);
        if (length == 0) {
            finish(HeaderBlock.EMPTY);
        }
    }

    /** Checks the framing of as much of a chunked body as is in the cursor, without consuming it. */
    public static void checkChunks(ByteCursor in, HeadLimits limits) throws BadMessageException {
        ByteCursor ahead = in.duplicate();
        BodyDecoder decoder = new BodyDecoder(RequestHead.CHUNKED, limits);
        for (int count; (count = decoder.next(ahead)) > 0; ) {
            decoder.consume(ahead, count);
        }
    }

    /** The trailers, or null before the end. */
    public @Nullable HeaderBlock trailers() {
        return trailers;
    }

    /** How many bytes of content are certain to follow. */
    public long remaining() {
        return remaining;
    }

    /**
     * Consumes framing, and returns how many bytes of content are at the cursor: 0 if more input is needed, or {@link
     * #END}. The caller takes any part of them with {@link #consume}.
     */
    public int next(ByteCursor in) throws BadMessageException {
        while (true) {
            switch (state) {
                case DATA -> {
                    return (int) Math.min(remaining, in.remaining());
                }
                case AFTER_DATA -> {
                    if (!FieldParser.atLineEnd(in.array(), in.position(), in.limit(), "end of chunk")) {
                        return 0;
                    }
                    in.skip(2);
                    state = State.SIZE;
                }
                case SIZE -> {
                    if (!awaitSize(in)) {
                        return 0;
                    }
                    state = remaining == 0 ? State.TRAILERS : State.DATA;
                }
                case TRAILERS -> {
                    if (trailerParser == null) {
                        trailerParser = new FieldParser(limits, "trailer section", 0);
                    }
                    HeaderBlock fields = trailerParser.parse(in);
                    if (fields == null) {
                        return 0;
                    }
                    finish(fields);
                }
                case DONE -> {
                    return END;
                }
            }
        }
    }

    public void consume(ByteCursor in, int count) {
        in.skip(count);
        remaining -= count;
        padding = Math.max(0, padding - count);
        if (remaining == 0 && chunked) {
            state = State.AFTER_DATA;
        } else if (remaining == 0) {
            finish(HeaderBlock.EMPTY);
        }
    }

    private void finish(HeaderBlock fields) {
        trailers = fields;
        state = State.DONE;
    }

    private boolean awaitSize(ByteCursor in) throws BadMessageException {
        if (!FieldParser.stillInLine(in, seen, MAX_SIZE_LINE_BYTES) && parseSize(in)) {
            seen = 0;
            return true;
        }
        seen = in.remaining();
        if (seen >= MAX_SIZE_LINE_BYTES) {
            throw new BadMessageException(SIZE_LINE + " exceeds " + MAX_SIZE_LINE_BYTES + " bytes");
        }
        return false;
    }

    private boolean parseSize(ByteCursor in) throws BadMessageException {
        byte[] bytes = in.array();
        int start = in.position();
        int end = start + Math.min(in.remaining(), MAX_SIZE_LINE_BYTES);
        long size = 0;
        int at = start;
        for (; at < end && HexFormat.isHexDigit(bytes[at]); at++) {
            if (size > Long.MAX_VALUE >> 4) {
                throw new BadMessageException("chunk size is too large");
            }
            size = size << 4 | HexFormat.fromHexDigit(bytes[at]);
        }
        if (at == start && at < end) {
            throw new BadMessageException("chunk size is not a hexadecimal number");
        }
        int extension = at;
        while (extension < end && Ascii.isBlank(bytes[extension])) {
            extension++;
        }
        if (extension == end) {
            return false;
        }
        if (bytes[extension] == ';') {
            // Extensions are skipped (§7.1.1). No line end can hide in one, quoted or not.
            at = Ascii.endOfFieldText(bytes, extension, end);
        }
        if (!FieldParser.atLineEnd(bytes, at, end, SIZE_LINE)) {
            return false;
        }
        // §7.1.1: limits count content, so extensions need a bound of their own.
        padding += Math.max(0, at + 2 - start - PLAIN_SIZE_LINE_BYTES);
        if (padding > MAX_PADDING_BYTES) {
            throw new BadMessageException(
                    "chunk extensions exceed the content by over " + MAX_PADDING_BYTES + " bytes");
        }
        in.skip(at + 2 - start);
        remaining = size;
        return true;
    }
}
