package dev.treadle.client;

import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.PercentEncoding;
import dev.treadle.internal.base.UriPath;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A target with holes, whose values are escaped so that they stay values. It is the safe part of RFC 6570: {@code {name}}
 * in the path or query, and {@code {?a,b}} or {@code {&a,b}} for query parameters, which leave out a null or an empty
 * {@code Optional} and repeat for a collection. Immutable.
 *
 * {@snippet :
 * UriTemplate orders = UriTemplate.of("/users/{id}/orders{?status,page}");
 * client.send(Request.get(orders.expand(id, "open", 2)));
 * }
 */
public final class UriTemplate {
    private static final Pattern EXPRESSION = Pattern.compile("\\{([?&]?)([\\w.-]+(?:,[\\w.-]+)*)}");

    private final String text;
    private final List<Part> parts = new ArrayList<>();
    private final List<String> names;

    /** Literal text, and then a value if there is a name. */
    private record Part(String literal, @Nullable String name, boolean parameter) {}

    private UriTemplate(String text) {
        this.text = text;
        int at = 0;
        String certain = ""; // What any expansion has so far: parameters can come to nothing.
        Matcher matcher = EXPRESSION.matcher(text);
        for (; matcher.find(); at = matcher.end()) {
            boolean parameter = !matcher.group(1).isEmpty();
            String literal = literal(at, matcher.start());
            certain += literal;
            if (!parameter && (!isPastHost(certain) || matcher.group(2).contains(","))) {
                throw invalid("has " + matcher.group() + ", but a value must be one name, in the path or the query");
            }
            for (String name : matcher.group(2).split(",", -1)) {
                parts.add(new Part(literal, name, parameter));
                literal = "";
            }
        }
        parts.add(new Part(literal(at, text.length()), null, false));
        names = parts.stream()
                .map(Part::name)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    /**
     * Parses a template.
     *
     * @throws IllegalArgumentException for any other kind of expression, or one in the host
     */
    public static UriTemplate of(String template) {
        return new UriTemplate(template);
    }

    private static boolean isPastHost(String start) {
        int end = UriPath.authorityEnd(start);
        return end > 0 ? end < start.length() : start.contains("/") || start.contains("?");
    }

    private String literal(int from, int to) {
        String literal = text.substring(from, to);
        if (literal.contains("{") || literal.contains("}")) {
            throw invalid("has an expression other than {name}, {?name} and {&name}");
        }
        return literal;
    }

    private IllegalArgumentException invalid(String problem) {
        return new IllegalArgumentException("template " + Log.quote(text) + " " + problem);
    }

    /** Takes the values in the order that their names first appear. */
    public String expand(@Nullable Object... values) {
        if (values.length != names.size()) {
            throw invalid("needs values for " + names + ", but got " + values.length);
        }
        StringBuilder out = new StringBuilder();
        for (Part part : parts) {
            out.append(part.literal);
            if (part.name != null) {
                Object given = values[names.indexOf(part.name)];
                Object value = given instanceof Optional<?> optional ? optional.orElse(null) : given;
                if (part.parameter) {
                    appendParameter(out, part.name, value);
                } else {
                    appendValue(out, part.name, value);
                }
            }
        }
        return out.toString();
    }

    /** Takes the values by name. */
    public String expand(Map<String, ? extends @Nullable Object> values) {
        for (String name : values.keySet()) {
            if (!names.contains(name)) {
                throw invalid("has no " + Log.quote(name) + ", only " + names);
            }
        }
        @Nullable Object[] inOrder = new Object[names.size()];
        for (int i = 0; i < inOrder.length; i++) {
            inOrder[i] = values.get(names.get(i));
        }
        return expand(inOrder);
    }

    private void appendValue(StringBuilder out, String name, @Nullable Object value) {
        if (value == null) {
            throw invalid("has no value for " + name);
        }
        String plain = value.toString();
        // No escape keeps these from naming another resource.
        if (out.indexOf("?") < 0 && (plain.isEmpty() || UriPath.isDots(plain))) {
            throw invalid("cannot have " + Log.quote(plain) + " for " + name + " in its path");
        }
        out.append(PercentEncoding.escapeReserved(plain));
    }

    private static void appendParameter(StringBuilder out, String name, @Nullable Object value) {
        if (value instanceof Collection<?> values) {
            values.forEach(each -> appendParameter(out, name, each));
        } else if (value != null) {
            out.append(out.indexOf("?") < 0 ? '?' : '&')
                    .append(name)
                    .append('=')
                    .append(PercentEncoding.escapeReserved(value.toString()));
        }
    }

    @Override
    public String toString() {
        return text;
    }
}
