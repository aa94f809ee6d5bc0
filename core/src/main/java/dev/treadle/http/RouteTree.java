package dev.treadle.http;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Routes as a tree of path segments, so that a lookup costs by the depth of the path, not by the number of routes. */
final class RouteTree {
    /** Stands for every method. It is not a token, so no request has it. */
    static final String ANY = "(any)";

    /** Marks what answers a path with no route. */
    static final String FALLBACK = "(fallback)";

    /** {@code chain} is its group's, and {@code ownChain} has the route's own filters too. {@code handler} is inside them already. */
    record Route(String method, PathPattern pattern, FilterChain chain, FilterChain ownChain, Handler handler) {
        @Override
        public String toString() {
            return method + " " + pattern;
        }
    }

    private final Map<String, RouteTree> literals = new HashMap<>();
    private @Nullable RouteTree parameter;
    private @Nullable RouteTree rest;
    private final Map<String, Route> routes = new HashMap<>();

    void add(Route route) {
        RouteTree node = this;
        for (PathPattern.Segment segment : route.pattern.segments()) {
            node = node.child(segment);
        }
        Route other = node.routes.putIfAbsent(route.method, route);
        if (other != null) {
            throw new IllegalArgumentException("routes " + other + " and " + route + " clash: both match "
                    + route.pattern.example() + ", and neither is more specific");
        }
    }

    private RouteTree child(PathPattern.Segment segment) {
        RouteTree fresh = new RouteTree();
        if (segment.kind() == PathPattern.Kind.LITERAL) {
            return Objects.requireNonNullElse(literals.putIfAbsent(segment.text(), fresh), fresh);
        }
        if (segment.kind() == PathPattern.Kind.PARAMETER) {
            parameter = Objects.requireNonNullElse(parameter, fresh);
            return parameter;
        }
        rest = Objects.requireNonNullElse(rest, fresh);
        return rest;
    }

    /** The most specific route for a method and a canonical path. */
    @Nullable
    Route find(String method, String path) {
        return search(method, path, 1, null);
    }

    /** The routes of any method that match a path, most specific first. */
    List<Route> findAll(String path) {
        List<Route> found = new ArrayList<>();
        search(ANY, path, 1, found);
        return found;
    }

    /** Tries a literal, then a parameter, then a wildcard. With {@code all}, it collects and never stops early. */
    private @Nullable Route search(String method, String path, int start, @Nullable List<Route> all) {
        Route route = null;
        if (start > path.length()) {
            route = select(method, all);
        } else {
            int slash = path.indexOf('/', start);
            int end = slash < 0 ? path.length() : slash;
            RouteTree literal = literals.isEmpty() ? null : literals.get(path.substring(start, end));
            if (literal != null) {
                route = literal.search(method, path, end + 1, all);
            }
            if (route == null && parameter != null && end > start) {
                route = parameter.search(method, path, end + 1, all);
            }
        }
        return route == null && rest != null ? rest.select(method, all) : route;
    }

    private @Nullable Route select(String method, @Nullable List<Route> all) {
        if (all != null) {
            routes.values().stream()
                    .filter(route -> !route.method.equals(FALLBACK))
                    .forEach(all::add);
            return null;
        }
        Route route = routes.get(method);
        if (route == null && method.equals("HEAD")) {
            route = routes.get("GET");
        }
        return route != null || method.equals(FALLBACK) ? route : routes.get(ANY);
    }

    /** The value of {@code Allow} for some routes. */
    static String allow(List<Route> routes) {
        Set<String> methods = new TreeSet<>(Set.of("OPTIONS"));
        for (Route route : routes) {
            methods.add(route.method);
            if (route.method.equals("GET")) {
                methods.add("HEAD");
            }
        }
        return String.join(", ", methods);
    }
}
