package dev.treadle.servlet.websocket;

import jakarta.websocket.Decoder;
import jakarta.websocket.Encoder;
import jakarta.websocket.Extension;
import jakarta.websocket.server.ServerEndpointConfig;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** An endpoint's configuration with user properties that belong to one session. */
record SessionConfig(
        Class<?> getEndpointClass,
        String getPath,
        List<String> getSubprotocols,
        List<Extension> getExtensions,
        ServerEndpointConfig.Configurator getConfigurator,
        List<Class<? extends Encoder>> getEncoders,
        List<Class<? extends Decoder>> getDecoders,
        Map<String, Object> getUserProperties)
        implements ServerEndpointConfig {
    static SessionConfig copyOf(ServerEndpointConfig shared) {
        return new SessionConfig(
                shared.getEndpointClass(),
                shared.getPath(),
                shared.getSubprotocols(),
                shared.getExtensions(),
                shared.getConfigurator(),
                shared.getEncoders(),
                shared.getDecoders(),
                Collections.synchronizedMap(new HashMap<>(shared.getUserProperties())));
    }
}
