package dev.treadle.web;

import dev.treadle.http.Headers;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A header's value with parameters, such as {@code text/html; charset=utf-8}: RFC 9110 §5.6.6.
 *
 * @param parameters by their names in lower case, without their quotes. Of a repeated name, the first counts.
 */
record FieldValue(String value, Map<String, String> parameters) {
    static FieldValue parse(String text) {
        return parse(text, true);
    }

    /** {@code escapes} is false for a form's part, where browsers send a backslash as it is. */
    static FieldValue parse(String text, boolean escapes) {
        List<String> parts = split(text, ';', escapes);
        return new FieldValue(parts.getFirst(), parameters(parts.subList(1, parts.size()), escapes));
    }

    static Map<String, String> parameters(List<String> pairs, boolean escapes) {
        Map<String, String> parameters = new LinkedHashMap<>();
        for (String pair : pairs) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                parameters.putIfAbsent(
                        pair.substring(0, equals).trim().toLowerCase(Locale.ROOT),
                        unquote(pair.substring(equals + 1).trim(), escapes));
            }
        }
        return parameters;
    }

    /** The elements of a comma-separated header, over all of its fields. */
    static List<String> elements(Headers headers, String name) {
        List<String> elements = new ArrayList<>();
        for (String field : headers.all(name)) {
            elements.addAll(split(field, ',', true));
        }
        elements.removeIf(String::isEmpty);
        return elements;
    }

    /** Splits outside quotes, and trims. */
    static List<String> split(String text, char separator, boolean escapes) {
        List<String> parts = new ArrayList<>();
        int start = 0;
        boolean quoted = false;
        for (int i = 0; i < text.length(); i += quoted && isEscape(text, i, escapes) ? 2 : 1) {
            if (text.charAt(i) == '"') {
                quoted = !quoted;
            } else if (text.charAt(i) == separator && !quoted) {
                parts.add(text.substring(start, i).trim());
                start = i + 1;
            }
        }
        parts.add(text.substring(start).trim());
        return parts;
    }

    /** Without escapes, a backslash still escapes a quote that could not be the last: some libraries send that. */
    private static boolean isEscape(String text, int at, boolean escapes) {
        return text.charAt(at) == '\\'
                && at + 1 < text.length()
                && (escapes || (text.charAt(at + 1) == '"' && at + 2 < text.length() && text.charAt(at + 2) != ';'));
    }

    private static String unquote(String text, boolean escapes) {
        if (text.length() < 2 || !text.startsWith("\"") || !text.endsWith("\"")) {
            return text;
        }
        StringBuilder out = new StringBuilder();
        for (int i = 1; i < text.length() - 1; ) {
            i += isEscape(text, i, escapes) ? 1 : 0;
            out.append(text.charAt(i++));
        }
        return out.toString();
    }
}
