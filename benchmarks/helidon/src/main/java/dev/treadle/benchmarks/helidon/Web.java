package dev.treadle.benchmarks.helidon;

import dev.treadle.benchmarks.common.Order;
import dev.treadle.benchmarks.common.Setup;
import io.helidon.http.HeaderValues;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.staticcontent.FileSystemHandlerConfig;
import io.helidon.webserver.staticcontent.StaticContentFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** JSON and static files. Helidon's own JSON support has Jackson 2, so this calls the Jackson that the others have. */
final class Web {
    private static final ObjectReader READER = JsonMapper.shared().readerFor(Order.class);
    private static final ObjectWriter WRITER = JsonMapper.shared().writerFor(Order.class);

    private Web() {}

    static void addTo(HttpRouting.Builder routes, String[] args) {
        routes.post("/json", (request, response) -> {
                    Order order = READER.readValue(request.content().inputStream());
                    response.header(HeaderValues.CONTENT_TYPE_JSON).send(WRITER.writeValueAsBytes(order));
                })
                .register(
                        "/static",
                        StaticContentFeature.createService(FileSystemHandlerConfig.builder()
                                .location(Setup.staticFiles(args))
                                .build()));
    }
}
