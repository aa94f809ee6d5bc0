package dev.treadle.servlet.websocket;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.ServletContainerInitializer;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.annotation.HandlesTypes;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.Endpoint;
import jakarta.websocket.server.ServerApplicationConfig;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpoint;
import jakarta.websocket.server.ServerEndpointConfig;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Adds Jakarta WebSocket to a servlet container: publishes the {@link ServerContainer} as a context attribute, and
 * deploys the classes that it is given.
 */
@HandlesTypes({ServerEndpoint.class, ServerApplicationConfig.class, Endpoint.class})
public final class WebSocketInitializer implements ServletContainerInitializer {
    public WebSocketInitializer() {}

    @Override
    public void onStartup(@Nullable Set<Class<?>> classes, ServletContext context) throws ServletException {
        EndpointContainer container =
                context.getAttribute(ServerContainer.class.getName()) instanceof EndpointContainer installed
                        ? installed
                        : install(context);
        try {
            deploy(classes == null ? Set.of() : classes, container);
        } catch (DeploymentException e) {
            throw new ServletException(e.getMessage(), e);
        }
    }

    private static EndpointContainer install(ServletContext context) {
        EndpointContainer container = new EndpointContainer(context);
        context.setAttribute(ServerContainer.class.getName(), container);
        context.addListener(container.sessions);
        FilterRegistration.Dynamic filter = context.addFilter("treadleWebSocket", container::filter);
        filter.setAsyncSupported(true);
        // By name, so that it follows every filter with a URL pattern, even one that is added later.
        filter.addMappingForServletNames(EnumSet.of(DispatcherType.REQUEST, DispatcherType.FORWARD), true, "*");
        return container;
    }

    /** Where there is a {@link ServerApplicationConfig}, it chooses what is deployed: WSC-6.2. */
    private static void deploy(Set<Class<?>> classes, ServerContainer container) throws DeploymentException {
        Set<Class<?>> annotated = new LinkedHashSet<>();
        Set<Class<? extends Endpoint>> programmatic = new LinkedHashSet<>();
        List<ServerApplicationConfig> applications = new ArrayList<>();
        for (Class<?> type : classes) {
            if (Modifier.isAbstract(type.getModifiers())) {
                continue;
            }
            if (type.isAnnotationPresent(ServerEndpoint.class)) {
                annotated.add(type);
            } else if (Endpoint.class.isAssignableFrom(type)) {
                programmatic.add(type.asSubclass(Endpoint.class));
            }
            if (ServerApplicationConfig.class.isAssignableFrom(type)) {
                applications.add((ServerApplicationConfig) Types.create(type));
            }
        }
        Set<Class<?>> chosen = applications.isEmpty() ? annotated : new LinkedHashSet<>();
        for (ServerApplicationConfig application : applications) {
            chosen.addAll(Objects.requireNonNullElse(application.getAnnotatedEndpointClasses(annotated), Set.of()));
            Set<ServerEndpointConfig> configs = application.getEndpointConfigs(programmatic);
            for (ServerEndpointConfig config : Objects.requireNonNullElse(configs, Set.<ServerEndpointConfig>of())) {
                container.addEndpoint(config);
            }
        }
        for (Class<?> type : chosen) {
            container.addEndpoint(type);
        }
    }
}
