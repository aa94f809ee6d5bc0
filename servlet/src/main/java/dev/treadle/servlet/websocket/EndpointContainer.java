package dev.treadle.servlet.websocket;

import dev.treadle.servlet.Bridge;
import dev.treadle.websocket.WebSocketOptions;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.websocket.ClientEndpointConfig;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.Endpoint;
import jakarta.websocket.Extension;
import jakarta.websocket.Session;
import jakarta.websocket.server.HandshakeRequest;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpointConfig;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** The endpoints of one application, and the settings that its sessions start with. */
final class EndpointContainer implements ServerContainer {
    /** A context parameter: the other sites whose pages may connect, with commas between them, or {@code *}. */
    static final String ALLOWED_ORIGINS = "treadle.websocket.allowed-origins";

    /** The core's default. Memory is taken as a message arrives, so a large limit costs nothing. */
    static final int DEFAULT_BUFFER_SIZE = 16 << 20;

    final OpenSessions sessions = new OpenSessions();

    private final ServletContext context;

    /** By {@link PathTemplate#shape}, so the first that matches is the best. */
    private final Map<String, Route> routes = new ConcurrentSkipListMap<>();

    private volatile boolean hasRoutes;
    private volatile long sendTimeout = -1;
    private volatile long idleTimeout;
    private volatile int binaryBufferSize = DEFAULT_BUFFER_SIZE;
    private volatile int textBufferSize = DEFAULT_BUFFER_SIZE;

    private record Route(PathTemplate path, Deployment deployment) {}

    EndpointContainer(ServletContext context) {
        this.context = context;
    }

    @Override
    public synchronized void addEndpoint(Class<?> type) throws DeploymentException {
        ServerEndpointConfig config = AnnotatedEndpoint.config(type);
        Route earlier = routes.get(PathTemplate.parse(config.getPath()).shape());
        // A class that is both found and added is deployed once.
        if (earlier == null || earlier.deployment.config().getEndpointClass() != type) {
            addEndpoint(config);
        }
    }

    @Override
    public synchronized void addEndpoint(ServerEndpointConfig config) throws DeploymentException {
        Route route = new Route(PathTemplate.parse(config.getPath()), Deployment.of(config, allowedOrigins(config)));
        Route clash = routes.putIfAbsent(route.path.shape(), route);
        if (clash != null) {
            throw new DeploymentException(route.deployment + " matches the same requests as " + clash.deployment);
        }
        hasRoutes = true;
    }

    /** Null for any origin that the configurator accepts. */
    private @Nullable List<String> allowedOrigins(ServerEndpointConfig config) throws DeploymentException {
        String listed = Objects.requireNonNullElse(context.getInitParameter(ALLOWED_ORIGINS), "");
        List<String> origins = Handshake.split(listed, ",");
        if (origins.contains("*")
                || !DefaultConfigurator.decides(config.getConfigurator(), "checkOrigin", String.class)) {
            return null;
        }
        try {
            WebSocketOptions.builder().allowedOrigins(origins.toArray(String[]::new));
        } catch (IllegalArgumentException e) {
            throw new DeploymentException(ALLOWED_ORIGINS + ": " + e.getMessage(), e);
        }
        return origins;
    }

    /** Takes the handshakes for the endpoints out of the application's requests. */
    void filter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        boolean http2 = "HTTP/2.0".equals(request.getProtocol());
        if (!((hasRoutes || http2) && request instanceof HttpServletRequest http && isHandshake(http))) {
            chain.doFilter(request, response);
        } else if (!route(http, (HttpServletResponse) response)) {
            boolean keyless = http2 && http.getHeader(HandshakeRequest.SEC_WEBSOCKET_KEY) == null;
            chain.doFilter(keyless ? new KeyedRequest(http) : http, response);
        }
    }

    private static boolean isHandshake(HttpServletRequest request) {
        return request.getHeader("Upgrade") != null && Bridge.request(request).offersUpgrade("websocket");
    }

    private boolean route(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        String path = request.getServletPath() + Objects.requireNonNullElse(request.getPathInfo(), "");
        for (Route route : routes.values()) {
            Map<String, String> parameters = route.path.match(path);
            if (parameters != null) {
                try {
                    new Handshake(this, route.deployment, request, parameters).answer(response);
                    return true;
                } catch (DeploymentException e) {
                    throw new ServletException(e.getMessage(), e);
                }
            }
        }
        return false;
    }

    /** The caller has chosen to accept this request, so only the configurator checks its origin. */
    @Override
    public void upgradeHttpToWebSocket(
            Object request, Object response, ServerEndpointConfig config, Map<String, String> pathParameters)
            throws IOException, DeploymentException {
        new Handshake(this, Deployment.of(config, null), (HttpServletRequest) request, pathParameters)
                .answer((HttpServletResponse) response);
    }

    @Override
    public Set<Extension> getInstalledExtensions() {
        return Set.of(NamedExtension.DEFLATE);
    }

    @Override
    public long getDefaultAsyncSendTimeout() {
        return sendTimeout;
    }

    @Override
    public void setAsyncSendTimeout(long millis) {
        sendTimeout = millis;
    }

    @Override
    public long getDefaultMaxSessionIdleTimeout() {
        return idleTimeout;
    }

    @Override
    public void setDefaultMaxSessionIdleTimeout(long millis) {
        idleTimeout = millis;
    }

    @Override
    public int getDefaultMaxBinaryMessageBufferSize() {
        return binaryBufferSize;
    }

    @Override
    public void setDefaultMaxBinaryMessageBufferSize(int size) {
        binaryBufferSize = size;
    }

    @Override
    public int getDefaultMaxTextMessageBufferSize() {
        return textBufferSize;
    }

    @Override
    public void setDefaultMaxTextMessageBufferSize(int size) {
        textBufferSize = size;
    }

    @Override
    public Session connectToServer(Object endpoint, URI uri) throws DeploymentException {
        throw noClient();
    }

    @Override
    public Session connectToServer(Class<?> endpoint, URI uri) throws DeploymentException {
        throw noClient();
    }

    @Override
    public Session connectToServer(Endpoint endpoint, ClientEndpointConfig config, URI uri) throws DeploymentException {
        throw noClient();
    }

    @Override
    public Session connectToServer(Class<? extends Endpoint> endpoint, ClientEndpointConfig config, URI uri)
            throws DeploymentException {
        throw noClient();
    }

    private static DeploymentException noClient() {
        return new DeploymentException("Treadle has only the server side of Jakarta WebSocket: connect with"
                + " dev.treadle.client.Client.webSocket, or add a Jakarta WebSocket client");
    }
}
