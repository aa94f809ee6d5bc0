package dev.treadle.benchmarks.treadle;

import static dev.treadle.benchmarks.treadle.TreadleServer.reply;

import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import dev.treadle.concurrent.Execution;
import dev.treadle.http.Body;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.server.ServerBuilder;
import dev.treadle.tls.Tls;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** What each {@link Setup} adds to the server. */
final class Setups {
    private Setups() {}

    static void apply(String[] args, ServerBuilder server, Router.Builder routes) throws IOException {
        Path file = Setup.file(args);
        routes.get("/pages/{name}", _ -> Response.text(Work.HELLO))
                .get("/file", _ -> reply(Body.of(file)))
                .get("/stream", _ -> reply(Body.streaming(Work::stream)));
        switch (Setup.of(args)) {
            case ROUTES, H2 -> {}
            case STREAMS -> Streams.addTo(routes);
            case TLS ->
                server.tls(Tls.builder()
                        .keyStore(Setup.keyStore(args), Setup.KEY_STORE_PASSWORD.toCharArray())
                        .build());
            case DEADLINE -> server.deadline(Duration.ofSeconds(30));
            case POOL ->
                server.execution(Execution.pool("handlers", Runtime.getRuntime().availableProcessors()));
        }
    }
}
