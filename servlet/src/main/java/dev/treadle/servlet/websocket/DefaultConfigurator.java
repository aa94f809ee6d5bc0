package dev.treadle.servlet.websocket;

import jakarta.websocket.DeploymentException;
import jakarta.websocket.Extension;
import jakarta.websocket.server.ServerEndpointConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a configurator does where it overrides nothing. The API finds it with {@link ServiceLoader}. */
public final class DefaultConfigurator extends ServerEndpointConfig.Configurator {
    public DefaultConfigurator() {}

    /** The client's order decides. */
    @Override
    public String getNegotiatedSubprotocol(List<String> supported, List<String> requested) {
        return requested.stream().filter(supported::contains).findFirst().orElse("");
    }

    @Override
    public List<Extension> getNegotiatedExtensions(List<Extension> installed, List<Extension> requested) {
        return requested.stream()
                .filter(offer ->
                        installed.stream().anyMatch(ours -> ours.getName().equals(offer.getName())))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /** True, as this sees no request. The container itself checks for an endpoint that does not override it. */
    @Override
    public boolean checkOrigin(@Nullable String origin) {
        return true;
    }

    @Override
    public <T> T getEndpointInstance(Class<T> type) throws InstantiationException {
        try {
            return Types.create(type);
        } catch (DeploymentException e) {
            InstantiationException failure = new InstantiationException(e.getMessage());
            failure.initCause(e.getCause());
            throw failure;
        }
    }

    /** Whether a configurator leaves a method to this class. */
    static boolean decides(ServerEndpointConfig.Configurator configurator, String method, Class<?> parameter) {
        return configurator instanceof DefaultConfigurator
                || Types.inherits(configurator, ServerEndpointConfig.Configurator.class, method, parameter);
    }
}
