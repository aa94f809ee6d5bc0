package dev.treadle.servlet;

import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import java.net.URI;
import java.net.URISyntaxException;

/** The path that servlets and filters are mapped by: Servlet 6.1 §3.5.2. */
final class CanonicalPath {
    /** A context path is looked for in no more segments than this, since each try decodes all that came before. */
    private static final int MAX_ROOT_SEGMENTS = 32;

    private CanonicalPath() {}

    /**
     * Drops path parameters and empty segments, resolves dots, and decodes.
     *
     * @throws HttpException with 400 for a spelling that proxies and servers could read in different ways
     */
    static String of(String raw) {
        if (isPlain(raw)) {
            return raw;
        }
        StringBuilder bare = new StringBuilder(raw.length());
        String[] segments = raw.substring(1).split("/", -1);
        for (int i = 0; i < segments.length; i++) {
            int semicolon = segments[i].indexOf(';');
            String name = semicolon < 0 ? segments[i] : segments[i].substring(0, semicolon);
            boolean last = i == segments.length - 1;
            if (semicolon >= 0 && (name.equals(".") || name.equals("..") || (name.isEmpty() && !last))) {
                throw suspicious("has parameters on a dot segment or an empty one");
            }
            if (!name.isEmpty() || last) {
                bare.append('/').append(name);
            }
        }
        String path;
        try {
            path = Request.get(bare.toString()).path();
        } catch (IllegalArgumentException e) {
            throw new HttpException(Status.BAD_REQUEST, "the path has a bad escape or dot segment", e);
        }
        if (raw.contains("%2F") || raw.contains("%2f")) {
            throw suspicious("has an escaped slash");
        }
        if (path.chars().anyMatch(c -> c < ' ' || c == 0x7f || c == '\\')) {
            throw suspicious("has a backslash or a control character");
        }
        // §3.5.2 drops a last dot segment with its slash, where RFC 3986 keeps the slash.
        boolean endsInDots = raw.endsWith("/.") || raw.endsWith("/..");
        return (endsInDots && path.length() > 1 ? path.substring(0, path.length() - 1) : path).replace("%25", "%");
    }

    private static boolean isPlain(String raw) {
        char previous = 0;
        for (int i = 0; i < raw.length(); i++) {
            char c = raw.charAt(i);
            if (c == '%' || c == ';' || c == '\\' || (previous == '/' && (c == '/' || c == '.'))) {
                return false;
            }
            previous = c;
        }
        return true;
    }

    private static HttpException suspicious(String problem) {
        return new HttpException(Status.BAD_REQUEST, "the path " + problem);
    }

    /** Whether a path is a folder, given with no last slash, or inside it. */
    static boolean isUnder(String path, String folder) {
        return path.startsWith(folder) && (path.length() == folder.length() || path.charAt(folder.length()) == '/');
    }

    /** The start of a raw path that stands for the context path. */
    static String spellingOf(String root, String raw) {
        if (isUnder(raw, root)) {
            return root;
        }
        for (int end = 0, tries = 0; end < raw.length() && tries < MAX_ROOT_SEGMENTS; tries++) {
            int slash = raw.indexOf('/', end + 1);
            end = slash < 0 ? raw.length() : slash;
            if (of(raw.substring(0, end)).equals(root)) {
                return raw.substring(0, end);
            }
        }
        throw suspicious("reaches the application by too long a detour");
    }

    /** A raw path whose canonical form is this one. */
    static String escape(String path) {
        try {
            return new URI(null, null, path, null).toASCIIString().replace(";", "%3B");
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
