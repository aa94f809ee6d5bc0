package dev.treadle.web;

import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.internal.base.Log;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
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

    private static final Pattern PORT = Pattern.compile("[1-9]\\d{0,4}");

    /** No empty segment, which a link would take for a host, and none of dots. */
    private static final Pattern PREFIX = Pattern.compile("(?:/(?!\\.\\.?(?:/|$))[\\w.~-]++){0,32}/?");

    private final Predicate<InetAddress> addresses;
    private final boolean unixSockets;
    private final boolean standard;
    private final boolean reportsPort;
    private final Map<Header, String> names;

    /** The {@code X-Forwarded-} headers. */
    public enum Header {
        FOR("X-Forwarded-For"),
        PROTO("X-Forwarded-Proto"),
        HOST("X-Forwarded-Host"),
        PORT("X-Forwarded-Port"),
        PREFIX("X-Forwarded-Prefix");

        private final String usualName;

        Header(String usualName) {
            this.usualName = usualName;
        }
    }

    /** A client's address that a trusted proxy has reported, which is how {@link #prefix} knows that there was one. */
    private static final class Reported extends InetSocketAddress {
        private static final long serialVersionUID = 1L;

        Reported(InetAddress address) {
            super(address, 0);
        }
    }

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

    private TrustedProxies(
            Predicate<InetAddress> addresses,
            boolean unixSockets,
            boolean standard,
            boolean reportsPort,
            Map<Header, String> names) {
        this.addresses = addresses;
        this.unixSockets = unixSockets;
        this.standard = standard;
        this.reportsPort = reportsPort;
        this.names = names;
    }

    private static TrustedProxies of(String[] proxies, boolean standard) {
        List<Network> networks = Arrays.stream(proxies)
                .map(String::strip)
                .filter(proxy -> !proxy.equalsIgnoreCase("unix"))
                .map(TrustedProxies::network)
                .toList();
        return new TrustedProxies(
                address -> networks.stream().anyMatch(network -> network.contains(address)),
                networks.size() < proxies.length,
                standard,
                false,
                Map.of());
    }

    /**
     * Proxies that write {@code X-Forwarded-For}, {@code -Proto} and {@code -Host}, as most do.
     *
     * @param proxies addresses, ranges such as {@code 10.0.0.0/8}, or {@code unix} for whoever reaches a Unix socket
     */
    public static TrustedProxies xForwarded(String... proxies) {
        return of(proxies, false);
    }

    /** Proxies that write {@code Forwarded} (RFC 7239), given as for {@link #xForwarded}. */
    public static TrustedProxies forwarded(String... proxies) {
        return of(proxies, true);
    }

    /** Trusts these addresses too. The test runs for each request, and must not wait. */
    public TrustedProxies or(Predicate<InetAddress> more) {
        return new TrustedProxies(addresses.or(more), unixSockets, standard, reportsPort, names);
    }

    /**
     * For proxies that report the port, and so set or remove {@code X-Forwarded-Port}. That header then counts. Where they
     * report a scheme and no port, the port is the scheme's usual one, and not that of {@code Host}.
     */
    public TrustedProxies withPort() {
        return new TrustedProxies(addresses, unixSockets, standard, true, names);
    }

    /** Reads another header, such as {@code X-Real-IP}, in place of a usual one. With an empty name it reads none. */
    public TrustedProxies withName(Header header, String name) {
        Map<Header, String> changed = new HashMap<>(names);
        changed.put(header, name.strip());
        return new TrustedProxies(addresses, unixSockets, standard, reportsPort, Map.copyOf(changed));
    }

    /**
     * The last {@code X-Forwarded-Prefix}, without a closing slash, if the request came to the server from one of these
     * proxies. They must set or remove that header.
     */
    public Optional<String> prefix(Request request) {
        return request.remoteAddress()
                .filter(client -> client instanceof Reported || trusts(client))
                .map(_ -> matching(PREFIX, last(request.headers(), Header.PREFIX)))
                .map(path -> path.replaceFirst("/$", ""));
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
        return peer instanceof InetSocketAddress inet ? addresses.test(inet.getAddress()) : unixSockets;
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
        String scheme = last(headers, Header.PROTO);
        String authority = last(headers, Header.HOST);
        for (String hop : hops(headers, standard ? "Forwarded" : name(Header.FOR))) {
            Map<String, String> said =
                    standard ? FieldValue.parameters(FieldValue.split(hop, ';', true), true) : Map.of("for", hop);
            scheme = said.getOrDefault("proto", scheme);
            authority = said.getOrDefault("host", authority);
            InetAddress address = nodeAddress(said.getOrDefault("for", ""));
            client = address == null ? client : new Reported(address);
            if (address == null || !trusts(client)) {
                break;
            }
        }
        scheme = scheme(scheme);
        authority = matching(AUTHORITY, authority);
        return new Origin(
                client,
                scheme,
                reportsPort ? withReportedPort(authority, scheme != null, headers) : authority,
                matching(ID, last(headers, "X-Request-Id")));
    }

    private @Nullable String withReportedPort(@Nullable String reported, boolean schemeIsReported, Headers headers) {
        String port = matching(PORT, last(headers, Header.PORT));
        boolean hasPort = port != null && Integer.parseInt(port) <= 65_535;
        if (!hasPort && (reported != null || !schemeIsReported)) {
            return reported;
        }
        Matcher parts = AUTHORITY.matcher(
                reported != null ? reported : headers.first("Host").orElse(""));
        return parts.matches() ? parts.group(1) + (hasPort ? ":" + port : "") : null;
    }

    private String name(Header header) {
        return names.getOrDefault(header, header.usualName);
    }

    private @Nullable String last(Headers headers, Header header) {
        return standard ? null : last(headers, name(header));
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
