package dev.treadle.servlet.websocket;

import dev.treadle.http.Response;
import dev.treadle.servlet.Bridge;
import dev.treadle.websocket.WebSocket;
import dev.treadle.websocket.WebSocketOptions;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.Endpoint;
import jakarta.websocket.Extension;
import jakarta.websocket.server.HandshakeRequest;
import jakarta.websocket.server.ServerEndpointConfig;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One opening handshake: what the configurator sees and decides, and what the session remembers of its request. */
final class Handshake implements HandshakeRequest {
    /** What {@link URI} refuses, though browsers send some of it. */
    private static final Pattern NOT_IN_URI = Pattern.compile("[^\\w.~:/?@!$&'()*+,;=%-]|%(?!\\p{XDigit}{2})");

    final EndpointContainer container;
    final SessionConfig config;
    final Map<String, String> pathParameters;
    final boolean secure;

    /** The container's own HTTP session, if the user is authenticated. */
    final @Nullable HttpSession login;

    private final Deployment deployment;
    private final HttpServletRequest request;
    private final @Nullable Principal principal;
    private final @Nullable String query;
    private final URI uri;
    private final Map<String, List<String>> parameters = new LinkedHashMap<>();

    private @Nullable Endpoint endpoint;

    /** Wrappers may answer from thread-locals that are gone when the socket opens, so it asks them now. */
    Handshake(
            EndpointContainer container,
            Deployment deployment,
            HttpServletRequest request,
            Map<String, String> pathParameters) {
        this.container = container;
        this.deployment = deployment;
        this.request = request;
        this.pathParameters = Collections.unmodifiableMap(new HashMap<>(pathParameters));
        config = SessionConfig.copyOf(deployment.config());
        secure = request.isSecure();
        principal = request.getUserPrincipal();
        login = principal == null ? null : unwrap(request).getSession(false);
        query = request.getQueryString();
        uri = uri(request);
        request.getParameterMap().forEach((name, values) -> parameters.put(name, List.of(values)));
        pathParameters.forEach(
                (name, value) -> parameters.put(name, Collections.singletonList(value))); // As in Tomcat.
    }

    private static HttpServletRequest unwrap(ServletRequest request) {
        return request instanceof ServletRequestWrapper wrapper
                ? unwrap(wrapper.getRequest())
                : (HttpServletRequest) request;
    }

    private static URI uri(HttpServletRequest request) {
        String url = request.getRequestURL().toString();
        int path = url.indexOf('/', url.indexOf("//") + 2);
        String query = request.getQueryString();
        String target = request.getRequestURI() + (query == null ? "" : "?" + query);
        return URI.create(url.substring(0, path < 0 ? url.length() : path).replaceFirst("^http", "ws")
                + NOT_IN_URI
                        .matcher(target)
                        .replaceAll(found -> URLEncoder.encode(found.group(), StandardCharsets.UTF_8)));
    }

    void answer(HttpServletResponse response) throws IOException, DeploymentException {
        if (!config.getConfigurator().checkOrigin(request.getHeader("Origin"))) {
            response.sendError(HttpServletResponse.SC_FORBIDDEN);
            return;
        }
        Response reply = WebSocket.accept(Bridge.request(request), negotiate(), socket -> {
            new SocketSession(socket, this, Objects.requireNonNull(endpoint)).serve();
        });
        if (!reply.isDeferred()) {
            Bridge.reply(request, reply, reply.status().code());
            return;
        }
        Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        config.getConfigurator().modifyHandshake(config, this, () -> headers);
        endpoint = deployment.newEndpoint();
        headers.forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
        Bridge.reply(request, reply, HttpServletResponse.SC_SWITCHING_PROTOCOLS);
    }

    private WebSocketOptions negotiate() {
        WebSocketOptions.Builder options = WebSocketOptions.builder().receivePongs(true);
        List<String> origins = deployment.origins();
        if (origins == null) {
            options.allowAnyOrigin();
        } else {
            options.allowedOrigins(origins.toArray(String[]::new));
        }
        ServerEndpointConfig.Configurator configurator = config.getConfigurator();
        String subprotocol =
                configurator.getNegotiatedSubprotocol(config.getSubprotocols(), offered(SEC_WEBSOCKET_PROTOCOL));
        if (subprotocol != null && !subprotocol.isEmpty()) {
            options.subprotocols(subprotocol);
        }
        List<Extension> extensions = configurator.getNegotiatedExtensions(
                List.of(NamedExtension.DEFLATE),
                offered(SEC_WEBSOCKET_EXTENSIONS).stream()
                        .map(NamedExtension::parse)
                        .toList());
        return options.deflate(extensions.stream()
                        .anyMatch(chosen -> chosen.getName().equals(NamedExtension.DEFLATE.getName())))
                .build();
    }

    private List<String> offered(String header) {
        return split(String.join(",", Collections.list(request.getHeaders(header))), ",");
    }

    static List<String> split(String list, String separator) {
        return Arrays.stream(list.split(separator, -1))
                .map(String::strip)
                .filter(part -> !part.isEmpty())
                .toList();
    }

    @Override
    public Map<String, List<String>> getHeaders() {
        Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String name : Collections.list(request.getHeaderNames())) {
            headers.put(name, List.copyOf(Collections.list(request.getHeaders(name))));
        }
        return Collections.unmodifiableMap(headers);
    }

    @Override
    public @Nullable Principal getUserPrincipal() {
        return principal;
    }

    @Override
    public URI getRequestURI() {
        return uri;
    }

    @Override
    public boolean isUserInRole(String role) {
        return request.isUserInRole(role);
    }

    @Override
    public @Nullable Object getHttpSession() {
        return request.getSession(false);
    }

    @Override
    public Map<String, List<String>> getParameterMap() {
        return Collections.unmodifiableMap(parameters);
    }

    @Override
    public @Nullable String getQueryString() {
        return query;
    }
}
