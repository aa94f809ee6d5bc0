package dev.treadle.web;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.base.HttpDate;
import dev.treadle.internal.base.Log;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What tells one version of a resource from another, for conditional requests: RFC 9110 §13.
 *
 * @param etag with its quotes, and {@code W/} if it is weak
 */
public record Validators(String etag, Optional<Instant> lastModified) {
    public Validators {
        String tag = opaque(etag);
        if (tag.length() < 2 || tag.charAt(0) != '"' || tag.indexOf('"', 1) != tag.length() - 1) {
            throw new IllegalArgumentException("ETag " + Log.quote(etag) + " is not in double quotes");
        }
    }

    public static Validators of(String etag) {
        return new Validators(etag, Optional.empty());
    }

    /** The 304 or 412 that answers a request, or empty if it is to go ahead. In the order of §13.2.2. */
    public Optional<Response> check(Request request) {
        Headers headers = request.headers();
        boolean failed = headers.contains("If-Match")
                ? !listed(headers, "If-Match", true)
                : isAfter(headers, "If-Unmodified-Since").orElse(false);
        boolean reads = request.method().equals("GET") || request.method().equals("HEAD");
        boolean current = headers.contains("If-None-Match")
                ? listed(headers, "If-None-Match", false)
                : reads && !isAfter(headers, "If-Modified-Since").orElse(true);
        if (failed || (current && !reads)) {
            return Optional.of(Response.problem(Status.PRECONDITION_FAILED));
        }
        return current ? Optional.of(Response.of(Status.NOT_MODIFIED).withHeader("ETag", etag)) : Optional.empty();
    }

    /** {@code ETag}, and {@code Last-Modified} if that is known. */
    public Headers headers() {
        Headers.Builder headers = Headers.builder().add("ETag", etag);
        // §8.8.2.1: never in the future.
        lastModified.ifPresent(time -> headers.add(
                "Last-Modified", HttpDate.format(Math.min(time.getEpochSecond(), System.currentTimeMillis() / 1000))));
        return headers.build();
    }

    /** Whether a request's {@code If-Range}, if it has one, names this version: §13.1.5. */
    boolean allowsRange(Request request) {
        return request.header("If-Range")
                .map(given -> (given.equals(etag) && !etag.startsWith("W/"))
                        || lastModified
                                .map(time -> HttpDate.parse(given).equals(OptionalLong.of(time.getEpochSecond())))
                                .orElse(false))
                .orElse(true);
    }

    private boolean listed(Headers headers, String name, boolean strongly) {
        for (String tag : FieldValue.elements(headers, name)) {
            if (tag.equals("*")
                    || (strongly
                            ? tag.equals(etag) && !tag.startsWith("W/")
                            : opaque(tag).equals(opaque(etag)))) {
                return true;
            }
        }
        return false;
    }

    private static String opaque(String tag) {
        return tag.startsWith("W/") ? tag.substring(2) : tag;
    }

    /** Empty if either date is missing, repeated or unreadable. Dates on the wire have whole seconds. */
    private Optional<Boolean> isAfter(Headers headers, String name) {
        List<String> dates = headers.all(name);
        OptionalLong given = dates.size() == 1 ? HttpDate.parse(dates.getFirst()) : OptionalLong.empty();
        return given.isEmpty() ? Optional.empty() : lastModified.map(time -> time.getEpochSecond() > given.getAsLong());
    }
}
