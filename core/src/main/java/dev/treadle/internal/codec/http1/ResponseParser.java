package dev.treadle.internal.codec.http1;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.KnownHeader;
import dev.treadle.internal.base.Log;
import org.jspecify.annotations.Nullable;

/** Parses the head of one reply (RFC 9112 §4), as its bytes arrive. */
public final class ResponseParser {
    private static final byte[] VERSION = Ascii.bytes("HTTP/1.");
    private static final int CODE_AT = "HTTP/1.1 ".length();

    private final HeadLimits limits;
    private int seen;
    private int code;
    private boolean http10;
    private int interimReplies;
    private @Nullable FieldParser fields;

    /** The head of a reply. */
    public record Head(int code, boolean http10, HeaderBlock headers) {
        public static final long UNTIL_CLOSE = -2;

        /** The number of bytes that follow, {@link RequestHead#CHUNKED} or {@link #UNTIL_CLOSE}: RFC 9112 §6.3. */
        public long bodyLength(String method) throws BadMessageException {
            if (method.equals("HEAD") || code < 200 || code == 204 || code == 304) {
                return 0;
            }
            return RequestHead.bodyLength("reply", headers, http10, UNTIL_CLOSE);
        }

        /** Whether the server will take another request on this connection: RFC 9112 §9.3. */
        public boolean keepAlive() {
            return !headers.lists(KnownHeader.CONNECTION, "close")
                    && (!http10 || headers.lists(KnownHeader.CONNECTION, "keep-alive"));
        }
    }

    public ResponseParser(HeadLimits limits) {
        this.limits = limits;
    }

    /** {@link #parse}, past the 1xx replies that come before a final one or a 101. */
    public @Nullable Head parseFinal(ByteCursor in, int maxInterimReplies) throws BadMessageException {
        while (in.remaining() > 0) {
            Head head = parse(in);
            if (head == null || head.code >= 200 || head.code == 101) {
                return head;
            }
            if (++interimReplies > maxInterimReplies) {
                throw new BadMessageException("over " + maxInterimReplies + " interim replies");
            }
            seen = 0;
            code = 0;
            fields = null;
        }
        return null;
    }

    /** Returns the head and consumes it, or returns null to be called again when the cursor has more. */
    public @Nullable Head parse(ByteCursor in) throws BadMessageException {
        FieldParser parser = fields;
        if (parser == null) {
            int end = Ascii.indexOf(in.array(), in.position() + seen, in.limit(), '\n');
            if (end < 0 && in.mayStartWith(VERSION)) {
                seen = in.remaining();
                if (seen >= limits.maxHeadBytes()) {
                    throw new BadMessageException(
                            431, "status line has no end after " + seen + " bytes (maxHeadBytes)");
                }
                return null;
            }
            if (!in.mayStartWith(VERSION) || !parseStatus(in.array(), in.position(), end)) {
                String line = Ascii.text(in.array(), in.position(), end < 0 ? in.limit() : end + 1);
                throw new BadMessageException(Log.quote(line) + " is not a status line");
            }
            parser = new FieldParser(limits, "reply head", end + 1 - in.position());
            fields = parser;
        }
        HeaderBlock headers = parser.parse(in);
        return headers == null ? null : new Head(code, http10, headers);
    }

    /** Reads a line that starts with {@link #VERSION} and has its LF at {@code end}. The reason may be left out. */
    private boolean parseStatus(byte[] bytes, int start, int end) {
        int reason = start + CODE_AT + 3;
        if (end <= reason || !Ascii.isDigit(bytes[start + VERSION.length]) || bytes[start + CODE_AT - 1] != ' ') {
            return false;
        }
        http10 = bytes[start + VERSION.length] == '0';
        for (int at = start + CODE_AT; at < reason; at++) {
            code = Ascii.isDigit(bytes[at]) ? code * 10 + bytes[at] - '0' : -1000;
        }
        return code >= 100
                && code < 600
                && bytes[end - 1] == '\r'
                && (reason == end - 1 || bytes[reason] == ' ')
                && Ascii.endOfFieldText(bytes, reason, end) == end - 1;
    }
}
