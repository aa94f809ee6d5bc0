package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Task;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.PercentEncoding;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.base.UriPath;
import java.net.SocketAddress;
import java.nio.charset.StandardCharsets;
import java.security.cert.X509Certificate;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** An HTTP request. Immutable and never recycled: it can be kept, though its body ends with its exchange. */
public final class Request {
    static final String NO_ID = "-";

    private final String method;
    private final String target;
    private final String path;
    private final Headers headers;
    private final Body body;
    private final @Nullable RequestContext context;
    private final @Nullable Match match;
    private final @Nullable Binding attributes;

    // Parsed on first use. Threads that race to do so get equal results.
    private @Nullable Query query;

    /** The path is kept as it was matched, so that parameters outlast a change of target. */
    private record Match(PathPattern pattern, String path) {}

    private record Binding(
            Attribute<?> key, Object value, @Nullable Binding next) {}

    private Request(
            String method,
            String target,
            String path,
            Headers headers,
            Body body,
            @Nullable RequestContext context,
            @Nullable Match match,
            @Nullable Binding attributes) {
        this.method = method;
        this.target = target;
        this.path = path;
        this.headers = Objects.requireNonNull(headers);
        this.body = Objects.requireNonNull(body);
        this.context = context;
        this.match = match;
        this.attributes = attributes;
    }

    /**
     * A request with no headers and no body.
     *
     * @param target a path with an optional query, or an absolute URI. Spaces and characters outside ASCII are escaped,
     *     escapes are kept, and a fragment is dropped.
     */
    public static Request of(String method, String target) {
        return new Request(checkMethod(method), "/", "/", Headers.EMPTY, Body.empty(), null, null, null)
                .withTarget(target);
    }

    public static Request get(String target) {
        return of("GET", target);
    }

    public static Request head(String target) {
        return of("HEAD", target);
    }

    public static Request delete(String target) {
        return of("DELETE", target);
    }

    public static Request post(String target, Body body) {
        return of("POST", target).withBody(body);
    }

    public static Request put(String target, Body body) {
        return of("PUT", target).withBody(body);
    }

    public static Request patch(String target, Body body) {
        return of("PATCH", target).withBody(body);
    }

    /**
     * A request from parts that a codec has checked.
     *
     * @hidden
     */
    public static Request received(
            String method, String target, String path, HeaderBlock headers, Body body, RequestContext context) {
        return new Request(method, target, path, Headers.wrap(headers), body, context, null, null);
    }

    /**
     * The request that this thread works for, as its innermost filter or handler has it. It reaches the children of a
     * {@link dev.treadle.concurrent.TaskScope}, and wherever else the {@link dev.treadle.concurrent.TaskContext} goes.
     */
    public static Optional<Request> current() {
        Lifecycle exchange = Task.enclosing(Lifecycle.class);
        return Optional.ofNullable(exchange == null ? null : exchange.request);
    }

    static String checkMethod(String method) {
        if (!Ascii.isToken(method)) {
            throw new IllegalArgumentException("method " + Log.quote(method) + " is not a token");
        }
        return method;
    }

    /** The method, which is case-sensitive. */
    public String method() {
        return method;
    }

    /** The target with its escapes. On a server it is always a path and query, or the {@code *} of OPTIONS. */
    public String target() {
        return target;
    }

    /**
     * The path that routers match, and so the one for a filter to check. Dot segments are resolved and escapes decoded,
     * except for {@code %2F} and {@code %25}, so that a slash inside a segment stays apart from one between segments.
     */
    public String path() {
        return path;
    }

    /** The path as it was sent. */
    public String rawPath() {
        return UriPath.of(target);
    }

    /** The text after the {@code ?}, as it was sent. */
    public Optional<String> rawQuery() {
        int mark = target.indexOf('?');
        return mark < 0 ? Optional.empty() : Optional.of(target.substring(mark + 1));
    }

    /** The pattern of the route that matched, such as {@code /users/{id}}. */
    public Optional<String> route() {
        return match == null ? Optional.empty() : Optional.of(match.pattern.toString());
    }

    /**
     * The decoded value of a parameter of the route. An unnamed wildcard is {@code "*"}. A value never has a dot
     * segment, and one that starts with a slash gives a 400, so it cannot name a file outside a folder. So does a
     * wildcard that would read as other segments than those that were matched.
     *
     * @throws IllegalArgumentException if the route has no such parameter
     */
    public String pathParam(String name) {
        if (match == null) {
            throw new IllegalArgumentException(
                    "no path parameter " + Log.quote(name) + ": no route has matched this request");
        }
        return match.pattern.valueOf(name, match.path);
    }

    /**
     * A path parameter through a parser such as {@code Long::parseLong} or {@code LocalDate::parse}. If that throws an
     * {@link IllegalArgumentException} or a {@link DateTimeException}, the reply is a 400 that names the parameter.
     */
    public <T> T pathParam(String name, Function<String, T> parser) {
        return parse("path", name, pathParam(name), parser);
    }

    /** The first value of a query parameter, decoded. One with no {@code =} is present and empty. */
    public Optional<String> queryParam(String name) {
        return Optional.ofNullable(query().first(name));
    }

    /** A query parameter through a parser, as in {@link #pathParam(String, Function)}. */
    public <T> Optional<T> queryParam(String name, Function<String, T> parser) {
        return queryParam(name).map(value -> parse("query", name, value, parser));
    }

    /** The first value of a query parameter. If there is none, the reply is a 400 that names it. */
    public String requiredQueryParam(String name) {
        return queryParam(name)
                .orElseThrow(() ->
                        new HttpException(Status.BAD_REQUEST, "query parameter " + Log.quote(name) + " is missing"));
    }

    public <T> T requiredQueryParam(String name, Function<String, T> parser) {
        return parse("query", name, requiredQueryParam(name), parser);
    }

    /** Every value of a query parameter, in order. */
    public List<String> queryParams(String name) {
        return query().all(name);
    }

    public <T> List<T> queryParams(String name, Function<String, T> parser) {
        return queryParams(name).stream()
                .map(value -> parse("query", name, value, parser))
                .toList();
    }

    /** The names in the query, in order of first use. */
    public Set<String> queryParamNames() {
        return query().names();
    }

    private Query query() {
        Query parsed = query;
        if (parsed == null) {
            parsed = new Query(rawQuery().orElse(""), "query parameter", StandardCharsets.UTF_8);
            query = parsed;
        }
        return parsed;
    }

    private static <T> T parse(String place, String name, String value, Function<String, T> parser) {
        try {
            return parser.apply(value);
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new HttpException(
                    Status.BAD_REQUEST,
                    place + " parameter " + Log.quote(name) + " has the invalid value " + Log.quote(value),
                    e);
        }
    }

    public Headers headers() {
        return headers;
    }

    /** The first value of a header. */
    public Optional<String> header(String name) {
        return headers.first(name);
    }

    /** The value of the first cookie with this name, as it was sent. */
    public Optional<String> cookie(String name) {
        return Optional.ofNullable(cookies().get(name));
    }

    /** A new map of the cookies. Where a name is repeated the first counts, which has the longest path. */
    public Map<String, String> cookies() {
        Map<String, String> cookies = new LinkedHashMap<>();
        Cookie.forEachIn(headers, cookies::putIfAbsent);
        return cookies;
    }

    public Body body() {
        return body;
    }

    @SuppressWarnings("unchecked") // withAttribute ties a value to the type of its key.
    public <T> Optional<T> attribute(Attribute<T> key) {
        for (Binding binding = attributes; binding != null; binding = binding.next) {
            if (binding.key == key) {
                return Optional.of((T) binding.value);
            }
        }
        return Optional.empty();
    }

    /**
     * What the access log, problem documents and log lines about failures call this request: a trusted proxy's {@code
     * X-Request-Id}, or else 16 random hex digits. It is {@code -} for a request that no server carries.
     */
    public String id() {
        return context == null ? NO_ID : context.id().orElse(NO_ID);
    }

    /** {@code http} or {@code https}: what the client spoke to this server, or to a trusted proxy. */
    public String scheme() {
        return context == null ? "http" : context.scheme();
    }

    /** The host and port that the client asked this server, or a trusted proxy, for. The client can say anything here. */
    public Optional<String> authority() {
        return (context == null ? Optional.<String>empty() : context.forwardedAuthority()).or(() -> header("Host"));
    }

    public Version version() {
        return context == null ? Version.HTTP_1_1 : context.version();
    }

    /** The other end of the connection. Behind a proxy, that is the proxy, unless it is trusted or speaks the PROXY protocol. */
    public Optional<SocketAddress> remoteAddress() {
        return context == null ? Optional.empty() : context.remoteAddress();
    }

    /** This end of the connection. */
    public Optional<SocketAddress> localAddress() {
        return context == null ? Optional.empty() : context.localAddress();
    }

    /** The TLS session that carried it, or empty in cleartext. */
    public Optional<SSLSession> tlsSession() {
        return context == null ? Optional.empty() : context.tlsSession();
    }

    /** The chain that the client proved in mutual TLS, its own certificate first. Empty if it gave none. */
    public List<X509Certificate> peerCertificates() {
        SSLSession session = tlsSession().orElse(null);
        try {
            return session == null
                    ? List.of()
                    : Arrays.stream(session.getPeerCertificates())
                            .map(X509Certificate.class::cast)
                            .toList();
        } catch (SSLPeerUnverifiedException _) {
            return List.of();
        }
    }

    /** Whether sending it twice has the effect of sending it once: by its method, or by an {@code Idempotency-Key}. */
    public boolean isIdempotent() {
        return switch (method) {
            case "GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE" -> true; // RFC 9110 §9.2.2
            default -> headers.contains("Idempotency-Key");
        };
    }

    /**
     * Whether the client asks to go on in another protocol, with {@code Upgrade} or with HTTP/2's extended CONNECT,
     * which routes see as the GET with {@code Upgrade} that it stands for. See {@link Exchange#upgrade}.
     */
    public boolean offersUpgrade(String protocol) {
        return version() != Version.HTTP_1_0
                && headers.lists("Connection", "upgrade")
                && headers.lists("Upgrade", protocol);
    }

    /**
     * Fires when the reply is no longer wanted: at its deadline, at the end of a stop's grace period, or when the
     * client disconnects. A disconnect cancels only GET, HEAD, OPTIONS, TRACE and replies that are already streaming, so
     * that a POST is not dropped between two side effects.
     */
    public Cancellation cancellation() {
        return context == null ? new Cancellation() : context.cancellation();
    }

    /**
     * Runs a hook exactly once, when the exchange has ended in any way, its reply's body included; or at once, if it
     * has ended. Hooks run on the request's thread, last added first, shielded from its cancellation. A request that
     * is passed straight to a handler, with no server, router or {@link Filter#around} in between, has no exchange, and
     * its hooks never run.
     */
    public void onComplete(Consumer<Completion> hook) {
        if (context != null) {
            context.onComplete(hook);
        }
    }

    /** {@link #onComplete(Consumer)} for a hook that does not care how the exchange ended. */
    public void onComplete(Runnable hook) {
        Objects.requireNonNull(hook);
        onComplete(_ -> hook.run());
    }

    /**
     * Says that the reply will stay open for long, as an event stream does. From now on the exchange counts against the
     * server's {@code maxStreams} and not its {@code maxRequests}, only a route's own deadline applies, and it is cancelled as soon as a stop begins.
     *
     * @throws dev.treadle.concurrent.LimitExceededException if too many streams are open
     */
    public void markLongLived() {
        if (context != null) {
            context.markLongLived();
        }
    }

    /**
     * Counts more memory that is held for this request against the server's {@code maxBufferedBytes}, until it ends.
     *
     * @throws dev.treadle.concurrent.LimitExceededException if there is no room
     */
    public void reserve(long bytes) {
        if (context != null) {
            context.reserve(Settings.between("the memory reserved", bytes, 0, Long.MAX_VALUE / 2));
        }
    }

    public Request withMethod(String newMethod) {
        return new Request(checkMethod(newMethod), target, path, headers, body, context, match, attributes);
    }

    /** Takes a target as {@link #of} does. */
    public Request withTarget(String newTarget) {
        int fragment = newTarget.indexOf('#');
        byte[] bytes = (fragment < 0 ? newTarget : newTarget.substring(0, fragment)).getBytes(StandardCharsets.UTF_8);
        String escaped = PercentEncoding.escapeInvisible(bytes, 0, bytes.length);
        if (!escaped.startsWith("/") && !escaped.equals("*") && UriPath.authorityStart(escaped) == 0) {
            throw new IllegalArgumentException("target " + Log.quote(newTarget) + " is not a path or an http URI");
        }
        try {
            String newPath = UriPath.canonicalOf(escaped);
            return new Request(method, escaped, newPath, headers, body, context, match, attributes);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("path of " + Log.quote(newTarget) + " " + e.getMessage(), e);
        }
    }

    public Request withHeaders(Headers newHeaders) {
        return new Request(method, target, path, newHeaders, body, context, match, attributes);
    }

    /** Sets a header, in place of any with that name. */
    public Request withHeader(String name, String value) {
        return withHeaders(headers.with(name, value));
    }

    public Request withBody(Body newBody) {
        return new Request(method, target, path, headers, newBody, context, match, attributes);
    }

    public <T> Request withAttribute(Attribute<T> key, T value) {
        Binding binding = new Binding(Objects.requireNonNull(key), Objects.requireNonNull(value), attributes);
        return new Request(method, target, path, headers, body, context, match, binding);
    }

    public Request withContext(RequestContext newContext) {
        return new Request(method, target, path, headers, body, Objects.requireNonNull(newContext), match, attributes);
    }

    Request matchedBy(PathPattern pattern) {
        return new Request(method, target, path, headers, body, context, new Match(pattern, path), attributes);
    }

    boolean hasContext() {
        return context != null;
    }

    @Nullable
    Lifecycle lifecycle() {
        return context instanceof Lifecycle exchange ? exchange : null;
    }

    boolean isOverdue() {
        return context instanceof Lifecycle exchange && exchange.isOverdue();
    }

    /** The method and the route's pattern, which many requests share. */
    String describeRoute() {
        return match == null ? toString() : loggableMethod() + " " + match.pattern;
    }

    private String loggableMethod() {
        return method.length() <= 20 ? method : Log.quote(method);
    }

    /** The method and path, safe for a log. The query is left out because it often holds secrets. */
    @Override
    public String toString() {
        return loggableMethod() + " " + Log.quote(rawPath());
    }
}
