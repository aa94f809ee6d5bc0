package dev.treadle.http;

import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.PercentEncoding;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A query string, split as browsers build it (WHATWG URL §5.1). A value is decoded when it is asked for, so a broken
 * one that nobody reads fails nothing. A form has the same syntax.
 *
 * @hidden
 */
public final class Query {
    private final Map<String, List<String>> rawValues;

    private final String subject;
    private final Charset charset;

    /** {@code subject} is what an error calls one of its pairs. */
    public Query(String raw, String subject, Charset charset) {
        this.charset = charset;
        this.subject = subject;
        Map<String, List<String>> map = new LinkedHashMap<>();
        for (String pair : raw.split("&", -1)) {
            if (!pair.isEmpty()) {
                int equals = pair.indexOf('=');
                map.computeIfAbsent(name(equals < 0 ? pair : pair.substring(0, equals)), _ -> new ArrayList<>(1))
                        .add(equals < 0 ? "" : pair.substring(equals + 1));
            }
        }
        rawValues = map;
    }

    public Set<String> names() {
        return Collections.unmodifiableSet(rawValues.keySet());
    }

    @Nullable
    String first(String name) {
        List<String> values = rawValues.get(name);
        return values == null ? null : value(name, values.getFirst());
    }

    public List<String> all(String name) {
        return rawValues.getOrDefault(name, List.of()).stream()
                .map(raw -> value(name, raw))
                .toList();
    }

    private String name(String raw) {
        try {
            return decode(raw);
        } catch (IllegalArgumentException _) {
            return raw;
        }
    }

    private String value(String name, String raw) {
        try {
            return decode(raw);
        } catch (IllegalArgumentException e) {
            throw new HttpException(Status.BAD_REQUEST, subject + " " + Log.quote(name) + " " + e.getMessage(), e);
        }
    }

    private String decode(String raw) {
        return PercentEncoding.decode(raw.replace('+', ' '), charset);
    }
}
