package dev.treadle.observe;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Writes maps, collections, numbers and text as JSON, which spares this module a JSON library. */
final class JsonText {
    private static final Headers HEADERS = Headers.of(
            "Content-Type", "application/json", "Cache-Control", "no-store", "X-Content-Type-Options", "nosniff");

    private JsonText() {}

    /** From alternating names and values, in order. */
    static Map<String, @Nullable Object> object(@Nullable Object... members) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (int i = 0; i < members.length; i += 2) {
            object.put(String.valueOf(members[i]), members[i + 1]);
        }
        return object;
    }

    static Response reply(Object value) {
        StringBuilder out = new StringBuilder();
        write(out, value);
        return Response.of(Status.OK, HEADERS, Body.of(out.toString()));
    }

    private static void write(StringBuilder out, @Nullable Object value) {
        switch (value) {
            case null -> out.append("null");
            case Optional<?> optional -> write(out, optional.orElse(null));
            case Double number when !Double.isFinite(number) -> out.append("null");
            case Number _, Boolean _ -> out.append(value);
            case Map<?, ?> members -> join(out, '{', members.entrySet(), '}');
            case Collection<?> elements -> join(out, '[', elements, ']');
            case Map.Entry<?, ?> member -> {
                quote(out, String.valueOf(member.getKey()));
                write(out.append(':'), member.getValue());
            }
            default -> quote(out, value.toString());
        }
    }

    private static void join(StringBuilder out, char open, Collection<?> parts, char close) {
        String separator = "";
        out.append(open);
        for (Object part : parts) {
            write(out.append(separator), part);
            separator = ",";
        }
        out.append(close);
    }

    private static void quote(StringBuilder out, String text) {
        out.append('"');
        text.chars()
                .forEach(c -> out.append(
                        c < ' ' || c > '~' || "\"\\<".indexOf(c) >= 0
                                ? "\\u" + HexFormat.of().toHexDigits((char) c)
                                : Character.toString(c)));
        out.append('"');
    }
}
