package dev.treadle.benchmarks.helidon;

import static dev.treadle.benchmarks.helidon.HelidonServer.CONTENT_TYPE;
import static dev.treadle.benchmarks.helidon.HelidonServer.HELLO;
import static dev.treadle.benchmarks.helidon.HelidonServer.reply;

import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import io.helidon.common.configurable.Resource;
import io.helidon.common.pki.Keys;
import io.helidon.webserver.WebServerConfig;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.http.ServerResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** What each {@link Setup} adds to the server. HTTP/2 needs nothing but its jar. */
final class Setups {
    private Setups() {}

    static void apply(String[] args, WebServerConfig.Builder server, HttpRouting.Builder routes) {
        if (Setup.of(args) == Setup.DOWNSTREAM) {
            new Downstream().addTo(routes); // First, so that its /pages hides the one below.
        }
        if (Setup.of(args).isWeb()) {
            Web.addTo(routes, args);
        }
        Path file = Setup.file(args);
        routes.get("/pages/{name}", (_, response) -> reply(response, HELLO))
                .get("/file", (_, response) -> send(response, file))
                .get("/stream", (_, response) -> {
                    try (OutputStream out = response.header(CONTENT_TYPE).outputStream()) {
                        Work.stream(out);
                    }
                });
        if (Setup.of(args) == Setup.STREAMS) {
            new Streams().addTo(server, routes);
        }
        if (Setup.of(args).isTls()) {
            Keys keys = Keys.builder()
                    .keystore(store -> store.keystore(Resource.create(Setup.keyStore(args)))
                            .passphrase(Setup.KEY_STORE_PASSWORD)
                            .keyAlias(Setup.KEY_ALIAS))
                    .build();
            server.tls(tls -> tls.privateKey(keys).privateKeyCertChain(keys).addEnabledCipherSuite(Setup.CIPHER));
        }
    }

    private static void send(ServerResponse response, Path file) throws IOException {
        response.header(CONTENT_TYPE).contentLength(Files.size(file));
        try (OutputStream out = response.outputStream()) {
            Files.copy(file, out);
        }
    }
}
