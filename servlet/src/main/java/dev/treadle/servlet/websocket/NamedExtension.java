package dev.treadle.servlet.websocket;

import jakarta.websocket.Extension;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An element of {@code Sec-WebSocket-Extensions}: RFC 6455 §9.1. */
record NamedExtension(String getName, List<Extension.Parameter> getParameters) implements Extension {
    static final Extension DEFLATE = parse("permessage-deflate");

    private record Pair(String getName, @Nullable String getValue) implements Extension.Parameter {}

    static Extension parse(String element) {
        String[] nameAndRest = element.split(";", 2);
        List<Extension.Parameter> parameters = new ArrayList<>();
        for (String parameter : Handshake.split(nameAndRest.length == 1 ? "" : nameAndRest[1], ";")) {
            String[] pair = parameter.split("=", 2);
            parameters.add(new Pair(
                    pair[0].strip(), pair.length == 1 ? null : pair[1].strip().replace("\"", "")));
        }
        return new NamedExtension(nameAndRest[0].strip(), List.copyOf(parameters));
    }
}
