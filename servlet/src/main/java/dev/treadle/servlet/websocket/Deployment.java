package dev.treadle.servlet.websocket;

import jakarta.websocket.DeploymentException;
import jakarta.websocket.Endpoint;
import jakarta.websocket.server.ServerEndpointConfig;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint's configuration that has been checked.
 *
 * @param callbacks null for a subclass of {@link Endpoint}
 * @param origins the other sites whose pages may connect, or null to leave that to the configurator
 */
record Deployment(
        ServerEndpointConfig config,
        @Nullable Callbacks callbacks,
        @Nullable List<String> origins) {
    static Deployment of(ServerEndpointConfig config, @Nullable List<String> origins) throws DeploymentException {
        Class<?> type = config.getEndpointClass();
        if (DefaultConfigurator.decides(config.getConfigurator(), "getEndpointInstance", Class.class)) {
            Types.constructor(type);
        }
        Codecs.check(config);
        return new Deployment(config, Endpoint.class.isAssignableFrom(type) ? null : Callbacks.of(config), origins);
    }

    Endpoint newEndpoint() throws DeploymentException {
        try {
            Object instance = config.getConfigurator().getEndpointInstance(config.getEndpointClass());
            return callbacks == null ? (Endpoint) instance : new AnnotatedEndpoint(instance, callbacks);
        } catch (InstantiationException e) {
            throw new DeploymentException("cannot create " + this + ": " + e.getMessage(), e);
        }
    }

    @Override
    public String toString() {
        return config.getEndpointClass().getName() + " at " + config.getPath();
    }
}
