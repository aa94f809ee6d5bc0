package dev.treadle.microprofile;

import dev.treadle.http.Body;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.web.Negotiation;
import io.smallrye.openapi.api.SmallRyeOpenAPI;
import java.io.IOException;
import org.jboss.jandex.Index;
import org.jspecify.annotations.Nullable;

/** SmallRye OpenAPI at {@code /openapi}. The document is made at the first request, so a start pays nothing for it. */
final class OpenApi implements Part {
    private static final String YAML = "application/yaml";
    private static final String JSON = "application/json";

    private final Settings settings;
    private final Discovery classes;

    // Guarded by this.
    private @Nullable Document document;

    private record Document(String yaml, String json) {}

    OpenApi(Settings settings, Discovery classes) {
        this.settings = settings;
        this.classes = classes;
    }

    @Override
    public void addTo(Router.Builder routes) {
        routes.get("/openapi", request -> {
            boolean json = request.queryParam("format")
                    .map("json"::equalsIgnoreCase)
                    .orElseGet(() -> Negotiation.mediaType(request, YAML, JSON).equals(JSON));
            return Response.ok(Body.of(json ? document().json : document().yaml))
                    .withHeader("Content-Type", json ? JSON : YAML)
                    .varyingBy("Accept");
        });
    }

    private synchronized Document document() throws IOException {
        if (document == null) {
            SmallRyeOpenAPI model = SmallRyeOpenAPI.builder()
                    .withConfig(settings.microProfile())
                    .withIndex(Index.of(classes.all()))
                    .build();
            document = new Document(model.toYAML(), model.toJSON());
        }
        return document;
    }
}
