package dev.treadle.microprofile;

import jakarta.json.JsonException;
import jakarta.json.bind.Jsonb;
import jakarta.json.bind.JsonbBuilder;
import jakarta.json.stream.JsonParser;
import jakarta.json.stream.JsonParserFactory;
import jakarta.ws.rs.ext.ContextResolver;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.Map;
import org.eclipse.parsson.JsonProviderImpl;
import org.jspecify.annotations.Nullable;

/**
 * JSON-B that refuses a number which does not fit its field, text after the value, and nesting that would overflow the
 * stack. Left alone, Yasson reads 4294967297 as the {@code int} 1.
 */
final class StrictJson implements ContextResolver<Jsonb> {
    private static final int MAX_DEPTH = 500;

    /** Made on first use, which spares the launch. Threads that race make equal ones. */
    private volatile @Nullable Jsonb jsonb;

    private static final class Provider extends JsonProviderImpl {
        @Override
        public JsonParser createParser(InputStream in) {
            return strict(super.createParser(in));
        }

        @Override
        public JsonParser createParser(Reader in) {
            return strict(super.createParser(in));
        }

        @Override
        public JsonParserFactory createParserFactory(Map<String, ?> settings) {
            JsonParserFactory factory = super.createParserFactory(settings);
            return Proxies.of(JsonParserFactory.class, (_, method, arguments) -> {
                Object made = Proxies.call(factory, method, arguments);
                return made instanceof JsonParser parser ? strict(parser) : made;
            });
        }
    }

    private static final class Checks implements InvocationHandler {
        private final JsonParser parser;
        private int depth;
        private boolean opened;

        Checks(JsonParser parser) {
            this.parser = parser;
        }

        @Override
        public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            return switch (method.getName()) {
                case "next" -> next();
                case "getInt" -> (Object) parser.getBigDecimal().intValueExact();
                case "getLong" -> (Object) parser.getBigDecimal().longValueExact();
                case "getObject", "getArray", "getValue", "skipObject", "skipArray" -> {
                    // These read up to the end of what has just been opened.
                    depth -= opened ? 1 : 0;
                    opened = false;
                    yield Proxies.call(parser, method, arguments);
                }
                case "close" -> {
                    // Parsson finds text after the value only when it is asked for more.
                    try (parser) {
                        while (parser.hasNext()) {
                            next();
                        }
                    }
                    yield null;
                }
                default -> Proxies.call(parser, method, arguments);
            };
        }

        private JsonParser.Event next() {
            JsonParser.Event event = parser.next();
            opened = event == JsonParser.Event.START_OBJECT || event == JsonParser.Event.START_ARRAY;
            if (opened && ++depth > MAX_DEPTH) {
                throw new JsonException("JSON is nested more than " + MAX_DEPTH + " deep");
            }
            if (event == JsonParser.Event.END_OBJECT || event == JsonParser.Event.END_ARRAY) {
                depth--;
            }
            return event;
        }
    }

    private static JsonParser strict(JsonParser parser) {
        return Proxies.of(JsonParser.class, new Checks(parser));
    }

    @Override
    public Jsonb getContext(Class<?> type) {
        Jsonb made = jsonb;
        if (made == null) {
            made = JsonbBuilder.newBuilder().withProvider(new Provider()).build();
            jsonb = made;
        }
        return made;
    }
}
