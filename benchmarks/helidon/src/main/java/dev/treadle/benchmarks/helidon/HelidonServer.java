package dev.treadle.benchmarks.helidon;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.treadle.benchmarks.common.Work;
import io.helidon.common.parameters.Parameters;
import io.helidon.http.Header;
import io.helidon.http.HeaderNames;
import io.helidon.http.HeaderValues;
import io.helidon.webserver.WebServer;
import io.helidon.webserver.WebServerConfig;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.http.ServerResponse;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Serves the routes on the port given as the first argument. Any others are for {@link Setups}. The property
 * {@code writeQueue} sets the length of the write queue, which helps pipelined requests and slows all others.
 */
public final class HelidonServer {
    static final Header CONTENT_TYPE = HeaderValues.createCached(HeaderNames.CONTENT_TYPE, Work.CONTENT_TYPE);
    static final byte[] HELLO = Work.HELLO.getBytes(UTF_8);
    private static final int SLICE = 256 * 1024;
    private static final int LARGEST_SENT_WHOLE = 1024 * 1024;

    private HelidonServer() {}

    public static void main(String[] args) {
        WebServerConfig.Builder server = WebServer.builder()
                .host(Work.HOST)
                .port(Integer.parseInt(args[0]))
                .backlog(Work.BACKLOG)
                .writeQueueLength(Integer.getInteger("writeQueue", 0))
                .connectionOptions(socket -> socket.tcpNoDelay(true));
        HttpRouting.Builder routes = HttpRouting.builder();
        routes.get("/plaintext", (_, response) -> reply(response, HELLO));
        if (args.length > 1) {
            Setups.apply(args, server, routes);
        }
        routes(routes);
        server.routing(routes).build().start();
    }

    /** Helidon tries routes in order, so the 200 come last, where they cost the others nothing. */
    private static void routes(HttpRouting.Builder routes) {
        routes.get("/sleep", (_, response) -> {
                    Thread.sleep(Work.SLEEP_MILLIS);
                    reply(response, HELLO);
                })
                .get("/cpu", (_, response) -> {
                    Work.spin();
                    reply(response, HELLO);
                })
                .post(
                        "/echo",
                        (request, response) -> reply(response, request.content().as(byte[].class)))
                .post("/upload", (request, response) -> {
                    long count = Work.count(request.content().inputStream());
                    reply(response, Long.toString(count).getBytes(UTF_8));
                })
                .get(
                        "/bytes/{size}",
                        (request, response) -> reply(
                                response,
                                Work.body(request.path().pathParameters().get("size"))));
        for (int i = 0; i < Work.ROUTES; i++) {
            int route = i;
            routes.get("/api/r" + route + "/{id}/items/{item}", (request, response) -> {
                Parameters path = request.path().pathParameters();
                reply(
                        response,
                        Work.item(route, path.get("id"), path.get("item")).getBytes(UTF_8));
            });
        }
    }

    static void reply(ServerResponse response, byte[] body) throws IOException {
        response.header(CONTENT_TYPE);
        if (body.length <= LARGEST_SENT_WHOLE) {
            response.send(body);
            return;
        }
        // send would first copy the whole body into a buffer of its size.
        response.contentLength(body.length);
        try (OutputStream out = response.outputStream()) {
            for (int offset = 0; offset < body.length; offset += SLICE) {
                out.write(body, offset, Math.min(SLICE, body.length - offset));
            }
        }
    }
}
