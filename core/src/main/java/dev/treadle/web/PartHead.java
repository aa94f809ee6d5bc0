package dev.treadle.web;

import dev.treadle.http.BodyException;
import dev.treadle.http.Headers;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.PercentEncoding;
import dev.treadle.internal.base.UriPath;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/**
 * What a client says of one part of a form.
 *
 * @param name its field
 * @param fileName the client's name for the file, less any folders and control characters; empty for a text field. It
 *     is for showing. Treadle never uses it as a path, and neither should the application.
 */
public record PartHead(String name, Optional<String> fileName, Headers headers) {
    /** RFC 7578 §4.2. Names are in UTF-8, with the three escapes that browsers use. */
    static PartHead of(Headers headers) throws BodyException {
        String raw = headers.first("Content-Disposition").orElse("");
        FieldValue disposition = FieldValue.parse(new String(Ascii.bytes(raw), StandardCharsets.UTF_8), false);
        String name = disposition.parameters().get("name");
        if (name == null || !disposition.value().equalsIgnoreCase("form-data")) {
            throw new BodyException(
                    Status.BAD_REQUEST, "a part of the form has no Content-Disposition of form-data with a name");
        }
        return new PartHead(
                unescape(name),
                Optional.ofNullable(disposition.parameters().get("filename*"))
                        .flatMap(PartHead::extended)
                        .or(() -> Optional.ofNullable(disposition.parameters().get("filename"))
                                .map(PartHead::unescape))
                        .map(PartHead::lastSegment),
                headers);
    }

    /** RFC 8187. A form must not use it, but some libraries send a name outside ASCII in no other way. */
    private static Optional<String> extended(String value) {
        String[] pieces = value.split("'", 3);
        try {
            return pieces.length == 3 && pieces[0].equalsIgnoreCase("UTF-8")
                    ? Optional.of(PercentEncoding.decode(pieces[2]))
                    : Optional.empty();
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    private static String unescape(String name) {
        return name.replace("%22", "\"").replace("%0D", "\r").replace("%0A", "\n");
    }

    private static String lastSegment(String path) {
        String name = path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1)
                .replaceAll("\\p{Cc}", "");
        return UriPath.isDots(name) ? "" : name;
    }

    /** The type that the client claims, which proves nothing of the content. */
    public Optional<MediaType> mediaType() {
        return MediaType.of(headers);
    }
}
