package dev.treadle.internal.codec.http1;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Log;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the head of one reply (RFC 9112 §4), as its bytes arrive. */
public final class ResponseParser {
    private static final Pattern STATUS_LINE =
            Pattern.compile("HTTP/1\\.[0-9] [1-5][0-9][0-9]( [\t -~\\x80-\\xff]*)?\r");
    private static final int CODE_AT = "HTTP/1.1 ".length();

    private final HeadLimits limits;
    private int seen;
    private int code;
    private @Nullable FieldParser fields;

    /** The head of a reply. */
    public record Head(int code, HeaderBlock headers) {
        public static final long UNTIL_CLOSE = -2;

        /** The number of bytes that follow, {@link RequestHead#CHUNKED} or {@link #UNTIL_CLOSE}: RFC 9112 §6.3. */
        public long bodyLength(String method) throws BadMessageException {
            if (method.equals("HEAD") || code < 200 || code == 204 || code == 304) {
                return 0;
            }
            return RequestHead.bodyLength("reply", headers, false, UNTIL_CLOSE);
        }
    }

    public ResponseParser(HeadLimits limits) {
        this.limits = limits;
    }

    /** Returns the head and consumes it, or returns null to be called again when the cursor has more. */
    public @Nullable Head parse(ByteCursor in) throws BadMessageException {
        FieldParser parser = fields;
        if (parser == null) {
            int end = Ascii.indexOf(in.array(), in.position() + seen, in.limit(), '\n');
            if (end < 0) {
                seen = in.remaining();
                if (seen >= limits.maxHeadBytes()) {
                    throw new BadMessageException("status line has no end after " + seen + " bytes (maxHeadBytes)");
                }
                return null;
            }
            String line = Ascii.text(in.array(), in.position(), end);
            if (!STATUS_LINE.matcher(line).matches()) {
                throw new BadMessageException(Log.quote(line) + " is not a status line");
            }
            code = Integer.parseInt(line, CODE_AT, CODE_AT + 3, 10);
            parser = new FieldParser(limits, "reply head", end + 1 - in.position());
            fields = parser;
        }
        HeaderBlock headers = parser.parse(in);
        return headers == null ? null : new Head(code, headers);
    }
}
