package dev.treadle.servlet;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a dispatch goes.
 *
 * @param uri the raw path, context path included
 * @param contextPath as {@code uri} spells it
 * @param query raw
 */
record Target(String uri, String contextPath, @Nullable String query, Match match) {
    Target orQuery(@Nullable String other) {
        return query == null ? new Target(uri, contextPath, other, match) : this;
    }

    /** The six request attributes that describe it, named after a prefix such as {@code jakarta.servlet.forward.}. */
    Map<String, @Nullable Object> attributes(String prefix) {
        Map<String, @Nullable Object> attributes = new HashMap<>();
        attributes.put(prefix + "request_uri", uri);
        attributes.put(prefix + "context_path", contextPath);
        attributes.put(prefix + "servlet_path", match.servletPath());
        attributes.put(prefix + "path_info", match.pathInfo());
        attributes.put(prefix + "query_string", query);
        attributes.put(prefix + "mapping", match);
        return attributes;
    }
}
