package dev.treadle.observe;

import dev.treadle.client.Client;
import dev.treadle.http.Request;
import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a client's request goes. It has no query, which often holds secrets. */
record Target(String origin, String host, int port, String path) {
    private static final Pattern ABSOLUTE =
            Pattern.compile("(?i)(https?)://(?:[^/?]*@)?(\\[[^]]*]|[^:/?]*)(?::(\\d{1,5}))?([^?]*).*");

    static Target of(Client client, Request request) {
        String target = request.target();
        return parse(
                target.startsWith("/") ? client.baseUri().map(URI::toString).orElse("") + target : target);
    }

    static Target parse(String absolute) {
        Matcher uri = ABSOLUTE.matcher(absolute);
        if (!uri.matches()) {
            return new Target("none", "", 0, "");
        }
        String scheme = uri.group(1).toLowerCase(Locale.ROOT);
        String host = uri.group(2).toLowerCase(Locale.ROOT);
        int usual = scheme.equals("https") ? 443 : 80;
        int port = uri.group(3) == null ? usual : Integer.parseInt(uri.group(3));
        return new Target(scheme + "://" + host + (port == usual ? "" : ":" + port), host, port, uri.group(4));
    }
}
