package dev.treadle.http;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Writes RFC 9457 problem documents. */
final class ProblemDocument {
    private static final Headers HEADERS = Headers.of("Content-Type", "application/problem+json");

    private ProblemDocument() {}

    static Response reply(Status status, @Nullable String detail) {
        StringBuilder json = new StringBuilder("{\"type\":\"about:blank\",\"title\":\"")
                .append(status.reason())
                .append("\",\"status\":")
                .append(status.code());
        if (detail != null) {
            appendEscaped(json.append(",\"detail\":\""), detail);
            json.append('"');
        }
        return Response.of(status, HEADERS, Body.of(json.append('}').toString()));
    }

    private static void appendEscaped(StringBuilder json, String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\') {
                json.append('\\').append(c);
            } else if (c < ' ' || c == '<') { // With no '<', nothing can take the document for HTML.
                json.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                json.append(c);
            }
        }
    }
}
