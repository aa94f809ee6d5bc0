package dev.treadle.servlet;

import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.web.Negotiation;
import jakarta.servlet.ServletConnection;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.Principal;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** The half of a servlet request that only reads what the client sent ahead of the body, and its connection. */
abstract class RequestHead extends Attributes implements HttpServletRequest {

    final Request received;

    private Cookie @Nullable [] cookies;
    private @Nullable List<Locale> locales;

    RequestHead(Request received) {
        super(20); // Spring MVC sets about as many.
        this.received = received;
    }

    @Override
    public @Nullable Object getAttribute(String name) {
        Object value = values.get(name);
        return value != null || !name.startsWith("jakarta.servlet.request.") ? value : tlsAttribute(name);
    }

    /** Servlet 6.1 §3.10. */
    private @Nullable Object tlsAttribute(String name) {
        SSLSession tls = received.tlsSession().orElse(null);
        if (tls == null) {
            return null;
        }
        return switch (name.substring(name.lastIndexOf('.') + 1)) {
            case "X509Certificate" ->
                received.peerCertificates().isEmpty()
                        ? null
                        : received.peerCertificates().toArray(X509Certificate[]::new);
            case "cipher_suite" -> tls.getCipherSuite();
            case "key_size" -> tls.getCipherSuite().contains("_128_") ? 128 : 256;
            case "secure_protocol" -> tls.getProtocol();
            case "ssl_session_id" -> HexFormat.of().formatHex(tls.getId());
            default -> null;
        };
    }

    @Override
    public final String getProtocol() {
        return switch (received.version()) {
            case HTTP_1_0 -> "HTTP/1.0";
            case HTTP_1_1 -> "HTTP/1.1";
            case HTTP_2 -> "HTTP/2.0";
        };
    }

    @Override
    public final @Nullable String getHeader(String name) {
        return received.header(name).orElse(null);
    }

    @Override
    public final Enumeration<String> getHeaders(String name) {
        return Collections.enumeration(received.headers().all(name));
    }

    @Override
    public final Enumeration<String> getHeaderNames() {
        return Collections.enumeration(received.headers().toMap().keySet());
    }

    @Override
    public final int getIntHeader(String name) {
        String value = getHeader(name);
        return value == null ? -1 : Integer.parseInt(value);
    }

    @Override
    public final long getDateHeader(String name) {
        return getHeader(name) == null
                ? -1
                : received.headers()
                        .date(name)
                        .orElseThrow(() -> new IllegalArgumentException("header " + name + " is not a date"))
                        .toEpochMilli();
    }

    @Override
    public final @Nullable String getContentType() {
        return getHeader("Content-Type");
    }

    @Override
    public final int getContentLength() {
        long length = getContentLengthLong();
        return length > Integer.MAX_VALUE ? -1 : (int) length;
    }

    @Override
    public final long getContentLengthLong() {
        return received.headers().contains("Content-Length")
                ? received.body().length().orElse(-1)
                : -1;
    }

    @Override
    public final Cookie @Nullable [] getCookies() {
        if (cookies == null) {
            List<Cookie> all = new ArrayList<>();
            dev.treadle.http.Cookie.forEachIn(received.headers(), (name, value) -> {
                try {
                    all.add(new Cookie(name, value));
                } catch (IllegalArgumentException _) {
                    // The API has no way to show a name that is not a token.
                }
            });
            cookies = all.toArray(Cookie[]::new);
        }
        return cookies.length == 0 ? null : cookies;
    }

    @Override
    public final Locale getLocale() {
        return locales().getFirst();
    }

    @Override
    public final Enumeration<Locale> getLocales() {
        return Collections.enumeration(locales());
    }

    /** Spring asks in every request, and again in every dispatch. */
    private List<Locale> locales() {
        if (locales == null) {
            List<Locale> named =
                    received.headers().contains("Accept-Language") ? Negotiation.languages(received) : List.of();
            locales = named.isEmpty() ? List.of(Locale.getDefault()) : named;
        }
        return locales;
    }

    @Override
    public final String getScheme() {
        return received.scheme();
    }

    @Override
    public final boolean isSecure() {
        return getScheme().equals("https");
    }

    /** An IPv6 address has colons of its own, inside brackets. */
    private static int hostEnd(String authority) {
        int colon = authority.lastIndexOf(':');
        return colon > authority.lastIndexOf(']') ? colon : authority.length();
    }

    @Override
    public final String getServerName() {
        String authority = received.authority().orElse("");
        return authority.isEmpty() ? getLocalName() : authority.substring(0, hostEnd(authority));
    }

    @Override
    public final int getServerPort() {
        String authority = received.authority().orElse("");
        if (authority.isEmpty()) {
            return getLocalPort();
        }
        int start = hostEnd(authority) + 1;
        try {
            return start < authority.length()
                    ? Integer.parseInt(authority, start, authority.length(), 10)
                    : defaultPort();
        } catch (NumberFormatException e) {
            throw new HttpException(Status.BAD_REQUEST, "the port of the host is not a number", e);
        }
    }

    private int defaultPort() {
        return isSecure() ? 443 : 80;
    }

    /** The scheme, host and port. */
    final String origin() {
        int port = getServerPort();
        return getScheme() + "://" + getServerName() + (port == defaultPort() ? "" : ":" + port);
    }

    @Override
    public final StringBuffer getRequestURL() {
        return new StringBuffer(origin() + getRequestURI());
    }

    /** A Unix socket, or a connection in memory, is this machine's. */
    private static InetSocketAddress inet(Optional<SocketAddress> address) {
        return address.orElse(null) instanceof InetSocketAddress inet
                ? inet
                : new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }

    @Override
    public final String getRemoteAddr() {
        return inet(received.remoteAddress()).getAddress().getHostAddress();
    }

    @Override
    public final String getRemoteHost() {
        return getRemoteAddr();
    }

    @Override
    public final int getRemotePort() {
        return inet(received.remoteAddress()).getPort();
    }

    @Override
    public final String getLocalAddr() {
        return inet(received.localAddress()).getAddress().getHostAddress();
    }

    @Override
    public final String getLocalName() {
        return inet(received.localAddress()).getHostString();
    }

    @Override
    public final int getLocalPort() {
        return inet(received.localAddress()).getPort();
    }

    @Override
    public final String getRequestId() {
        return received.id();
    }

    @Override
    public final String getProtocolRequestId() {
        return "";
    }

    @Override
    public final ServletConnection getServletConnection() {
        return new ServletConnection() {
            @Override
            public String getConnectionId() {
                return getRemoteAddr() + ":" + getRemotePort() + "-" + getLocalPort();
            }

            @Override
            public String getProtocol() {
                return received.version() != Version.HTTP_2 ? "http/1.1" : isSecure() ? "h2" : "h2c";
            }

            @Override
            public String getProtocolConnectionId() {
                return "";
            }

            @Override
            public boolean isSecure() {
                return received.tlsSession().isPresent();
            }
        };
    }

    @Override
    public final @Nullable String getAuthType() {
        return null;
    }

    @Override
    public final @Nullable String getRemoteUser() {
        return null;
    }

    @Override
    public final @Nullable Principal getUserPrincipal() {
        return null;
    }

    @Override
    public final boolean isUserInRole(String role) {
        return false;
    }

    @Override
    public final boolean authenticate(HttpServletResponse response) throws ServletException {
        throw noLogin();
    }

    @Override
    public final void login(String user, String password) throws ServletException {
        throw noLogin();
    }

    private static ServletException noLogin() {
        return new ServletException("Treadle has no container-managed login: use a filter, such as Spring Security's");
    }

    @Override
    public final void logout() {}
}
