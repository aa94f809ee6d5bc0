package dev.treadle.servlet;

import jakarta.servlet.ServletContext;
import java.io.UnsupportedEncodingException;
import java.nio.charset.Charset;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A response's media type and charset, which are set apart or together: Servlet 6.1 §5.6. */
final class ContentType {
    /** Without its charset. */
    private @Nullable String type;

    private @Nullable String charset;

    /** Whether the application has named the charset, so that a locale leaves it alone. */
    private boolean named;

    /** Whether a writer is using the charset. */
    private boolean fixed;

    static Charset charset(String name) throws UnsupportedEncodingException {
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException e) {
            throw (UnsupportedEncodingException)
                    new UnsupportedEncodingException("the charset is not known").initCause(e);
        }
    }

    void set(@Nullable String value) {
        type = value;
        if (value == null) {
            name(null);
        }
        for (int at = value == null ? -1 : value.indexOf(';');
                value != null && at >= 0;
                at = value.indexOf(';', at + 1)) {
            int start = at + 1;
            while (value.startsWith(" ", start)) {
                start++;
            }
            if (value.regionMatches(true, start, "charset=", 0, 8)) {
                int end = value.indexOf(';', start);
                name(value.substring(start + 8, end < 0 ? value.length() : end)
                        .replace("\"", "")
                        .strip());
                type = end < 0 ? value.substring(0, at) : value.substring(0, at) + value.substring(end);
                return;
            }
        }
    }

    void name(@Nullable String name) {
        if (!fixed) {
            charset = name;
            named = name != null;
        }
    }

    void suggest(@Nullable Charset ofLocale) {
        if (!fixed && !named) {
            charset = ofLocale == null ? null : ofLocale.name();
        }
    }

    String encoding(ServletContext context) {
        return charset != null
                ? charset
                : Objects.requireNonNullElse(context.getResponseCharacterEncoding(), "ISO-8859-1");
    }

    /** Settles the charset for a writer. */
    Charset fix(ServletContext context) throws UnsupportedEncodingException {
        Charset chosen = charset(encoding(context));
        charset = encoding(context);
        fixed = true;
        return chosen;
    }

    void release() {
        fixed = false;
    }

    boolean isEventStream() {
        return type != null && type.startsWith("text/event-stream");
    }

    @Nullable
    String header() {
        return type == null || charset == null ? type : type + ";charset=" + charset;
    }
}
