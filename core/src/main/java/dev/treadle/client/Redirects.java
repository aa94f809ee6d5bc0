package dev.treadle.client;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.Status;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.PercentEncoding;
import dev.treadle.internal.base.UriPath;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a redirect leads, and what goes along: RFC 9110 §15.4. */
final class Redirects {
    /** Any other header may be a credential, whatever its name, and stays with the origin that it was meant for. */
    private static final Set<String> HARMLESS = Set.of(
            "accept",
            "accept-encoding",
            "accept-language",
            "cache-control",
            "content-encoding",
            "content-language",
            "content-type",
            "if-range",
            "last-event-id",
            "range",
            "user-agent",
            "connection",
            "upgrade",
            "sec-websocket-extensions",
            "sec-websocket-key",
            "sec-websocket-version");

    private static final Pattern SCHEME = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*:.*");

    private Redirects() {}

    /** The next leg, or null if this reply is the caller's. */
    static Journey.@Nullable Leg follow(Call call, Journey.Leg leg, Status status, Headers reply)
            throws ClientException {
        int code = status.code();
        boolean redirects = code == 301 || code == 302 || code == 303 || code == 307 || code == 308;
        String location = redirects ? reply.first("Location").orElse(null) : null;
        if (location == null) {
            return null;
        }
        boolean becomesGet = code == 303 || (code < 303 && leg.method().equals("POST"));
        Transport.Place place = locate(call, leg, location);
        if (place == null
                || (leg.origin().secure() && !place.host().origin.secure())
                || !(becomesGet || leg.body().isRepeatable())) {
            return null;
        }
        boolean sameOrigin = place.host().origin.equals(leg.origin());
        Headers.Builder kept = Headers.builder();
        leg.headers().forEach((name, value) -> {
            String lower = name.toLowerCase(Locale.ROOT);
            if ((sameOrigin || HARMLESS.contains(lower)) && !(becomesGet && lower.startsWith("content-"))) {
                kept.add(name, value);
            }
        });
        String method = becomesGet && !leg.method().equals("HEAD") ? "GET" : leg.method();
        return new Journey.Leg(place, method, kept.build(), becomesGet ? Body.empty() : leg.body());
    }

    /** Null for a scheme other than HTTP's. */
    private static Transport.@Nullable Place locate(Call call, Journey.Leg leg, String location)
            throws ClientException {
        byte[] bytes = Ascii.bytes(location); // Servers send raw UTF-8 here.
        String uri = resolve(
                leg, PercentEncoding.escapeInvisible(bytes, 0, bytes.length).replaceFirst("#.*", ""));
        try {
            return UriPath.authorityStart(uri) == 0 ? null : call.transport.locate(belowRoot(uri));
        } catch (IllegalArgumentException e) {
            throw call.failure(
                    ClientException.Kind.MALFORMED, "a redirect's Location is not usable: " + e.getMessage());
        }
    }

    /** RFC 3986 §5.2.4 ignores a {@code ..} at the root, where a request's own target is refused. */
    private static String belowRoot(String uri) {
        if (!uri.contains("/..")) {
            return uri;
        }
        int start = UriPath.authorityEnd(uri);
        int end = uri.contains("?") ? uri.indexOf('?') : uri.length();
        StringBuilder kept = new StringBuilder(uri.substring(0, start));
        int depth = 0;
        for (String segment : UriPath.of(uri).substring(1).split("/", -1)) {
            boolean up = segment.equals("..");
            kept.append('/').append(up && depth == 0 ? "." : segment);
            depth = up ? Math.max(0, depth - 1) : segment.equals(".") ? depth : depth + 1;
        }
        return kept + uri.substring(end);
    }

    /** RFC 3986 §5.2.2. {@code URI} would refuse characters that servers leave unescaped, and gets {@code ?q} wrong. */
    private static String resolve(Journey.Leg leg, String reference) {
        if (SCHEME.matcher(reference).matches()) {
            return reference;
        }
        if (reference.startsWith("//")) {
            return (leg.origin().secure() ? "https:" : "http:") + reference;
        }
        String path = leg.place().path();
        String base = reference.isEmpty()
                ? leg.place().target()
                : reference.startsWith("/")
                        ? ""
                        : reference.startsWith("?") ? path : path.substring(0, path.lastIndexOf('/') + 1);
        return leg.origin() + base + reference;
    }
}
