package dev.treadle.microprofile;

import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import java.net.URI;
import java.net.URISyntaxException;
import org.glassfish.jersey.uri.UriComponent;
import org.jspecify.annotations.Nullable;

/** A request's target as {@link URI}s, which are stricter than browsers are. */
final class RequestUris {
    private record Base(String scheme, String authority, URI uri) {}

    private final String path;

    /** Nearly every request has the host of the one before, so this saves a parse. */
    private volatile @Nullable Base last;

    RequestUris(String prefix) {
        this.path = UriComponent.contextualEncode(prefix, UriComponent.Type.PATH) + "/";
    }

    URI base(Request request) {
        String authority = request.authority().filter(host -> !host.isEmpty()).orElse("localhost");
        Base base = last;
        if (base == null || !base.authority.equals(authority) || !base.scheme.equals(request.scheme())) {
            try {
                base = new Base(request.scheme(), authority, new URI(request.scheme() + "://" + authority + path));
            } catch (URISyntaxException e) {
                throw new HttpException(Status.BAD_REQUEST, "the host is malformed", e);
            }
            last = base;
        }
        return base.uri;
    }

    static URI target(URI base, Request request) {
        String origin = base.getScheme() + "://" + base.getRawAuthority();
        String raw = request.rawPath();
        // Jersey must match the path that the server's filters checked, which has no dot segments.
        if (!raw.contains("/.") && (raw.indexOf('%') < 0 || raw.startsWith(base.getRawPath()))) {
            try {
                return new URI(origin + request.target());
            } catch (URISyntaxException _) {
                // It has characters that browsers leave unescaped.
            }
        }
        return URI.create(origin
                + UriComponent.contextualEncode(request.path(), UriComponent.Type.PATH)
                + request.rawQuery()
                        .map(query -> "?" + UriComponent.contextualEncode(query, UriComponent.Type.QUERY))
                        .orElse(""));
    }
}
