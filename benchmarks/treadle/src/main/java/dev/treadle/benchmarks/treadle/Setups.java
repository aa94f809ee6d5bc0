package dev.treadle.benchmarks.treadle;

import static dev.treadle.benchmarks.treadle.TreadleServer.reply;

import dev.treadle.benchmarks.common.Calls;
import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import dev.treadle.client.Client;
import dev.treadle.concurrent.Execution;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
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
        Handler pages = _ -> Response.text(Work.HELLO);
        routes.get("/file", _ -> reply(Body.of(file))).get("/stream", _ -> reply(Body.streaming(Work::stream)));
        switch (Setup.of(args)) {
            case DOWNSTREAM -> {
                Client client = Client.builder().baseUri(Calls.GET.origin()).build();
                routes.get(
                        "/call",
                        _ -> reply(Body.of(client.send(Request.get(Calls.GET.path()))
                                .body()
                                .bytes())));
                pages = client::open;
            }
            case STREAMS -> Streams.addTo(routes);
            case TLS, WEB_TLS ->
                server.tls(Tls.builder()
                        .keyStore(Setup.keyStore(args), Setup.KEY_STORE_PASSWORD.toCharArray())
                        .build());
            case DEADLINE -> server.deadline(Duration.ofSeconds(30));
            case POOL ->
                server.execution(Execution.pool("handlers", Runtime.getRuntime().availableProcessors()));
            default -> {}
        }
        routes.get("/pages/{name}", pages);
    }
}
