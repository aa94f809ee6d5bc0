package dev.treadle.spring;

import dev.treadle.http.Handler;
import dev.treadle.server.Listener;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.servlet.ContainerBuilder;
import dev.treadle.servlet.ServletContainer;
import dev.treadle.web.Compression;
import dev.treadle.web.TrustedProxies;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.server.AbstractConfigurableWebServerFactory;
import org.springframework.boot.web.server.ForwardedRequestHeaders;
import org.springframework.boot.web.server.Http2;
import org.springframework.boot.web.server.Ssl;
import org.springframework.boot.web.server.WebServer;
import org.springframework.boot.web.server.WebServerException;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.server.servlet.ConfigurableServletWebServerFactory;
import org.springframework.boot.web.server.servlet.ServletWebServerSettings;
import org.springframework.boot.web.servlet.ServletContextInitializer;
import org.springframework.context.ResourceLoaderAware;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.StringUtils;

/**
 * Makes Treadle servers for Spring Boot. A {@link WebServerFactoryCustomizer} of this class reaches every setting of the server
 * and of its servlet container.
 */
public class TreadleServletWebServerFactory extends AbstractConfigurableWebServerFactory
        implements ConfigurableServletWebServerFactory, ResourceLoaderAware {
    /** Loopback, private, link-local and carrier-grade NAT addresses, as Tomcat trusts. */
    private static final List<String> INTERNAL_NETWORKS = List.of(
            "127.0.0.0/8",
            "10.0.0.0/8",
            "172.16.0.0/12",
            "192.168.0.0/16",
            "169.254.0.0/16",
            "100.64.0.0/10",
            "::1",
            "fc00::/7",
            "fe80::/10");

    private final ServletWebServerSettings settings = new ServletWebServerSettings();
    private final List<Consumer<ServerBuilder>> serverCustomizers = new ArrayList<>();
    private final List<Consumer<ContainerBuilder>> containerCustomizers = new ArrayList<>();
    private final List<dev.treadle.http.Filter> filters = new ArrayList<>();
    private final List<UnaryOperator<TrustedProxies>> proxiesCustomizers = new ArrayList<>();
    private final List<Integer> plainPorts = new ArrayList<>();
    private List<String> trustedProxies = INTERNAL_NETWORKS;
    private @Nullable ClassLoader loader;

    public TreadleServletWebServerFactory() {}

    public TreadleServletWebServerFactory(int port) {
        super(port);
    }

    @Override
    public ServletWebServerSettings getSettings() {
        return settings;
    }

    @Override
    public void setResourceLoader(ResourceLoader resources) {
        loader = resources.getClassLoader();
    }

    /** Changes the server's settings, after Boot's own have been applied. It runs again if the server is restarted. */
    public void addServerCustomizer(Consumer<ServerBuilder> customizer) {
        serverCustomizers.add(customizer);
    }

    /** Changes the servlet container's settings, after Boot's own have been applied. */
    public void addContainerCustomizer(Consumer<ContainerBuilder> customizer) {
        containerCustomizers.add(customizer);
    }

    /** Adds a Treadle filter in front of the servlet container. The first is outermost. */
    public void addFilter(dev.treadle.http.Filter filter) {
        filters.add(filter);
    }

    /** Serves the application on one more port, without TLS, at the same address. */
    public void addPlainPort(int port) {
        plainPorts.add(port);
    }

    /** Changes which proxies and forwarded headers count, once those are turned on. */
    public void addProxiesCustomizer(UnaryOperator<TrustedProxies> customizer) {
        proxiesCustomizers.add(customizer);
    }

    public List<String> getTrustedProxies() {
        return trustedProxies;
    }

    /** The addresses and ranges whose forwarded headers count, once those are turned on. By default, all internal ones. */
    public void setTrustedProxies(List<String> networks) {
        trustedProxies = List.copyOf(networks);
    }

    @Override
    public WebServer getWebServer(ServletContextInitializer... initializers) {
        Ssl ssl = getSsl();
        BundleTls tls = ssl != null && ssl.isEnabled()
                ? BundleTls.forServer(ssl, getSslBundle(), getServerNameSslBundles(), getSslBundles())
                : null;
        ContainerBuilder builder = ServletContainer.builder();
        TrustedProxies proxies = proxies(builder);
        ContainerSettings.apply(settings, getErrorPages(), initializers, builder);
        if (loader != null) {
            builder.classLoader(loader);
        }
        containerCustomizers.forEach(customizer -> customizer.accept(builder));
        try {
            ServletContainer container = builder.initialize();
            List<String> schemes = new ArrayList<>(Collections.nCopies(plainPorts.size(), "http"));
            schemes.addFirst(tls == null ? "http" : "https");
            return new TreadleWebServer(
                    container, getPort() < 0 ? null : () -> server(container, tls, proxies), schemes, getShutdown());
        } catch (ServletException | RuntimeException e) {
            throw new WebServerException("Unable to start Treadle's servlet container: " + e.getMessage(), e);
        }
    }

    /** Null unless forwarded headers are on. A prefix changes the context path, so that is the container's to apply. */
    private @Nullable TrustedProxies proxies(ContainerBuilder container) {
        ForwardedRequestHeaders forwarded = getForwardedRequestHeaders();
        if (forwarded == null) {
            return null;
        }
        String[] networks = trustedProxies.toArray(String[]::new);
        TrustedProxies proxies = forwarded.naming() == ForwardedRequestHeaders.Naming.RFC_7239
                ? TrustedProxies.forwarded(networks).withPort()
                : TrustedProxies.xForwarded(networks).withPort();
        for (var customizer : proxiesCustomizers) {
            proxies = customizer.apply(proxies);
        }
        if (forwarded.usePrefix()) {
            new ForwardedPrefix(proxies).addTo(container);
        }
        return proxies;
    }

    private ServerBuilder server(
            ServletContainer container, @Nullable BundleTls tls, @Nullable TrustedProxies proxies) {
        InetAddress address = getAddress();
        String host = address == null ? everyInterface() : address.getHostAddress();
        Http2 http2 = getHttp2();
        ServerBuilder server = Server.builder()
                .host(host)
                .port(getPort())
                .heapForEach(256 * 1024, 64 * 1024)
                .http2(http2 != null && http2.isEnabled())
                .handler(handler(container, tls));
        plainPorts.forEach(port -> server.listener(Listener.tcp(host, port)));
        if (tls != null) {
            server.tls(tls.tls());
        }
        if (proxies != null) {
            server.trustedProxies(proxies);
        }
        serverCustomizers.forEach(customizer -> customizer.accept(server));
        return server;
    }

    private static String everyInterface() {
        try (var _ = ServerSocketChannel.open(StandardProtocolFamily.INET6)) {
            return "::";
        } catch (IOException | UnsupportedOperationException _) {
            return "0.0.0.0";
        }
    }

    private Handler handler(ServletContainer container, @Nullable BundleTls tls) {
        List<dev.treadle.http.Filter> all = new ArrayList<>();
        String name = getServerHeader();
        if (StringUtils.hasText(name)) {
            all.add((request, next) -> next.handle(request).withHeader("Server", name));
        }
        if (tls != null) {
            tls.hostCheck().ifPresent(all::add);
        }
        var compression = getCompression();
        if (compression != null && compression.getEnabled()) {
            all.add(gzip(compression));
        }
        all.addAll(filters);
        Handler handler = container;
        for (var filter : all.reversed()) {
            handler = filter.around(handler);
        }
        return handler;
    }

    private static dev.treadle.http.Filter gzip(org.springframework.boot.web.server.Compression wanted) {
        Set<String> types = Arrays.stream(wanted.getAllMimeTypes())
                .map(type -> type.strip().toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
        Compression gzip = Compression.gzip()
                .minBytes(Math.clamp(wanted.getMinResponseSize().toBytes(), 1, Integer.MAX_VALUE))
                .types(type -> types.contains(type.essence()));
        String[] agents = wanted.getExcludedUserAgents();
        if (agents == null || agents.length == 0) {
            return gzip;
        }
        Predicate<String> excluded = Pattern.compile(String.join("|", agents)).asMatchPredicate();
        return (request, next) -> request.header("User-Agent").filter(excluded).isPresent()
                ? next.handle(request)
                : gzip.filter(request, next);
    }
}
