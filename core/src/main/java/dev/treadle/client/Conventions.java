package dev.treadle.client;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.internal.base.HeaderBlock;
import org.jspecify.annotations.Nullable;

/** The headers that a client adds to a request, and what it does with replies, unless it is only forwarding. */
final class Conventions {

    final @Nullable CookieJar cookies;

    private final Headers defaults;
    private final boolean gzip;

    /** For the usual request, which has no header of its own. */
    private final Headers defaultsWithGzip;

    Conventions(Headers defaults, boolean gzip, @Nullable CookieJar cookies) {
        this.defaults = defaults;
        this.gzip = gzip && !choosesCoding(defaults);

        this.cookies = cookies;
        this.defaultsWithGzip = defaults.withAdded("Accept-Encoding", "gzip");
    }

    /** A part of a compressed body cannot be decoded. */
    private static boolean choosesCoding(Headers headers) {
        return headers.contains("Accept-Encoding") || headers.contains("Range");
    }

    /** The reply to HEAD would otherwise give the compressed length, which nothing else shows. */
    boolean asksForGzip(Request request) {
        return gzip && !choosesCoding(request.headers()) && !request.method().equals("HEAD");
    }

    Headers complete(Headers own, boolean withGzip) {
        Headers more = withGzip ? defaultsWithGzip : defaults;
        if (own.isEmpty()) {
            return more;
        }
        HeaderBlock given = own.block();
        return Headers.wrap(new HeaderBlock.Builder()
                .addAll(given, null)
                .addIf(more.block(), field -> given.find(more.block().name(field), 0) < 0)
                .build());
    }
}
