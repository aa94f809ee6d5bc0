package dev.treadle.benchmarks.vertx;

import static java.util.Objects.requireNonNull;

import dev.treadle.benchmarks.common.Order;
import dev.treadle.benchmarks.common.Prose;
import dev.treadle.benchmarks.common.Setup;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.handler.BodyHandler;
import io.vertx.ext.web.handler.FileSystemAccess;
import io.vertx.ext.web.handler.StaticHandler;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** JSON, static files, uploads and a text to compress. Only what needs Vert.x Web goes through it. */
final class Web implements Handler<HttpServerRequest> {
    private static final ObjectReader READER = JsonMapper.shared().readerFor(Order.class);
    private static final ObjectWriter WRITER = JsonMapper.shared().writerFor(Order.class);
    private static final CharSequence JSON = HttpHeaders.createOptimized("application/json");
    private static final Buffer TEXT = Buffer.buffer(Prose.TEXT);

    private final Function<HttpServerRequest, HttpServerResponse> head;
    private final Handler<HttpServerRequest> others;
    private final Router router;

    Web(
            Vertx vertx,
            String[] args,
            Function<HttpServerRequest, HttpServerResponse> head,
            Handler<HttpServerRequest> others) {
        this.head = head;
        this.others = others;
        router = Router.router(vertx);
        router.get("/static/*")
                .handler(StaticHandler.create(
                        FileSystemAccess.ROOT, Setup.staticFiles(args).toString()));
        router.post("/form/disk")
                .handler(BodyHandler.create(System.getProperty("java.io.tmpdir"))
                        .setBodyLimit(-1)
                        .setDeleteUploadedFilesOnEnd(true))
                .handler(call -> head.apply(call.request())
                        .end(Long.toString(call.fileUploads().getFirst().size())));
    }

    @Override
    public void handle(HttpServerRequest request) {
        String path = requireNonNull(request.path());
        switch (path) {
            case "/json" ->
                request.body().onSuccess(body -> {
                    Order order = READER.readValue(body.getBytes());
                    head.apply(request)
                            .putHeader(HttpHeaders.CONTENT_TYPE, JSON)
                            .end(Buffer.buffer(WRITER.writeValueAsBytes(order)));
                });
            case "/text" -> head.apply(request).end(TEXT);
            case "/form/disk" -> router.handle(request);
            case "/form/stream" -> {
                AtomicLong count = new AtomicLong();
                request.setExpectMultipart(true)
                        .uploadHandler(upload -> upload.handler(piece -> count.addAndGet(piece.length())))
                        .endHandler(_ -> head.apply(request).end(count.toString()));
            }
            default -> (path.startsWith("/static/") ? router : others).handle(request);
        }
    }
}
