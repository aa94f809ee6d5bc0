package dev.treadle.benchmarks.vertx;

import dev.treadle.benchmarks.common.Calls;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.function.BiConsumer;

/** The routes that call the back end, on one event loop with a client of its own. */
final class Downstream implements Handler<HttpServerRequest> {
    private final VertxClient client;
    private final BiConsumer<HttpServerRequest, Buffer> reply;
    private final Handler<HttpServerRequest> otherRoutes;

    Downstream(
            Vertx vertx,
            String[] args,
            BiConsumer<HttpServerRequest, Buffer> reply,
            Handler<HttpServerRequest> otherRoutes) {
        this.client = new VertxClient(vertx, Calls.GET, args);
        this.reply = reply;
        this.otherRoutes = otherRoutes;
    }

    @Override
    public void handle(HttpServerRequest request) {
        if (request.uri().equals("/call")) {
            client.call().onComplete(body -> reply.accept(request, body), _ -> fail(request));
        } else if (request.uri().startsWith("/pages/")) {
            forward(request);
        } else {
            otherRoutes.handle(request);
        }
    }

    /** The least that a proxy does for a request with no body, which is less than Vert.x's proxy module does. */
    private void forward(HttpServerRequest request) {
        client.request(request.method(), request.uri())
                .compose(forwarded -> {
                    copy(request.headers(), forwarded.headers());
                    return forwarded
                            .putHeader(
                                    "x-forwarded-for", request.remoteAddress().hostAddress())
                            .send();
                })
                .compose(answer -> {
                    copy(answer.headers(), request.response().headers());
                    return answer.pipeTo(request.response().setStatusCode(answer.statusCode()));
                })
                .onFailure(_ -> fail(request));
    }

    private static void copy(MultiMap from, MultiMap to) {
        to.addAll(from).remove(HttpHeaders.HOST).remove(HttpHeaders.CONNECTION);
    }

    private static void fail(HttpServerRequest request) {
        if (!request.response().ended()) {
            request.response().setStatusCode(502).end();
        }
    }
}
