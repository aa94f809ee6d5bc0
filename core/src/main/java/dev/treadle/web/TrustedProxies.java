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
 * {@code remoteAddress}, {@code scheme}, {@code authority} and {@code id} are as they report it.
 *
 * <p>Only one family of headers counts, because a proxy that writes one passes the other on from the client untouched. For
 * the same reason a proxy must set or remove {@code X-Forwarded-Proto}, {@code X-Forwarded-Host} and {@code X-Request-Id}.
 */
public final class TrustedProxies {
    private static final Pattern AUTHORITY = Pattern.compile("([\\w.-]{1,253}|\\[[\\p{XDigit}:.]{2,45}])(:\\d{1,5})?");
    private static final String IPV4 = "(?:\\d{1,3}\\.){3}\\d{1,3}";

    /** With no zone, which the JDK would look up among this machine's interfaces. */
    private static final String IPV6 = "\\p{XDigit}{0,4}:[\\p{XDigit}:.]{1,44}";

    private static final Pattern ADDRESS = Pattern.compile(IPV4 + "|" + IPV6);
    private static final Pattern WITH_PORT = Pattern.compile("(?:\\[(" + IPV6 + ")]|(" + IPV4 + "))(?::[\\w.-]+)?");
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
    private static @Nullable InetAddress address(String literal) {
        try {
            return ADDRESS.matcher(literal).matches() ? InetAddress.ofLiteral(literal) : null;
        } catch (IllegalArgumentException _) {
            return null;
        }
    }

    /** The address of a node (RFC 7239 §6), without its brackets and port. */
    private static @Nullable InetAddress nodeAddress(String node) {
        Matcher parts = WITH_PORT.matcher(node);
        return address(parts.matches() ? parts.group(parts.group(1) != null ? 1 : 2) : node);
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
        for (String hop : hops(headers, standard ? "Forwarded" : "X-Forwarded-For")) {
            Map<String, String> said =
                    standard ? FieldValue.parameters(FieldValue.split(hop, ';', true), true) : Map.of("for", hop);
            scheme = said.getOrDefault("proto", scheme);
            authority = said.getOrDefault("host", authority);
            InetAddress address = nodeAddress(said.getOrDefault("for", ""));
            client = address == null ? client : new InetSocketAddress(address, 0);
            if (address == null || !trusts(client)) {
                break;
            }
        }
        return new Origin(
                client, scheme(scheme), matching(AUTHORITY, authority), matching(ID, last(headers, "X-Request-Id")));
    }

    /**
     * The elements of a list, last first. Read from the right, a quote that the client left open cannot swallow what a proxy
     * added, and a comma in a host that a proxy has quoted cannot start an element.
     */
    private static List<String> hops(Headers headers, String name) {
        List<String> hops = new ArrayList<>();
        for (String field : headers.all(name).reversed()) {
            int end = field.length();
            boolean quoted = false;
            for (int at = end - 1; at >= -1; at--) {
                if (at < 0 || (field.charAt(at) == ',' && !quoted)) {
                    hops.add(field.substring(at + 1, end).trim());
                    end = at;
                } else if (field.charAt(at) == '"' && !(quoted && field.startsWith("\\", at - 1))) {
                    quoted = !quoted;
                }
            }
        }
        hops.removeIf(String::isEmpty);
        return hops;
    }

    private static @Nullable String last(Headers headers, String name) {
        List<String> values = hops(headers, name);
        return values.isEmpty() ? null : values.getFirst();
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
