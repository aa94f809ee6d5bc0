package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.internal.base.PercentEncoding;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A form for a client to send: URL-encoded, or multipart once it has a file. Not thread-safe. */
public final class FormBuilder {
    private record Entry(String name, @Nullable String text, String partHead, Body content) {}

    private final List<Entry> entries = new ArrayList<>();

    FormBuilder() {}

    public FormBuilder field(String name, String value) {
        entries.add(new Entry(name, value, disposition(name), Body.of(value)));
        return this;
    }

    /** The content is read as the request is sent, which makes that a streamed one. */
    public FormBuilder file(String name, String fileName, String contentType, Body content) {
        String type =
                Headers.of("Content-Type", contentType).first("Content-Type").orElseThrow();
        entries.add(new Entry(
                name,
                null,
                disposition(name) + "; filename=\"" + escape(fileName) + "\"\r\nContent-Type: " + type,
                content));
        return this;
    }

    private static String disposition(String name) {
        return "Content-Disposition: form-data; name=\"" + escape(name) + "\"";
    }

    /** As browsers do it. */
    private static String escape(String name) {
        return name.replace("\"", "%22").replace("\r", "%0D").replace("\n", "%0A");
    }

    /** A POST of the form. */
    public Request post(String target) {
        if (entries.stream().allMatch(entry -> entry.text != null)) {
            StringJoiner pairs = new StringJoiner("&");
            for (Entry entry : entries) {
                pairs.add(PercentEncoding.escapeReserved(entry.name) + "="
                        + PercentEncoding.escapeReserved(String.valueOf(entry.text)));
            }
            return Request.post(target, Body.of(pairs.toString())).withHeader("Content-Type", Form.URL_ENCODED);
        }
        String boundary = UUID.randomUUID().toString();
        return Request.post(target, multipart(List.copyOf(entries), boundary))
                .withHeader("Content-Type", Multipart.FORM_DATA + "; boundary=" + boundary);
    }

    /** With a length where that is known, since some servers take no chunks. */
    private static Body multipart(List<Entry> parts, String boundary) {
        List<Body> pieces = new ArrayList<>();
        for (Entry part : parts) {
            pieces.add(Body.of((pieces.isEmpty() ? "--" : "\r\n--") + boundary + "\r\n" + part.partHead + "\r\n\r\n"));
            pieces.add(part.content);
        }
        pieces.add(Body.of("\r\n--" + boundary + "--\r\n"));
        long length = pieces.stream().allMatch(piece -> piece.length().isPresent())
                ? pieces.stream()
                        .mapToLong(piece -> piece.length().orElseThrow())
                        .sum()
                : -1;
        return Body.madeOf(pieces, length, out -> {
            for (Body piece : pieces) {
                piece.writeTo(out);
            }
        });
    }
}
