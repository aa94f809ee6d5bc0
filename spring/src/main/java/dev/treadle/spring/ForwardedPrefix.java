package dev.treadle.spring;

import dev.treadle.servlet.Bridge;
import dev.treadle.servlet.ContainerBuilder;
import dev.treadle.web.TrustedProxies;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.IOException;
import java.util.EnumSet;
import org.jspecify.annotations.Nullable;

/** Shows a trusted proxy's {@code X-Forwarded-Prefix} in place of the context path, as Spring's own filter does for anyone's. */
record ForwardedPrefix(TrustedProxies proxies) implements Filter {
    /** It comes before the filters of any later initializer. */
    void addTo(ContainerBuilder container) {
        container.initializer((_, context) -> {
            FilterRegistration.Dynamic added = context.addFilter("treadleForwardedPrefix", this);
            added.setAsyncSupported(true);
            added.addMappingForUrlPatterns(
                    EnumSet.of(DispatcherType.REQUEST, DispatcherType.ASYNC, DispatcherType.ERROR), false, "/*");
        });
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        String prefix = proxies.prefix(Bridge.request(request)).orElse(null);
        chain.doFilter(prefix == null ? request : new Prefixed((HttpServletRequest) request, prefix), response);
    }

    /** Keeps no path, since a forward changes those under it. */
    private static final class Prefixed extends HttpServletRequestWrapper {
        private final String prefix;

        Prefixed(HttpServletRequest request, String prefix) {
            super(request);
            this.prefix = prefix;
        }

        @Override
        public String getContextPath() {
            return prefix;
        }

        @Override
        public String getRequestURI() {
            return prefixed(super.getRequestURI());
        }

        @Override
        public @Nullable Object getAttribute(String name) {
            Object value = super.getAttribute(name);
            return name.equals(RequestDispatcher.ERROR_REQUEST_URI) && value instanceof String uri
                    ? prefixed(uri)
                    : value;
        }

        private String prefixed(String uri) {
            String own = super.getContextPath();
            return uri.startsWith(own) ? prefix + uri.substring(own.length()) : uri;
        }

        @Override
        public StringBuffer getRequestURL() {
            StringBuffer url = super.getRequestURL();
            return url.replace(url.length() - super.getRequestURI().length(), url.length(), getRequestURI());
        }
    }
}
