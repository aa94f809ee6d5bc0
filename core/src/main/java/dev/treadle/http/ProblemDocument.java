package dev.treadle.http;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** An RFC 9457 problem document. */
final class ProblemDocument extends BytesBody {
    private static final Headers HEADERS = Headers.of("Content-Type", "application/problem+json");

    final @Nullable String detail;

    private ProblemDocument(String json, @Nullable String detail) {
        super(json.getBytes(StandardCharsets.UTF_8));
        this.detail = detail;
    }

    static Response reply(Status status, @Nullable String detail) {
        StringBuilder json = new StringBuilder("{\"type\":\"about:blank\",\"title\":\"")
                .append(status.reason())
                .append("\",\"status\":")
                .append(status.code());
        if (detail != null) {
            appendEscaped(json.append(",\"detail\":\""), detail);
            json.append('"');
        }
        return Response.of(status, HEADERS, new ProblemDocument(json.append('}').toString(), detail));
    }

    /** A reply with the request's id in its problem document, if it has one. The id needs no escaping. */
    static Response naming(Response response, RequestContext exchange) {
        if (!(response.body() instanceof ProblemDocument problem)) {
            return response;
        }
        String id = exchange.id().orElse(Request.NO_ID);
        byte[] json = problem.bytes();
        String open = new String(json, 0, json.length - 1, StandardCharsets.UTF_8);
        return response.withBody(new ProblemDocument(open + ",\"requestId\":\"" + id + "\"}", problem.detail));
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
