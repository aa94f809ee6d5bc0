package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * A filter that lets pages of listed origins call the routes behind it, and answers their preflights (the Fetch standard's
 * CORS protocol). Without it, none can. Put it ahead of authentication, since a preflight has no credentials. Error replies
 * carry its headers too, and so do the server's own refusals. Immutable.
 */
public final class Cors implements Filter {
    private static final String ALLOW_ORIGIN = "Access-Control-Allow-Origin";
    private static final String ALLOW_CREDENTIALS = "Access-Control-Allow-Credentials";
    private static final String ASKED_METHOD = "Access-Control-Request-Method";
    private static final String ASKED_HEADERS = "Access-Control-Request-Headers";

    private final Predicate<String> origins;
    private final boolean anyOrigin;
    private final List<String> methods;
    private final List<String> headers;
    private final String exposed;
    private final boolean credentials;
    private final long maxAgeSeconds;

    private Cors(Builder builder) {
        anyOrigin = builder.anyOrigin;
        origins = anyOrigin ? _ -> true : builder.origins;
        methods = builder.methods;
        headers = builder.headers;
        exposed = String.join(", ", builder.exposed);
        credentials = builder.credentials;
        maxAgeSeconds = builder.maxAge.toSeconds();
    }

    public static Builder builder() {
        return new Builder();
    }

    @Override
    public RouteOptions options(Request request) {
        // A reply that varies by origin has been through the filter.
        return RouteOptions.rewriteReplies(
                response -> response.headers().lists("Vary", "Origin") ? response : share(request, response));
    }

    @Override
    public Response filter(Request request, Handler next) throws Exception {
        return isPreflight(request) ? preflight(request) : share(request, next.handle(request));
    }

    private static boolean isPreflight(Request request) {
        return request.method().equals("OPTIONS")
                && request.headers().contains("Origin")
                && request.headers().contains(ASKED_METHOD);
    }

    private Optional<String> allowedOrigin(Request request) {
        return request.header("Origin").filter(origin -> origins.test(origin.toLowerCase(Locale.ROOT)));
    }

    /**
     * Every reply varies by origin, or a cache would give one origin what it kept for another, or for none. A grant that the
     * reply had already, as one from an upstream server may, does not count.
     */
    private Response share(Request request, Response response) {
        Response closed =
                response.varyingBy("Origin").withoutHeader(ALLOW_ORIGIN).withoutHeader(ALLOW_CREDENTIALS);
        String origin = allowedOrigin(request).orElse(null);
        if (origin == null) {
            return closed;
        }
        Response shared = closed.withHeader(ALLOW_ORIGIN, anyOrigin ? "*" : origin);
        shared = credentials ? shared.withHeader(ALLOW_CREDENTIALS, "true") : shared;
        return exposed.isEmpty() ? shared : shared.withHeader("Access-Control-Expose-Headers", exposed);
    }

    private Response preflight(Request request) {
        String method = request.header(ASKED_METHOD).orElseThrow();
        List<String> asked = FieldValue.elements(request.headers(), ASKED_HEADERS);
        String unlisted =
                asked.stream().filter(name -> !allowsHeader(name)).findFirst().orElse(null);
        String refusal = allowedOrigin(request).isEmpty()
                ? "origin " + Log.quote(request.header("Origin").orElseThrow())
                : !methods.contains(method)
                        ? "method " + Log.quote(method)
                        : unlisted != null ? "header " + Log.quote(unlisted) : null;
        Headers.Builder reply = Headers.builder().add("Vary", "Origin, " + ASKED_METHOD + ", " + ASKED_HEADERS);
        if (refusal != null) {
            Response problem = Response.problem(Status.FORBIDDEN, "CORS does not allow " + refusal);
            return problem.withHeaders(reply.addAll(problem.headers()).build());
        }
        reply.add("Access-Control-Allow-Methods", String.join(", ", methods))
                .add("Access-Control-Max-Age", Long.toString(maxAgeSeconds));
        if (!asked.isEmpty()) {
            reply.add("Access-Control-Allow-Headers", String.join(", ", asked));
        }
        return share(request, Response.of(Status.NO_CONTENT, reply.build(), Body.empty()));
    }

    private boolean allowsHeader(String name) {
        return Ascii.isToken(name) && (headers.contains("*") || headers.stream().anyMatch(name::equalsIgnoreCase));
    }

    /** It needs at least one origin. Not thread-safe. */
    public static final class Builder {
        private Predicate<String> origins = _ -> false;
        private boolean hasOrigins;
        private boolean anyOrigin;
        private List<String> methods = List.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE");
        private List<String> headers =
                List.of("Accept", "Accept-Language", "Authorization", "Content-Language", "Content-Type");
        private List<String> exposed = List.of();
        private boolean credentials;
        private Duration maxAge = Duration.ofMinutes(10);

        private Builder() {}

        /**
         * Adds origins, each as {@code https://app.example.com} with an optional port. {@code https://*.example.com} is every
         * host under that domain, and {@code *} is every origin.
         */
        public Builder origins(String... allowed) {
            for (String origin : allowed) {
                hasOrigins = true;
                if (origin.strip().equals("*")) {
                    anyOrigin = true;
                } else {
                    origins = origins.or(matcher(origin));
                }
            }
            return this;
        }

        private static Predicate<String> matcher(String given) {
            String origin =
                    given.strip().toLowerCase(Locale.ROOT).replaceFirst("^(https://.*):443$|^(http://.*):80$", "$1$2");
            if (!origin.matches("[a-z][a-z0-9+.-]*://(\\*\\.(?=.+\\.))?([a-z0-9_.-]+|\\[[0-9a-f:]+])(:\\d{1,5})?")) {
                throw new IllegalArgumentException("origins has " + Log.quote(given)
                        + ", but an origin is scheme://host[:port] in ASCII, with no path");
            }
            int star = origin.indexOf('*');
            return star < 0
                    ? origin::equals
                    : Pattern.compile(Pattern.quote(origin.substring(0, star)) + "[a-z0-9_.-]+"
                                    + Pattern.quote(origin.substring(star + 1)))
                            .asMatchPredicate();
        }

        /** The methods to allow. By default GET, HEAD, POST, PUT, PATCH and DELETE. */
        public Builder methods(String... allowed) {
            methods = tokens("methods", allowed).stream()
                    .map(method -> method.toUpperCase(Locale.ROOT))
                    .toList();
            if (methods.contains("*")) {
                throw new IllegalArgumentException("methods must be named one by one");
            }
            return this;
        }

        /** Headers that a page may send beside {@code Content-Type}, {@code Authorization} and those that browsers always allow. {@code *} is any. */
        public Builder headers(String... allowed) {
            List<String> all = new ArrayList<>(headers);
            all.addAll(tokens("headers", allowed));
            headers = List.copyOf(all);
            return this;
        }

        /** Headers of a reply that a page may read, beside the few that browsers always show. */
        public Builder exposedHeaders(String... names) {
            exposed = tokens("exposedHeaders", names);
            return this;
        }

        /** Lets pages call with the user's cookies, and read the answer. */
        public Builder credentials(boolean allowed) {
            credentials = allowed;
            return this;
        }

        /** How long a browser keeps the answer to a preflight: 10 minutes by default. */
        public Builder maxAge(Duration age) {
            Settings.notNegative("maxAge", age);
            maxAge = age;
            return this;
        }

        private static List<String> tokens(String setting, String[] names) {
            for (String name : names) {
                if (!Ascii.isToken(name)) {
                    throw new IllegalArgumentException(setting + " has " + Log.quote(name) + ", which is not one name");
                }
            }
            return List.of(names);
        }

        public Cors build() {
            if (!hasOrigins) {
                throw new IllegalStateException("CORS needs origins; to allow none, leave the filter out");
            }
            if (credentials && (anyOrigin || exposed.contains("*"))) {
                throw new IllegalStateException(
                        "credentials cannot go with a wildcard, which would let any site act as the user; list the "
                                + (anyOrigin ? "origins" : "exposedHeaders"));
            }
            return new Cors(this);
        }
    }
}
