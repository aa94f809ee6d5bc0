package dev.treadle.client;

import dev.treadle.http.Headers;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.UriPath;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Keeps cookies in memory as RFC 6265 §5 has it, which the JDK's {@code CookieManager} does not. Thread-safe. It holds
 * 3,000, and 180 for a domain, and then drops the oldest.
 *
 * <p>It has no list of public suffixes. A server can set a cookie for any domain that it is under and that has a dot,
 * {@code co.uk} included, so sites that do not trust each other should not share a jar.
 */
public final class CookieJar {
    private static final int MAX_COOKIES = 3000;
    private static final int MAX_PER_DOMAIN = 180;

    /** Guarded by this. In order of creation. */
    private final Map<Cookie.Key, Cookie> cookies = new LinkedHashMap<>();

    public CookieJar() {}

    /** The names and values that a request to this URI would carry. */
    public Map<String, String> cookies(String uri) {
        if (UriPath.authorityStart(uri) == 0) {
            throw new IllegalArgumentException(Log.quote(uri) + " is not an http URI");
        }
        Map<String, String> values = new LinkedHashMap<>();
        matching(Origin.of(uri), UriPath.of(uri))
                .forEach(cookie -> values.putIfAbsent(cookie.key().name(), cookie.value()));
        return values;
    }

    public synchronized void clear() {
        cookies.clear();
    }

    void accept(Origin origin, String path, Headers reply) {
        for (String field : reply.all("Set-Cookie")) {
            Cookie cookie = Cookie.parse(field, origin, path, Instant.now());
            if (cookie != null) {
                store(cookie, origin);
            }
        }
    }

    private synchronized void store(Cookie cookie, Origin origin) {
        Cookie old = cookies.get(cookie.key());
        if (old != null && old.secure() && !origin.secure()) {
            return; // Or anyone on the network could replace it.
        }
        cookies.put(cookie.key(), cookie);
        Instant now = Instant.now();
        cookies.values().removeIf(kept -> kept.isExpired(now));
        List<Cookie.Key> siblings = cookies.keySet().stream()
                .filter(key -> key.domain().equals(cookie.key().domain()))
                .toList();
        if (siblings.size() > MAX_PER_DOMAIN) {
            cookies.remove(siblings.getFirst());
        } else if (cookies.size() > MAX_COOKIES) {
            cookies.remove(cookies.keySet().iterator().next());
        }
    }

    /** Adds to the request's own cookies, if it has any: §5.4 allows one field. */
    Headers addTo(Headers request, Origin origin, String path) {
        List<Cookie> matching = matching(origin, path);
        if (matching.isEmpty()) {
            return request;
        }
        List<String> pairs = new ArrayList<>(request.all("Cookie"));
        matching.forEach(cookie -> pairs.add(cookie.key().name() + "=" + cookie.value()));
        return request.with("Cookie", String.join("; ", pairs));
    }

    /** Longer paths first, and then the older. */
    private synchronized List<Cookie> matching(Origin origin, String path) {
        Instant now = Instant.now();
        return cookies.values().stream()
                .filter(cookie -> cookie.appliesTo(origin, path) && !cookie.isExpired(now))
                .sorted(Comparator.comparingInt(cookie -> -cookie.key().path().length()))
                .toList();
    }
}
