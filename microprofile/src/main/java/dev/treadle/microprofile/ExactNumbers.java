package dev.treadle.microprofile;

import jakarta.json.bind.Jsonb;
import jakarta.json.bind.JsonbBuilder;
import jakarta.json.stream.JsonParser;
import jakarta.json.stream.JsonParserFactory;
import jakarta.ws.rs.ext.ContextResolver;
import java.io.InputStream;
import java.io.Reader;
import java.util.Map;
import org.eclipse.parsson.JsonProviderImpl;
import org.jspecify.annotations.Nullable;

/** JSON-B that refuses a number which does not fit its field. Left alone, Yasson reads 4294967297 as the {@code int} 1. */
final class ExactNumbers implements ContextResolver<Jsonb> {
    /** Made on first use, which spares the launch. Threads that race make equal ones. */
    private volatile @Nullable Jsonb jsonb;

    private static final class Provider extends JsonProviderImpl {
        @Override
        public JsonParser createParser(InputStream in) {
            return exact(super.createParser(in));
        }

        @Override
        public JsonParser createParser(Reader in) {
            return exact(super.createParser(in));
        }

        @Override
        public JsonParserFactory createParserFactory(Map<String, ?> settings) {
            JsonParserFactory factory = super.createParserFactory(settings);
            return Proxies.of(JsonParserFactory.class, (_, method, arguments) -> {
                Object made = Proxies.call(factory, method, arguments);
                return made instanceof JsonParser parser ? exact(parser) : made;
            });
        }
    }

    private static JsonParser exact(JsonParser parser) {
        return Proxies.of(JsonParser.class, (_, method, arguments) -> switch (method.getName()) {
            case "getInt" -> (Object) parser.getBigDecimal().intValueExact();
            case "getLong" -> (Object) parser.getBigDecimal().longValueExact();
            default -> Proxies.call(parser, method, arguments);
        });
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
