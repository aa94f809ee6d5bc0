package dev.treadle.http;

import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.UriPath;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A route's pattern, split into segments. */
final class PathPattern {
    enum Kind {
        LITERAL,
        PARAMETER,
        REST
    }

    /** {@code text} is a literal in canonical form, or a parameter's name. */
    record Segment(Kind kind, String text) {}

    private final String source;
    private final List<Segment> segments = new ArrayList<>();

    PathPattern(String source) {
        this(source, source);
    }

    /** A pattern that goes by another name, because it is a second spelling of the same route. */
    PathPattern(String source, String name) {
        this.source = name;
        if (!source.startsWith("/")) {
            throw invalid("does not start with a slash");
        }
        Set<String> names = new HashSet<>();
        for (String text : source.substring(1).split("/", -1)) {
            if (!segments.isEmpty() && segments.getLast().kind == Kind.REST) {
                throw invalid("goes on after its wildcard");
            }
            Segment segment = segment(text);
            if (segment.kind != Kind.LITERAL && !names.add(segment.text)) {
                throw invalid("has two parameters named " + Log.quote(segment.text));
            }
            segments.add(segment);
        }
    }

    private Segment segment(String text) {
        if (text.equals("*")) {
            return new Segment(Kind.REST, text);
        }
        if (text.startsWith("{") && text.endsWith("}")) {
            boolean rest = text.endsWith("...}");
            String name = text.substring(1, text.length() - (rest ? 4 : 1));
            if (!isName(name)) {
                throw invalid("has " + Log.quote(text) + "; a parameter's name is letters, digits, _ and -");
            }
            return new Segment(rest ? Kind.REST : Kind.PARAMETER, name);
        }
        if (text.contains("{") || text.contains("}") || text.contains("*") || text.startsWith(":")) {
            throw invalid("has " + Log.quote(text) + "; a segment is plain text, {name}, {name...} or *");
        }
        if (text.contains("?") || text.contains("%") || UriPath.isDots(text)) {
            throw invalid("has " + Log.quote(text) + "; write the path alone, with no escape, dot segment or query");
        }
        return new Segment(Kind.LITERAL, text);
    }

    private static boolean isName(String name) {
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (!Character.isLetterOrDigit(c) && c != '_' && c != '-') {
                return false;
            }
        }
        return !name.isEmpty();
    }

    private IllegalArgumentException invalid(String problem) {
        return new IllegalArgumentException("route pattern " + Log.quote(source) + " " + problem);
    }

    List<Segment> segments() {
        return segments;
    }

    /** Cuts a parameter out of a canonical path that matches. Matching itself records nothing. */
    String valueOf(String name, String path) {
        int start = 1;
        for (Segment segment : segments) {
            int slash = segment.kind == Kind.REST ? -1 : path.indexOf('/', start);
            int end = slash < 0 ? path.length() : slash;
            if (segment.kind != Kind.LITERAL && segment.text.equals(name)) {
                return checked(segment, path.substring(Math.min(start, end), end));
            }
            start = end + 1;
        }
        throw new IllegalArgumentException("route " + source + " has no path parameter " + Log.quote(name));
    }

    /** Decodes a value that may well end up in {@code folder.resolve}. Dot segments were refused with the request. */
    private static String checked(Segment segment, String canonical) {
        String value = UriPath.unescape(canonical);
        if (value.startsWith("/") || value.startsWith("\\")) {
            throw refusal(segment, "starts with a slash"); // resolve would ignore the folder.
        }
        // A file system would see other segments than the router did, and so reach what a more specific route guards.
        if (segment.kind == Kind.REST && (canonical.contains("%2F") || value.contains("//") || value.contains("\\"))) {
            throw refusal(segment, "has an escaped slash, a backslash or an empty segment");
        }
        return value;
    }

    private static HttpException refusal(Segment segment, String problem) {
        return new HttpException(Status.BAD_REQUEST, "path parameter " + Log.quote(segment.text) + " " + problem);
    }

    /** A path that matches. */
    String example() {
        StringBuilder path = new StringBuilder();
        for (Segment segment : segments) {
            path.append('/').append(segment.kind == Kind.LITERAL ? segment.text : "x");
        }
        return path.toString();
    }

    @Override
    public String toString() {
        return source;
    }
}
