package dev.treadle.web;

import dev.treadle.http.Headers;
import dev.treadle.internal.base.Log;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The proxies whose headers about a request's origin are believed. Immutable. Give them to the server, and a request's
 * {@code remoteAddress}, {@code scheme}, {@code authority} and {@code id} are as the outermost of them saw it.
 *
 * <p>Only one family of headers counts, because a proxy that writes one passes the other on from the client untouched. For
 * the same reason a proxy must set or remove {@code X-Forwarded-Proto}, {@code X-Forwarded-Host} and {@code X-Request-Id}.
 */
public final class TrustedProxies {
    private static final Pattern AUTHORITY = Pattern.compile("([\\w.-]{1,253}|\\[[\\p{XDigit}:.]{2,45}])(:\\d{1,5})?");
    private static final Pattern NODE =
            Pattern.compile("\\[(.+)](?::[\\w.-]+)?|((?:\\d{1,3}\\.){3}\\d{1,3})(?::[\\w.-]+)?|(.*:.*:.*)");
    private static final Pattern ID = Pattern.compile("[\\w.:=+/-]{8,128}");

    private final List<Network> networks = new ArrayList<>();
    private final boolean unixSockets;
    private final boolean standard;

    /**
     * Where a request came from.
     *
     * @hidden
     */
    public record Origin(
            SocketAddress client,
            @Nullable String scheme,
            @Nullable String authority,
            @Nullable String requestId) {}

    private record Network(InetAddress base, int bits) {
        boolean contains(InetAddress address) {
            byte[] own = base.getAddress();
            byte[] other = address.getAddress();
            for (int bit = 0; bit < bits && own.length == other.length; bit += 8) {
                if (((own[bit / 8] ^ other[bit / 8]) & 0xff) >> Math.max(0, bit + 8 - bits) != 0) {
                    return false;
                }
            }
            return own.length == other.length;
        }
    }

    private TrustedProxies(String[] proxies, boolean standard) {
        this.standard = standard;
        this.unixSockets =
                Arrays.stream(proxies).anyMatch(proxy -> proxy.strip().equalsIgnoreCase("unix"));
        for (String proxy : proxies) {
            if (!proxy.strip().equalsIgnoreCase("unix")) {
                networks.add(network(proxy.strip()));
            }
        }
    }

    /**
     * Proxies that write {@code X-Forwarded-For}, {@code -Proto} and {@code -Host}, as most do.
     *
     * @param proxies addresses, ranges such as {@code 10.0.0.0/8}, or {@code unix} for whoever reaches a Unix socket
     */
    public static TrustedProxies xForwarded(String... proxies) {
        return new TrustedProxies(proxies, false);
    }

    /** Proxies that write {@code Forwarded} (RFC 7239), given as for {@link #xForwarded}. */
    public static TrustedProxies forwarded(String... proxies) {
        return new TrustedProxies(proxies, true);
    }

    private static Network network(String text) {
        String[] parts = text.split("/", 2);
        InetAddress base = address(parts[0]);
        int most = base == null ? -1 : 8 * base.getAddress().length;
        int bits = parts.length == 1
                ? most
                : parts[1].matches("\\d{1,3}") ? Integer.parseInt(parts[1]) : Integer.MAX_VALUE;
        if (base == null || bits > most) {
            throw new IllegalArgumentException(
                    "trusted proxy " + Log.quote(text) + " is not an address, a range such as 10.0.0.0/8, or unix");
        }
        return new Network(base, bits);
    }

    /** Never looks a name up. */
    private static @Nullable InetAddress address(String node) {
        Matcher parts = node.length() > 64 ? null : NODE.matcher(node);
        try {
            return parts == null || !parts.matches()
                    ? null
                    : InetAddress.ofLiteral(parts.group(parts.group(1) != null ? 1 : parts.group(2) != null ? 2 : 3));
        } catch (IllegalArgumentException _) {
            return null;
        }
    }

    private boolean trusts(SocketAddress peer) {
        return peer instanceof InetSocketAddress inet
                ? networks.stream().anyMatch(network -> network.contains(inet.getAddress()))
                : unixSockets;
    }

    /**
     * Returns null if the peer is not trusted. Each proxy adds to the right, so this walks left only for as long as the last
     * address was itself a trusted one's.
     *
     * @hidden
     */
    public @Nullable Origin resolve(SocketAddress peer, Headers headers) {
        if (!trusts(peer)) {
            return null;
        }
        SocketAddress client = peer;
        String scheme = standard ? null : last(headers, "X-Forwarded-Proto");
        String authority = standard ? null : last(headers, "X-Forwarded-Host");
        for (String hop :
                hops(headers, standard ? "Forwarded" : "X-Forwarded-For").reversed()) {
            Map<String, String> said =
                    standard ? FieldValue.parameters(FieldValue.split(hop, ';', true), true) : Map.of("for", hop);
            scheme = said.getOrDefault("proto", scheme);
            authority = said.getOrDefault("host", authority);
            InetAddress address = address(said.getOrDefault("for", ""));
            client = address == null ? client : new InetSocketAddress(address, 0);
            if (address == null || !trusts(client)) {
                break;
            }
        }
        return new Origin(
                client, scheme(scheme), matching(AUTHORITY, authority), matching(ID, last(headers, "X-Request-Id")));
    }

    /** Split at every comma: a quote that the client left open must not swallow what a proxy added. */
    private static List<String> hops(Headers headers, String name) {
        return headers.all(name).stream()
                .flatMap(field -> Arrays.stream(field.split(",", -1)))
                .map(String::trim)
                .filter(hop -> !hop.isEmpty())
                .toList();
    }

    private static @Nullable String last(Headers headers, String name) {
        List<String> values = hops(headers, name);
        return values.isEmpty() ? null : values.getLast();
    }

    private static @Nullable String scheme(@Nullable String given) {
        return switch (given == null ? "" : given.toLowerCase(Locale.ROOT)) {
            case "https", "wss" -> "https";
            case "http", "ws" -> "http";
            default -> null;
        };
    }

    private static @Nullable String matching(Pattern form, @Nullable String value) {
        return value != null && form.matcher(value).matches() ? value : null;
    }
}
