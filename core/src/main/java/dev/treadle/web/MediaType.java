package dev.treadle.web;

import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.Log;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A media type (RFC 9110 §8.3.1).
 *
 * @param essence the type and subtype in lower case, such as {@code text/html}
 * @param parameters by their names in lower case
 */
public record MediaType(String essence, Map<String, String> parameters) {
    public MediaType {
        essence = essence.toLowerCase(Locale.ROOT);
        parameters = Collections.unmodifiableMap(new LinkedHashMap<>(parameters));
    }

    /** Empty if the text has no type and subtype. */
    public static Optional<MediaType> parse(String text) {
        FieldValue field = FieldValue.parse(text);
        int slash = field.value().indexOf('/');
        boolean valid = slash > 0
                && Ascii.isToken(field.value().substring(0, slash))
                && Ascii.isToken(field.value().substring(slash + 1));
        return valid ? Optional.of(new MediaType(field.value(), field.parameters())) : Optional.empty();
    }

    /** The type that a file's extension stands for, if it is a known one. */
    public static Optional<MediaType> ofFile(String name) {
        return parse(ContentTypes.of(ContentTypes.extension(name)))
                .filter(type -> !type.essence().equals(ContentTypes.UNKNOWN));
    }

    /** What {@code Content-Type} says. */
    public static Optional<MediaType> of(Headers headers) {
        return headers.first("Content-Type").flatMap(MediaType::parse);
    }

    /**
     * Its charset, or UTF-8 if it names none.
     *
     * @throws HttpException with 415 if the JDK does not have it
     */
    public Charset charset() {
        return charset(parameters.get("charset"));
    }

    static Charset charset(@Nullable String name) {
        try {
            return name == null ? StandardCharsets.UTF_8 : Charset.forName(name);
        } catch (IllegalArgumentException e) {
            throw new HttpException(
                    Status.UNSUPPORTED_MEDIA_TYPE,
                    "charset " + Log.quote(String.valueOf(name)) + " is not supported",
                    e);
        }
    }

    /** The 415 for a request whose body is of none of the types that a route takes. */
    public static HttpException unsupported(Request request, String wanted) {
        return new HttpException(
                Status.UNSUPPORTED_MEDIA_TYPE,
                "Content-Type must be " + wanted + ", but is "
                        + request.header("Content-Type").map(Log::quote).orElse("missing"));
    }
}
