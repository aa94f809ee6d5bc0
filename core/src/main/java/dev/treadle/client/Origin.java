package dev.treadle.client;

import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.PercentEncoding;
import dev.treadle.internal.base.UriPath;
import java.net.IDN;
import java.util.Locale;

/**
 * A scheme, host and port (RFC 6454), in one spelling.
 *
 * @param host in lower-case ASCII, with the brackets of an IPv6 address
 * @param authority the host, and the port unless that is the scheme's own
 */
record Origin(boolean secure, String host, int port, String authority) {
    private static final boolean[] NAME = Ascii.alphanumericOr("-._");
    private static final boolean[] IPV6 = Ascii.alphanumericOr(":.");

    /** The origin of an absolute target. */
    static Origin of(String uri) {
        int start = UriPath.authorityStart(uri);
        String authority = uri.substring(start, UriPath.authorityEnd(uri));
        if (authority.indexOf('@') >= 0) {
            // RFC 9110 §4.2.4. It is not quoted, since it holds a password.
            throw new IllegalArgumentException("a URI cannot have a user before its host; set Authorization instead");
        }
        boolean secure = start == "https://".length();
        int usual = secure ? 443 : 80;
        int colon = authority.indexOf(':', authority.indexOf(']') + 1);
        String host = host(colon < 0 ? authority : authority.substring(0, colon));
        int port = colon < 0 || colon == authority.length() - 1 ? usual : port(authority.substring(colon + 1));
        return new Origin(secure, host, port, port == usual ? host : host + ":" + port);
    }

    private static String host(String raw) {
        boolean literal = raw.startsWith("[") && raw.endsWith("]");
        String host = literal || raw.indexOf('%') < 0 ? raw : IDN.toASCII(PercentEncoding.decode(raw));
        int edge = literal ? 1 : 0;
        boolean valid = host.length() > 2 * edge;
        for (int i = edge; i < host.length() - edge; i++) {
            valid &= (literal ? IPV6 : NAME)[host.charAt(i) & 0xff];
        }
        if (!valid) {
            throw new IllegalArgumentException(Log.quote(raw) + " is not a host name or address");
        }
        return host.toLowerCase(Locale.ROOT);
    }

    private static int port(String raw) {
        int port = 0;
        for (int i = 0; i < raw.length() && port >= 0; i++) {
            port = Ascii.isDigit(raw.charAt(i)) && port <= 65_535 ? port * 10 + raw.charAt(i) - '0' : -1;
        }
        if (port < 1 || port > 65_535) {
            throw new IllegalArgumentException("port " + Log.quote(raw) + " is not between 1 and 65535");
        }
        return port;
    }

    @Override
    public String toString() {
        return (secure ? "https://" : "http://") + authority;
    }
}
