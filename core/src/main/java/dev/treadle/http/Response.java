package dev.treadle.http;

import dev.treadle.internal.base.PercentEncoding;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP reply. Immutable; one whose body is not streamed can be kept in a constant and sent many times.
 *
 * <p>The server writes {@code Content-Length} and {@code Transfer-Encoding} to fit the body, and adds {@code Date}. A
 * {@code Content-Length} set here counts only for a body of unknown length, a 304, or an empty reply to HEAD.
 */
public final class Response implements AutoCloseable {
    private static final Headers TEXT = Headers.of("Content-Type", "text/plain; charset=utf-8");
    private static final Headers HTML = Headers.of("Content-Type", "text/html; charset=utf-8");

    private final Status status;
    private final Headers headers;
    private final Body body;
    private final @Nullable Deferral deferral;
    private final @Nullable Throwable failure;

    /** Runs the part of a reply that comes after the filters have returned. */
    @FunctionalInterface
    public interface BodyWrapper {
        /** Must call {@code body} once, and not return before it has. */
        void around(Callable<@Nullable Void> body) throws Exception;
    }

    private Response(
            Status status, Headers headers, Body body, @Nullable Deferral deferral, @Nullable Throwable failure) {
        this.status = status;
        this.headers = Objects.requireNonNull(headers);
        this.body = Objects.requireNonNull(body);
        this.deferral = deferral;
        this.failure = failure;
    }

    public static Response of(Status status) {
        return of(status, Headers.EMPTY, Body.empty());
    }

    public static Response of(Status status, Body body) {
        return of(status, Headers.EMPTY, body);
    }

    public static Response of(Status status, Headers headers, Body body) {
        return new Response(checkFinal(status), headers, body, null, null);
    }

    /** A 200 with no {@code Content-Type}. */
    public static Response ok(Body body) {
        return of(Status.OK, body);
    }

    /** A 200 of plain text in UTF-8. */
    public static Response text(String text) {
        return of(Status.OK, TEXT, Body.of(text));
    }

    /** A 200 of HTML in UTF-8, sent as it is: escaping what goes into it is up to the caller. */
    public static Response html(String html) {
        return of(Status.OK, HTML, Body.of(html));
    }

    /** A redirect. Spaces, control characters and characters outside ASCII in the location are escaped. */
    public static Response redirect(Status status, String location) {
        if (!status.isRedirection()) {
            throw new IllegalArgumentException(status + " is not a redirection");
        }
        byte[] bytes = location.getBytes(StandardCharsets.UTF_8);
        return of(status).withHeader("Location", PercentEncoding.escapeInvisible(bytes, 0, bytes.length));
    }

    /** A problem document (RFC 9457) that says no more than its status. */
    public static Response problem(Status status) {
        return ProblemDocument.reply(status, null);
    }

    /** A problem document (RFC 9457). */
    public static Response problem(Status status, String detail) {
        return ProblemDocument.reply(status, Objects.requireNonNull(detail));
    }

    /**
     * A reply that is made by pushing to an {@link Exchange}, after the filters have returned. To them it looks like an
     * empty 200. Their changes to its headers are applied to the real head, and giving it a body replaces it.
     */
    public static Response deferred(Exchange.Responder responder) {
        return new Response(Status.OK, Headers.EMPTY, Body.empty(), Deferral.of(responder), null);
    }

    static Status checkFinal(Status status) {
        if (status.isInformational()) {
            throw new IllegalArgumentException(status + " cannot be a final reply; send it with Exchange.inform");
        }
        return status;
    }

    public Status status() {
        return status;
    }

    public Headers headers() {
        return headers;
    }

    /** The first value of a header. */
    public Optional<String> header(String name) {
        return headers.first(name);
    }

    public Body body() {
        return body;
    }

    /** The detail that {@link #problem(Status, String)} was given, which is meant for the client. */
    public Optional<String> problemDetail() {
        return Optional.ofNullable(body instanceof ProblemDocument problem ? problem.detail : null);
    }

    /** The exception that a router turned into this reply. A filter can use it to roll back, for one. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure);
    }

    /** Whether this comes from {@link #deferred}, so that its real status is not known yet. */
    public boolean isDeferred() {
        return deferral != null;
    }

    /** Whether code has yet to run to produce it, because it is deferred or its body is streamed. */
    public boolean isStreamed() {
        return deferral != null || body instanceof StreamedBody;
    }

    /** Fails for a deferred reply, whose status is not known yet. */
    public Response withStatus(Status newStatus) {
        if (deferral != null) {
            throw new IllegalStateException("a deferred reply chooses its own status; return a new reply instead");
        }
        return new Response(checkFinal(newStatus), headers, body, null, failure);
    }

    public Response withHeaders(Headers newHeaders) {
        return new Response(status, newHeaders, body, deferral, failure);
    }

    /** Sets a header, in place of any with that name. */
    public Response withHeader(String name, String value) {
        return replacing(name, headers.with(name, value));
    }

    /** Adds a header, beside any with that name. */
    public Response withAddedHeader(String name, String value) {
        return withHeaders(headers.withAdded(name, value));
    }

    public Response withCookie(Cookie cookie) {
        return withAddedHeader("Set-Cookie", cookie.header());
    }

    /** Says that the reply depends on a header of the request, unless it says so already. */
    public Response varyingBy(String header) {
        return headers.lists("Vary", header) || headers.lists("Vary", "*") ? this : withAddedHeader("Vary", header);
    }

    public Response withoutHeader(String name) {
        return replacing(name, headers.without(name));
    }

    private Response replacing(String name, Headers newHeaders) {
        return new Response(status, newHeaders, body, deferral == null ? null : deferral.replacing(name), failure);
    }

    public Response withBody(Body newBody) {
        return new Response(status, headers, newBody, null, failure);
    }

    /** See {@link Body#withTrailers}. */
    public Response withTrailers(Supplier<Headers> trailers) {
        if (deferral != null) {
            throw new IllegalStateException("a deferred reply sends its own trailers, with Exchange.end");
        }
        return withBody(body.withTrailers(trailers));
    }

    /**
     * Lets a filter put its context, such as a scoped value or a transaction, around a streamed body or a deferred
     * reply. Any other reply has no code left to run, and is returned as it is.
     */
    public Response aroundBody(BodyWrapper wrapper) {
        if (deferral != null) {
            return new Response(status, headers, body, deferral.inside(wrapper), failure);
        }
        if (!(body instanceof StreamedBody streamed)) {
            return this;
        }
        Body.Writer wrapped = out -> wrapper.around(() -> {
            streamed.writeTo(out);
            return null;
        });
        return withBody(new WrittenBody(wrapped, streamed.declared, streamed::trailers, streamed::close));
    }

    /**
     * Runs a deferred reply, and returns the failure that it answered with an error reply, if any.
     *
     * @hidden
     */
    public @Nullable Throwable respondTo(Exchange exchange) throws Exception {
        return Objects.requireNonNull(deferral).run(exchange, headers);
    }

    Response causedBy(Throwable cause) {
        return new Response(status, headers, body, deferral, cause);
    }

    /** Ties a deferred reply to its route. */
    Response answering(Request request, FilterChain chain) {
        return deferral == null
                ? this
                : new Response(status, headers, body, deferral.answering(request, chain), failure);
    }

    /** Closes the body. Only a streamed one needs that, such as the one that a client's {@code open} returns. */
    @Override
    public void close() {
        body.close();
    }

    @Override
    public String toString() {
        return deferral == null ? status.toString() : "deferred";
    }
}
