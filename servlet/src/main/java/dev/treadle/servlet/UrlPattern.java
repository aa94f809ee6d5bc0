package dev.treadle.servlet;

import jakarta.servlet.http.MappingMatch;
import java.util.Comparator;

/**
 * A pattern of a servlet or a filter: Servlet 6.1 §12.2.
 *
 * @param fixed the text without its wildcard
 */
record UrlPattern(String text, MappingMatch kind, String fixed) {
    /** The order in which patterns are tried: §12.1. */
    static final Comparator<UrlPattern> PRECEDENCE = Comparator.comparingInt(UrlPattern::rank)
            .thenComparingInt(pattern -> -pattern.fixed.length())
            .thenComparing(UrlPattern::text);

    static UrlPattern of(String text) {
        if (text.isEmpty() || text.equals("/")) {
            return new UrlPattern(text, text.isEmpty() ? MappingMatch.CONTEXT_ROOT : MappingMatch.DEFAULT, "/");
        }
        if (text.startsWith("*.") && !text.contains("/")) {
            return new UrlPattern(text, MappingMatch.EXTENSION, text.substring(1));
        }
        if (!text.startsWith("/") || text.contains("*.")) {
            throw new IllegalArgumentException(
                    "URL pattern \"" + text + "\" is not a path, a prefix such as /a/*, or an extension such as *.do");
        }
        return text.endsWith("/*")
                ? new UrlPattern(text, MappingMatch.PATH, text.substring(0, text.length() - 2))
                : new UrlPattern(text, MappingMatch.EXACT, text);
    }

    private int rank() {
        return switch (kind) {
            case CONTEXT_ROOT, EXACT -> 0;
            case PATH -> 1;
            case EXTENSION -> 2;
            case DEFAULT -> 3;
        };
    }

    /** As a filter's pattern, {@code /} is the root alone. */
    boolean matches(String path) {
        return switch (kind) {
            case PATH -> CanonicalPath.isUnder(path, fixed);
            case EXTENSION -> path.endsWith(fixed);
            default -> path.equals(fixed);
        };
    }
}
