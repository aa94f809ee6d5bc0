import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Router;
import dev.treadle.server.Listener;
import dev.treadle.server.Server;
import dev.treadle.tls.Tls;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/**
 * Serves five ports: cleartext, TLS, TLS that requires a client certificate, PROXY, and PROXY before TLS. Its argument
 * is a folder with the files to serve and the keys.
 */
public final class SecureServer {
    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[0]);
        Tls tls = keys(folder).build();
        Tls mutual = keys(folder)
                .trust(folder.resolve("ca.crt"))
                .clientAuth(Tls.ClientAuth.REQUIRED)
                .build();
        Listener any = Listener.tcp("127.0.0.1", 0);
        Server server = Server.builder()
                .listener(any)
                .listener(any.withTls(tls))
                .listener(any.withTls(mutual))
                .listener(any.withProxyProtocol())
                .listener(any.withProxyProtocol().withTls(tls))
                .handler(Router.builder()
                        .get("/subject", SecureServer::subject)
                        .get("/addresses", SecureServer::addresses)
                        .get("/version", request -> Response.text(request.version() + "\n"))
                        .get("/file/{name}", request -> Response.ok(Body.of(file(folder, request))))
                        .get("/cut-off", _ -> Response.ok(Body.streaming(SecureServer::cutOff)))
                        .any("/relay", request -> Response.ok(request.body()))
                        .put("/sum", SecureServer::sum)
                        .build())
                .exitDelay(Duration.ZERO)
                .start();
        System.out.println(server.addresses().stream()
                .map(address -> Integer.toString(((InetSocketAddress) address).getPort()))
                .collect(Collectors.joining(" ", "ready ", "")));
    }

    private static Tls.Builder keys(Path folder) {
        return Tls.builder()
                .pem(folder.resolve("localhost.crt"), folder.resolve("localhost.key"))
                .pem(folder.resolve("other.test.crt"), folder.resolve("other.test.key"));
    }

    private static Path file(Path folder, Request request) {
        return folder.resolve(Path.of(request.pathParam("name")).getFileName());
    }

    private static void cutOff(OutputStream out) throws IOException {
        out.write('a');
        out.flush();
        throw new IOException("cut off on purpose");
    }

    private static Response sum(Request request) throws IOException {
        CheckedInputStream in = new CheckedInputStream(request.body().stream(), new CRC32());
        long size = in.transferTo(OutputStream.nullOutputStream());
        return Response.text(in.getChecksum().getValue() + " " + size);
    }

    private static Response subject(Request request) {
        return Response.text(
                request.peerCertificates().getFirst().getSubjectX500Principal().getName());
    }

    private static Response addresses(Request request) {
        return Response.text(request.remoteAddress().orElseThrow() + " "
                + request.localAddress().orElseThrow());
    }
}
