package dev.treadle.servlet;

import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** The path that servlets and filters are mapped by: Servlet 6.1 §3.5.2. */
final class CanonicalPath {
    /** A context path is looked for in no more segments than this, since each try decodes all that came before. */
    private static final int MAX_ROOT_SEGMENTS = 32;

    /** A backslash or a control character, escaped or not, or an escaped slash. */
    private static final Pattern SUSPICIOUS = Pattern.compile("(?i)[\\\\\\x00-\\x1f\\x7f]|%(2f|5c|7f|[01])");

    private static final String UNESCAPED = "/-._~!$&'()*+,=:@";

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
        if (SUSPICIOUS.matcher(raw).find()) {
            throw suspicious("has an escaped slash, a backslash or a control character");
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

        // §3.5.2 drops a last dot segment with its slash, where RFC 3986 keeps the slash.
        boolean endsInDots = raw.endsWith("/.") || raw.endsWith("/..");
        return (endsInDots && path.length() > 1 ? path.substring(0, path.length() - 1) : path).replace("%25", "%");
    }

    private static boolean isPlain(String raw) {
        char previous = 0;
        for (int i = 0; i < raw.length(); i++) {
            char c = raw.charAt(i);
            if (c < ' ' || c == '%' || c == ';' || c == '\\' || (previous == '/' && (c == '/' || c == '.'))) {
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
        // Not by URI, which would also normalise the Unicode, and so name another file.
        StringBuilder raw = new StringBuilder(path.length());
        for (byte b : path.getBytes(StandardCharsets.UTF_8)) {
            if (b > 0 && (Character.isLetterOrDigit(b) || UNESCAPED.indexOf(b) >= 0)) {
                raw.append((char) b);
            } else {
                HexFormat.of().withUpperCase().toHexDigits(raw.append('%'), b);
            }
        }
        return raw.toString();
    }
}
