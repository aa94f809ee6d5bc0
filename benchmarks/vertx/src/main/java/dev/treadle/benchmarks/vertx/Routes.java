package dev.treadle.benchmarks.vertx;

import static java.util.Objects.requireNonNull;

import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import io.netty.handler.codec.DateFormatter;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One event loop's server. Only the routes with parameters go through Vert.x Web; the rest stay on the core. */
final class Routes extends VerticleBase {
    private static final String BYTES = "/bytes/";
    private static final CharSequence CONTENT_TYPE = HttpHeaders.createOptimized(Work.CONTENT_TYPE);
    private static final Buffer HELLO = Buffer.buffer(Work.HELLO);
    private static final Map<String, Buffer> BODIES = new ConcurrentHashMap<>();

    private final String[] args;
    private CharSequence date = now();
    private MultiMap helloHeaders = helloHeaders(date);
    private @Nullable Router api;

    Routes(String[] args) {
        this.args = args;
    }

    @Override
    public Future<?> start() {
        vertx.setPeriodic(1000, _ -> {
            date = now();
            helloHeaders = helloHeaders(date);
        });
        HttpServerOptions options = new HttpServerOptions()
                .setAcceptBacklog(Work.BACKLOG)
                .setHttp2ClearTextEnabled(false)
                .setStrictThreadMode(true)
                .setMaxChunkSize(64 * 1024);
        Handler<HttpServerRequest> handler = this::handle;
        if (args.length > 1) {
            Setups.apply(args, options);
            if (Setup.of(args) == Setup.DOWNSTREAM) {
                handler = new Downstream(vertx, args, this::reply, handler);
            } else if (Setup.of(args).isWeb()) {
                handler = new Web(vertx, args, this::head, handler);
            }
        }
        return vertx.createHttpServer(options).requestHandler(handler).listen(Integer.parseInt(args[0]), Work.HOST);
    }

    private void handle(HttpServerRequest request) {
        String path = requireNonNull(request.path());
        switch (path) {
            case "/plaintext" -> hello(request);
            case "/sleep" -> vertx.setTimer(Work.SLEEP_MILLIS, _ -> hello(request));
            case "/cpu" -> {
                Work.spin();
                hello(request);
            }
            case "/echo" -> request.body().onSuccess(body -> reply(request, body));
            case "/upload" ->
                request.handler(_ -> {})
                        .endHandler(_ -> reply(request, Buffer.buffer(Long.toString(request.bytesRead()))));
            case "/file" -> head(request).sendFile(Setup.file(args).toString());
            case "/stream" -> Pieces.send(head(request));
            case "/ws/echo" -> Streams.echo(request);
            case "/ws/feed" -> Streams.feed(request);
            case "/events" -> Streams.events(head(request));
            case "/publish" ->
                request.body().onSuccess(text -> {
                    Streams.publish(text);
                    hello(request);
                });
            case "/subscribers" -> reply(request, Buffer.buffer(Integer.toString(Streams.subscriberCount())));
            default -> {
                if (path.startsWith(BYTES)) {
                    String size = path.substring(BYTES.length());
                    reply(request, BODIES.computeIfAbsent(size, key -> Buffer.buffer(Work.body(key))));
                } else if (path.startsWith("/pages/")) {
                    hello(request);
                } else {
                    api().handle(request);
                }
            }
        }
    }

    /** Built on first use, so that launch time and memory are those of the core. */
    private Router api() {
        if (api == null) {
            api = Router.router(vertx);
            for (int i = 0; i < Work.ROUTES; i++) {
                int route = i;
                api.get("/api/r" + route + "/:id/items/:item").handler(call -> {
                    String text = Work.item(
                            route, requireNonNull(call.pathParam("id")), requireNonNull(call.pathParam("item")));
                    reply(call.request(), Buffer.buffer(text));
                });
            }
        }
        return api;
    }

    private void hello(HttpServerRequest request) {
        request.response().headers().setAll(helloHeaders);
        request.response().end(HELLO);
    }

    private void reply(HttpServerRequest request, Buffer body) {
        head(request).end(body);
    }

    private HttpServerResponse head(HttpServerRequest request) {
        return request.response()
                .putHeader(HttpHeaders.CONTENT_TYPE, CONTENT_TYPE)
                .putHeader(HttpHeaders.DATE, date);
    }

    /** Immutable, which lets a reply share the headers where it would otherwise copy them. */
    private static MultiMap helloHeaders(CharSequence date) {
        return HttpHeaders.headers()
                .add(HttpHeaders.CONTENT_TYPE, CONTENT_TYPE)
                .add(HttpHeaders.CONTENT_LENGTH, HttpHeaders.createOptimized(Integer.toString(HELLO.length())))
                .add(HttpHeaders.DATE, date)
                .copy(false);
    }

    private static CharSequence now() {
        return HttpHeaders.createOptimized(DateFormatter.format(Date.from(Instant.now())));
    }
}
