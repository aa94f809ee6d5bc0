package dev.treadle.http;

import dev.treadle.http.RouteTree.Route;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.Log;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Sends each request to the most specific route that matches its method and path. Immutable.
 *
 * <p>In a pattern, {@code {name}} matches one segment that is not empty, and a last {@code {name...}} or {@code *}
 * matches the rest of the path, even if there is none. From left to right, plain text is more specific than a
 * parameter, and a parameter more than a wildcard; the order in which routes were added never matters.
 *
 * <p>A GET route also answers HEAD. For a path that has routes, OPTIONS gets a 204 and any other method a 405, both
 * with {@code Allow}.
 */
public final class Router implements Handler {
    private final Group definition;
    private final RouteTree tree = new RouteTree();
    private final FilterChain chain;

    /** Whether any route may have options. If none can, a server's question needs no lookup. */
    private boolean hasOptions;

    private record Entry(String method, String pattern, Handler handler) {}

    private record Linked(FilterChain chain, Handler handler) {}

    private record Mount(String prefix, Group group) {}

    private record Group(
            List<Entry> entries,
            List<Mount> mounts,
            List<Filter> filters,
            Map<Class<?>, ExceptionMapper<Throwable>> mappers,
            RouteOptions options) {}

    private Router(Group definition) {
        this.definition = definition;
        this.chain = new FilterChain(null, definition.filters, definition.mappers);
        this.hasOptions = chain.mayHaveOptions();
        add("", definition, chain, definition.options);
    }

    public static Builder builder() {
        return new Builder();
    }

    private void add(String prefix, Group group, FilterChain groupChain, RouteOptions options) {
        for (Entry entry : group.entries) {
            boolean isIndex = entry.pattern.equals("/") && !prefix.isEmpty();
            PathPattern pattern = new PathPattern(isIndex ? prefix : prefix + entry.pattern);
            Linked linked = link(entry.handler, groupChain, options);
            tree.add(new Route(entry.method, pattern, groupChain, linked.chain, linked.handler));
            if (isIndex) {
                tree.add(new Route(
                        entry.method, new PathPattern(prefix + "/", prefix), groupChain, linked.chain, linked.handler));
            }
        }
        for (Mount mount : group.mounts) {
            Group inner = mount.group;
            add(
                    prefix + mount.prefix,
                    inner,
                    new FilterChain(groupChain, inner.filters, inner.mappers),
                    options.and(inner.options));
        }
    }

    /** Puts a route's filters around its handler, and its options around those. */
    private Linked link(Handler handler, FilterChain outer, RouteOptions options) {
        if (handler instanceof FilterChain.Filtered filtered) {
            return link(filtered.handler(), new FilterChain(outer, List.of(filtered.filter()), Map.of()), options);
        }
        if (handler instanceof RouteOptions.Configured configured) {
            return link(configured.handler(), outer, options.and(configured.own()));
        }
        boolean plain = options.equals(RouteOptions.NONE);
        hasOptions |= !plain || !isPlainLambda(handler.getClass(), Handler.class) || outer.mayHaveOptions();
        return new Linked(outer, plain ? outer.around(handler) : options.around(outer, handler));
    }

    /** Such a class cannot override {@code options}. */
    static boolean isPlainLambda(Class<?> type, Class<?> kind) {
        return type.isSynthetic() && List.of(type.getInterfaces()).equals(List.of(kind));
    }

    @Override
    public RouteOptions options(Request request) {
        if (!hasOptions || request.path().equals("*")) {
            return RouteOptions.NONE;
        }
        Route route = tree.find(request.method(), request.path());
        List<Route> others = route == null ? othersOnPath(request) : List.of();
        if (route == null && others.isEmpty()) {
            route = tree.find(RouteTree.FALLBACK, request.path());
        }
        return route == null
                ? guarding(request, others)
                        .around(definition.options.around(Router::notFound))
                        .options(request)
                : route.handler().options(request);
    }

    /** Failures come back as error replies. Only a request whose client has left can end in an exception. */
    @Override
    public Response handle(Request request) throws Exception {
        if (!request.hasContext()) {
            return LocalCall.handle(request, this);
        }
        if (request.path().equals("*")) {
            return chain.around(_ -> Response.of(Status.NO_CONTENT)).handle(request); // RFC 9110 §9.3.7
        }
        Route route = tree.find(request.method(), request.path());
        return route == null ? unrouted(request) : route.handler().handle(request.matchedBy(route.pattern()));
    }

    /** None for a gRPC call: its client reads a 404 as UNIMPLEMENTED, but the 405 of a wildcard GET route as UNKNOWN. */
    private List<Route> othersOnPath(Request request) {
        boolean grpc = request.method().equals("POST")
                && request.header("Content-Type").orElse("").startsWith("application/grpc");
        return grpc ? List.of() : tree.findAll(request.path());
    }

    private Response unrouted(Request request) throws Exception {
        List<Route> others = othersOnPath(request);
        if (!others.isEmpty()) {
            String allow = RouteTree.allow(others);
            return guarding(request, others)
                    .around(seen -> otherMethod(seen, allow))
                    .handle(request.matchedBy(others.getFirst().pattern()));
        }
        Route fallback = tree.find(RouteTree.FALLBACK, request.path());
        return fallback == null
                ? chain.around(Router::notFound).handle(request)
                : fallback.handler().handle(request.matchedBy(fallback.pattern()));
    }

    /**
     * The filters for a request that has no route: those that guard all the {@code others} on its path. A CORS preflight
     * goes through those of the route that it asks about, since one of them has to answer it.
     */
    private FilterChain guarding(Request request, List<Route> others) {
        Route asked = request.method().equals("OPTIONS")
                ? request.header("Access-Control-Request-Method")
                        .filter(Ascii::isToken)
                        .map(method -> tree.find(method, request.path()))
                        .orElse(null)
                : null;
        return asked != null
                ? asked.ownChain()
                : others.stream()
                        .map(Route::chain)
                        .reduce(FilterChain::sharedWith)
                        .orElse(chain);
    }

    private static Response otherMethod(Request request, String allow) {
        Response response = request.method().equals("OPTIONS")
                ? Response.of(Status.NO_CONTENT)
                : Response.problem(Status.METHOD_NOT_ALLOWED, "this path allows " + allow);
        return response.withHeader("Allow", allow);
    }

    private static Response notFound(Request request) {
        return Response.problem(Status.NOT_FOUND, "no route matches " + Log.quote(request.rawPath()));
    }

    /** Collects the routes, filters and exception mappers of a router, or of one group in it. */
    public static final class Builder {
        private final List<Entry> entries = new ArrayList<>();
        private final List<Mount> mounts = new ArrayList<>();
        private final List<Filter> filters = new ArrayList<>();
        private final Map<Class<?>, ExceptionMapper<Throwable>> mappers = new HashMap<>();

        private RouteOptions options = RouteOptions.NONE;

        private Builder() {}

        public Builder get(String pattern, Handler handler) {
            return route("GET", pattern, handler);
        }

        public Builder post(String pattern, Handler handler) {
            return route("POST", pattern, handler);
        }

        public Builder put(String pattern, Handler handler) {
            return route("PUT", pattern, handler);
        }

        public Builder patch(String pattern, Handler handler) {
            return route("PATCH", pattern, handler);
        }

        public Builder delete(String pattern, Handler handler) {
            return route("DELETE", pattern, handler);
        }

        /** A route for any one method, HEAD and OPTIONS included. Methods are case-sensitive. */
        public Builder route(String method, String pattern, Handler handler) {
            for (String standard : List.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")) {
                if (standard.equalsIgnoreCase(method) && !standard.equals(method)) {
                    throw new IllegalArgumentException(
                            "method " + Log.quote(method) + " would never match; write " + standard);
                }
            }
            return entry(Request.checkMethod(method), pattern, handler);
        }

        /** A route for every method that has none of its own with this pattern. */
        public Builder any(String pattern, Handler handler) {
            return entry(RouteTree.ANY, pattern, handler);
        }

        /** Answers paths that no route matches, in place of the 404. In a group, those under its prefix. */
        public Builder fallback(Handler handler) {
            return entry(RouteTree.FALLBACK, "/*", handler);
        }

        private Builder entry(String method, String pattern, Handler handler) {
            entries.add(new Entry(method, checkStart("route pattern", pattern), Objects.requireNonNull(handler)));
            return this;
        }

        /**
         * Adds a filter around every route of this builder, whether that was added before or after it. The first filter
         * is outermost. A router's filters also see its 404s.
         */
        public Builder filter(Filter filter) {
            filters.add(Objects.requireNonNull(filter));
            return this;
        }

        /** Sets options for every route of this builder, on top of any set before. */
        public Builder options(RouteOptions more) {
            options = options.and(more);
            return this;
        }

        /**
         * Maps an exception and its subclasses to a reply. The mapper for the nearest class wins, then the innermost
         * group's. A mapper for a JDK class such as {@code Exception} does not get failures that have a reply of their
         * own: an {@link HttpException}, a {@link BodyException}, a limit's refusal, a timeout or a cancellation. A
         * mapped exception is not logged.
         */
        public <E extends Throwable> Builder exception(Class<E> type, ExceptionMapper<? super E> mapper) {
            Objects.requireNonNull(mapper);
            if (mappers.putIfAbsent(type, (request, failure) -> mapper.map(request, type.cast(failure))) != null) {
                throw new IllegalArgumentException(type.getName() + " has two exception mappers");
            }
            return this;
        }

        /**
         * Adds routes under a prefix, with filters and mappers of their own. The prefix can be empty, or have
         * parameters. In a group, the pattern {@code /} matches the prefix with and without a final slash.
         */
        public Builder group(String prefix, Consumer<Builder> routes) {
            Builder group = new Builder();
            routes.accept(group);
            return mount(prefix, group.snapshot());
        }

        /** Adds the routes of another router, with its filters and mappers, as a group. */
        public Builder mount(Router router) {
            return mount("", router);
        }

        /** Mounts a router under a prefix. Its handlers see the whole path. */
        public Builder mount(String prefix, Router router) {
            return mount(prefix, router.definition);
        }

        private Builder mount(String prefix, Group group) {
            checkStart("prefix", prefix);
            mounts.add(new Mount(prefix.endsWith("/") ? prefix.substring(0, prefix.length() - 1) : prefix, group));
            return this;
        }

        private static String checkStart(String subject, String text) {
            if (!text.isEmpty() && !text.startsWith("/")) {
                throw new IllegalArgumentException(subject + " " + Log.quote(text) + " does not start with a slash");
            }
            return text;
        }

        private Group snapshot() {
            return new Group(
                    List.copyOf(entries), List.copyOf(mounts), List.copyOf(filters), Map.copyOf(mappers), options);
        }

        /** Fails if a pattern is malformed, or two routes match exactly the same requests. */
        public Router build() {
            return new Router(snapshot());
        }
    }
}
