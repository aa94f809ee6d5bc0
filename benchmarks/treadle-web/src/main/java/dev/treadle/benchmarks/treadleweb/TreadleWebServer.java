package dev.treadle.benchmarks.treadleweb;

import static dev.treadle.json.Json.JSON;

import dev.treadle.benchmarks.common.Order;
import dev.treadle.benchmarks.common.Prose;
import dev.treadle.benchmarks.common.Setup;
import dev.treadle.benchmarks.common.Work;
import dev.treadle.benchmarks.treadle.TreadleServer;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.observe.Observe;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.web.AccessLog;
import dev.treadle.web.Compression;
import dev.treadle.web.Form;
import dev.treadle.web.Multipart;
import dev.treadle.web.StaticFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** {@link TreadleServer} with what the group {@code web} needs. */
public final class TreadleWebServer {
    private TreadleWebServer() {}

    public static void main(String[] args) throws Exception {
        ServerBuilder server = Server.builder();
        Router.Builder routes = Router.builder();
        switch (Setup.of(args)) {
            case OBSERVED -> {
                Path log = Path.of(args[2], "access.log");
                Files.deleteIfExists(log);
                Observe.builder().build().watch(server).observer(AccessLog.toFile(log, AccessLog.Format.COMBINED));
            }
            case GZIP ->
                routes.filter(Compression.gzip().level(Setup.GZIP_LEVEL))
                        .get("/text", _ -> TreadleServer.reply(Body.of(Prose.TEXT)));
            default ->
                routes.post("/json", request -> JSON.reply(JSON.read(request, Order.class)))
                        .get("/static/*", StaticFiles.folder(Setup.staticFiles(args)))
                        .post("/form/disk", TreadleWebServer::spill)
                        .post("/form/stream", TreadleWebServer::count);
        }
        TreadleServer.serve(args, server, routes);
    }

    private static Response spill(Request request) throws IOException {
        try (Form form = Form.read(request)) {
            return Response.text(Long.toString(form.requiredFile("file").size()));
        }
    }

    private static Response count(Request request) throws IOException {
        Multipart parts = Multipart.read(request);
        long count = 0;
        for (Multipart.Part part; (part = parts.next()) != null; ) {
            count += Work.count(part.content());
        }
        return Response.text(Long.toString(count));
    }
}
