import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.http.Status;
import dev.treadle.server.Listener;
import dev.treadle.server.Server;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.zip.CRC32;

/** The server that the suites talk to. Its arguments are a folder to serve and the path of a Unix socket. */
public final class ConformanceServer {
    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[0]);
        Router routes = Router.builder()
                .get("/hello", _ -> Response.text("hello"))
                .get("/version", request -> Response.text(request.version().toString()))
                .get("/peer", ConformanceServer::peerPort)
                .get("/file/{name}", request -> Response.ok(Body.of(file(folder, request))))
                .get("/sized/{name}", request -> {
                    Path file = file(folder, request);
                    return Response.ok(Body.streaming(Files.size(file), out -> Files.copy(file, out)));
                })
                .get("/streamed/{name}", request -> Response.ok(Body.of(Files.newInputStream(file(folder, request)))))
                .get("/cut-off", _ -> Response.ok(Body.streaming(ConformanceServer::cutOff)))
                .any("/echo", request -> Response.ok(Body.of(request.body().bytes())))
                .any("/relay", request -> Response.ok(request.body()))
                .put("/sum", ConformanceServer::sum)
                .put("/refuse", _ -> Response.problem(Status.FORBIDDEN))
                .build();
        Server server = Server.builder()
                .port(0)
                .listener(Listener.unix(Path.of(args[1])))
                .handler(routes)
                .exitDelay(Duration.ZERO)
                .start();
        System.out.println("ready " + server.uri());
    }

    private static Path file(Path folder, Request request) {
        return folder.resolve(Path.of(request.pathParam("name")).getFileName());
    }

    /** The same port twice shows that a connection was used again. */
    private static Response peerPort(Request request) {
        return Response.text(((InetSocketAddress) request.remoteAddress().orElseThrow()).getPort() + "\n");
    }

    private static void cutOff(OutputStream out) throws IOException {
        out.write("a part".getBytes(StandardCharsets.UTF_8));
        out.flush();
        throw new IOException("cut off on purpose");
    }

    /** The CRC-32 and the size of a body, and how it was framed. {@code pause} is in seconds, before the first read. */
    private static Response sum(Request request) throws IOException, InterruptedException {
        Thread.sleep(Duration.ofSeconds(request.queryParam("pause", Long::parseLong).orElse(0L)));
        CRC32 crc = new CRC32();
        InputStream in = request.body().stream();
        byte[] buffer = new byte[65_536];
        long size = 0;
        for (int count; (count = in.read(buffer)) >= 0; size += count) {
            crc.update(buffer, 0, count);
        }
        return Response.text(crc.getValue() + " " + size + (request.body().length().isPresent() ? " sized" : " chunked"));
    }
}
