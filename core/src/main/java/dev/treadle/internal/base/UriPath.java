package dev.treadle.internal.base;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The one spelling of a path that routers and filters both see, so that no escape gets a request past one and into the
 * other. Dot segments are resolved and escapes decoded. Only {@code %2F} and {@code %25} remain, which keeps a slash
 * inside a segment apart from one between segments.
 */
public final class UriPath {
    private UriPath() {}

    /** The raw path of a request target or an absolute URI. */
    public static String of(String target) {
        int query = target.indexOf('?');
        int start = authorityEnd(target);
        int end = query < 0 ? target.length() : query;
        return start == end ? "/" : target.substring(start, end);
    }

    /** Where the authority of an {@code http} or {@code https} URI starts, or 0 for any other text. */
    public static int authorityStart(String target) {
        if (target.regionMatches(true, 0, "http://", 0, 7)) {
            return 7;
        }
        return target.regionMatches(true, 0, "https://", 0, 8) ? 8 : 0;
    }

    /** Where the authority of an {@code http} or {@code https} URI ends, or 0 for any other text. */
    public static int authorityEnd(String target) {
        int end = target.startsWith("/") ? 0 : authorityStart(target);
        while (end > 0 && end < target.length() && target.charAt(end) != '/' && target.charAt(end) != '?') {
            end++;
        }
        return end;
    }

    /** The canonical path of a request target or an absolute URI. It throws as {@link #canonical} does. */
    public static String canonicalOf(String target) {
        // One pass over a short target beats the five searches below.
        for (int i = 0; i < target.length(); i++) {
            char c = target.charAt(i);
            if (c == '?' || c == '%' || c == '.' || c == ':' || c == '\\') {
                return canonical(of(target));
            }
        }
        return target;
    }

    /**
     * Returns the canonical form of a raw path.
     *
     * @throws IllegalArgumentException with a message that is safe to show to the peer
     */
    public static String canonical(String raw) {
        if (raw.indexOf('%') < 0 && raw.indexOf('\\') < 0 && !raw.contains("/.")) {
            return raw;
        }
        return resolveDots(raw, UriPath::canonicalSegment);
    }

    /** A raw path with its dot segments resolved, and its escapes as they were. It throws as {@link #canonical} does. */
    public static String withoutDots(String raw) {
        return raw.contains("/.") ? resolveDots(raw, segment -> segment) : raw;
    }

    private static String resolveDots(String raw, UnaryOperator<String> spelling) {
        List<String> kept = new ArrayList<>();
        boolean endsInDots = false;
        for (String segment : raw.substring(1).split("/", -1)) {
            endsInDots = isDots(segment);
            if (!endsInDots) {
                kept.add(spelling.apply(segment));
            } else if (segment.length() == 2) {
                if (kept.isEmpty()) {
                    throw new IllegalArgumentException("climbs above the root");
                }
                kept.removeLast();
            }
        }
        if (endsInDots) {
            kept.add(""); // RFC 3986 §5.2.4: /a/b/.. is /a/
        }
        return "/" + String.join("/", kept);
    }

    private static String canonicalSegment(String raw) {
        boolean escaped = raw.indexOf('%') >= 0;
        if (!escaped && raw.indexOf('\\') < 0) {
            return raw;
        }
        String text = PercentEncoding.decode(raw);
        if (text.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("has an escaped NUL");
        }
        // Proxies disagree on what these mean, and a parameter that holds one escapes from a folder.
        for (String part : text.replace('\\', '/').split("/", -1)) {
            if (isDots(part)) {
                throw new IllegalArgumentException(
                        escaped ? "has an escaped dot segment" : "has a dot segment beside a backslash");
            }
        }
        return text.replace("%", "%25").replace("/", "%2F");
    }

    /** The plain text of a part of a canonical path. */
    public static String unescape(String canonical) {
        return canonical.indexOf('%') < 0
                ? canonical
                : canonical.replace("%2F", "/").replace("%25", "%");
    }

    public static boolean isDots(String segment) {
        return segment.equals(".") || segment.equals("..");
    }
}
