package dev.treadle.spring;

import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebServerNamespace;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;

/** Finds Actuator's health requests, which must not queue behind the overload that they are to report. */
record HealthProbes(ApplicationContext context)
        implements WebServerFactoryCustomizer<TreadleServletWebServerFactory>, Ordered {
    /** Before {@link PathLimits}, which has to know a probe. */
    @Override
    public int getOrder() {
        return PathLimits.ORDER - 1;
    }

    @Override
    public void customize(TreadleServletWebServerFactory factory) {
        // The factory is made before the endpoints are.
        Supplier<Places> places = SingletonSupplier.of(() -> places(factory.getContextPath()));
        factory.addFilter(new ProbeLane(path -> places.get().include(path)));
    }

    /** The endpoint takes all that is under its path. A group's additional path, such as /livez, is exact. */
    private record Places(@Nullable String endpoint, List<String> groups) {
        boolean include(String path) {
            return groups.contains(path)
                    || (endpoint != null
                            && path.startsWith(endpoint)
                            && (path.length() == endpoint.length() || path.charAt(endpoint.length()) == '/'));
        }
    }

    /** Only where this server really has the endpoint. Anywhere else, the same path may be the application's. */
    private Places places(String contextPath) {
        PathMappedEndpoints endpoints =
                context.getBeanProvider(PathMappedEndpoints.class).getIfUnique();
        ManagementPortType port = ManagementPortType.get(context.getEnvironment());
        if (endpoints == null || port == ManagementPortType.DISABLED) {
            return new Places(null, List.of());
        }
        boolean management = WebServerApplicationContext.hasServerNamespace(context, "management");
        String servlet = management
                ? ""
                : Binder.get(context.getEnvironment())
                        .bind("spring.mvc.servlet.path", String.class)
                        .orElse("");
        UnaryOperator<String> whole = path -> (contextPath + "/" + servlet + "/" + path).replaceAll("/+", "/");
        EndpointId health = EndpointId.of("health");
        String endpoint = management || port == ManagementPortType.SAME ? endpoints.getPath(health) : null;
        return new Places(
                endpoint == null ? null : whole.apply(endpoint),
                endpoints
                        .getAdditionalPaths(
                                management ? WebServerNamespace.MANAGEMENT : WebServerNamespace.SERVER, health)
                        .stream()
                        .map(whole)
                        .toList());
    }
}
