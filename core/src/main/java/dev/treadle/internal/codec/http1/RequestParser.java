package dev.treadle.internal.codec.http1;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.PercentEncoding;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Parses the syntax of one request head (RFC 9112 §3), as its bytes arrive. {@link RequestHead} gives it meaning. */
public final class RequestParser {
    /** The first byte that a TLS client sends. */
    public static final byte TLS_HANDSHAKE_RECORD = 22;

    private static final String LINE = "request line";
    private static final int MAX_EMPTY_LINES = 100;
    private static final byte[] VERSION_SHAPE = Ascii.bytes("HTTP/1.1");

    private final HeadLimits limits;
    private int seen;
    private int emptyLines;
    private String method = "";
    private String target = "";
    private boolean http10;

    /** Null until the request line is whole. */
    private @Nullable FieldParser fields;

    public RequestParser(HeadLimits limits) {
        this.limits = limits;
    }

    /** The method, or an empty string if it has not been read. */
    public String method() {
        return method;
    }

    /** Returns the head and consumes it, or returns null to be called again when the cursor has more. */
    public @Nullable RequestHead parse(ByteCursor in) throws BadMessageException {
        FieldParser parser = fields;
        if (parser == null) {
            int length = awaitLine(in);
            if (length == 0) {
                return null;
            }
            parser = new FieldParser(limits, "request head", length);
            fields = parser;
        }
        HeaderBlock headers = parser.parse(in);
        return headers == null ? null : RequestHead.of(method, target, http10, headers);
    }

    /** Returns the length of the request line, or 0 if it is not whole yet. */
    private int awaitLine(ByteCursor in) throws BadMessageException {
        // RFC 9112 §2.2: some clients send an empty line after a body.
        while (in.remaining() >= 2 && in.array()[in.position()] == '\r' && in.array()[in.position() + 1] == '\n') {
            if (++emptyLines > MAX_EMPTY_LINES) {
                throw new BadMessageException("more than " + MAX_EMPTY_LINES + " empty lines precede the request line");
            }
            in.skip(2);
            seen = 0;
        }
        int maxBytes = limits.maxRequestLineBytes();
        if (!FieldParser.stillInLine(in, seen, maxBytes)) {
            int next = parseLine(in.array(), in.position(), in.position() + Math.min(in.remaining(), maxBytes));
            if (next > 0) {
                return next - in.position();
            }
        }
        seen = in.remaining();
        if (seen >= maxBytes) {
            throw new BadMessageException(
                    414, LINE + " exceeds " + maxBytes + " bytes (maxRequestLineBytes): no end after " + seen);
        }
        return 0;
    }

    private int parseLine(byte[] bytes, int start, int end) throws BadMessageException {
        if (start < end && bytes[start] == TLS_HANDSHAKE_RECORD) {
            throw new BadMessageException("the client speaks TLS, and this port does not: use http");
        }
        int methodEnd = start;
        while (methodEnd < end && Ascii.isToken(bytes[methodEnd])) {
            methodEnd++;
        }
        if (methodEnd == end || bytes[methodEnd] != ' ' || methodEnd == start) {
            return cutShort(bytes, methodEnd, end);
        }
        method = method(bytes, start, methodEnd);

        // Browsers leave brackets, braces and bars unescaped, and curl leaves UTF-8, so all of those pass.
        int targetEnd = methodEnd + 1;
        int highBits = 0;
        for (byte b; targetEnd < end && ((b = bytes[targetEnd]) & 0xff) > ' ' && b != '#' && b != 0x7f; targetEnd++) {
            highBits |= b;
        }
        if (targetEnd == end || bytes[targetEnd] != ' ' || targetEnd == methodEnd + 1) {
            return cutShort(bytes, targetEnd, end);
        }

        int version = targetEnd + 1;
        int lineEnd = version + VERSION_SHAPE.length;
        if (lineEnd > end || !Arrays.equals(bytes, version, lineEnd, VERSION_SHAPE, 0, VERSION_SHAPE.length)) {
            checkOtherVersion(bytes, version, Math.min(lineEnd, end));
        }
        if (lineEnd > end || !FieldParser.atLineEnd(bytes, lineEnd, end, LINE)) {
            return 0;
        }
        if (bytes[lineEnd - 3] != '1') {
            throw new BadMessageException(505, Ascii.text(bytes, version, lineEnd) + " is not supported");
        }
        http10 = bytes[lineEnd - 1] == '0';
        target = highBits < 0
                ? PercentEncoding.escapeInvisible(bytes, methodEnd + 1, targetEnd)
                : Ascii.text(bytes, methodEnd + 1, targetEnd);
        return lineEnd + 2;
    }

    /** Returns 0 if the input merely stops at {@code at}. */
    private static int cutShort(byte[] bytes, int at, int end) throws BadMessageException {
        if (FieldParser.atLineEnd(bytes, at, end, LINE)) {
            throw badShape();
        }
        return 0;
    }

    private static void checkOtherVersion(byte[] bytes, int from, int to) throws BadMessageException {
        for (int i = from; i < to; i++) {
            byte expected = VERSION_SHAPE[i - from];
            if (expected == '1' ? !Ascii.isDigit(bytes[i]) : bytes[i] != expected) {
                throw badShape();
            }
        }
    }

    private static BadMessageException badShape() {
        return new BadMessageException(LINE + " is not a method, a target and an HTTP version, one space apart");
    }

    /** GET comes back as the constant, which later comparisons settle by identity. */
    private static String method(byte[] bytes, int from, int to) {
        if (to - from == 3 && bytes[from] == 'G' && bytes[from + 1] == 'E' && bytes[from + 2] == 'T') {
            return "GET";
        }
        return Ascii.text(bytes, from, to);
    }
}
