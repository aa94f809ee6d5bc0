import dev.treadle.client.Client;
import dev.treadle.client.ClientBuilder;
import dev.treadle.client.ClientException;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import dev.treadle.tls.Tls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Makes the client's calls for a suite. A request's {@code Peer} header names the client, and {@code Task} what to do
 * with its target; with no task, the request is forwarded. The argument is the folder with the keys and files. It
 * prints the ports on which it expects the peers.
 */
public final class Gateway {
    private static final int BURST = 1000;

    /** Bound but not listening. Linux lets a peer listen on such a port, and gives it to nobody who asks for a free one. */
    private static final List<Socket> RESERVED = new ArrayList<>();

    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[0]);
        Tls trust = Tls.builder().trust(folder.resolve("ca.crt")).build();
        Tls alice = Tls.builder()
                .trust(folder.resolve("ca.crt"))
                .pem(folder.resolve("alice.crt"), folder.resolve("alice.key"))
                .build();
        for (int i = 0; i < 5; i++) {
            Socket socket = new Socket();
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0));
            RESERVED.add(socket);
        }
        List<String> ports = RESERVED.stream().map(socket -> "" + socket.getLocalPort()).toList();
        Map<String, Client> peers = Map.of(
                "http1", to("http", ports.get(0)).build(),
                "unix", Client.builder().unixSocket(folder.resolve("nginx.sock")).maxCallsPerHost(128).build(),
                "h2c", to("http", ports.get(1)).version(Version.HTTP_2).build(),
                "tls", to("https", ports.get(2)).tls(trust).version(Version.HTTP_1_1).maxCallsPerHost(16).build(),
                "h2", to("https", ports.get(2)).tls(trust).build(),
                "alice", to("https", ports.get(2)).tls(alice).build(),
                "untrusting", to("https", ports.get(2)).build(),
                "nghttpd-h2c", to("http", ports.get(3)).version(Version.HTTP_2).build(),
                "nghttpd-h2", to("https", ports.get(4)).tls(trust).build());
        Server server = Server.builder()
                .port(0)
                .handler(request -> run(peers.get(request.header("Peer").orElseThrow()), request, folder))
                .exitDelay(Duration.ZERO)
                .start();
        System.out.println("ready " + server.uri() + " " + String.join(" ", ports));
    }

    private static ClientBuilder to(String scheme, String port) {
        return Client.builder().proxy(ProxySelector.of(null)).baseUri(scheme + "://127.0.0.1:" + port);
    }

    private static Response run(Client client, Request request, Path folder) throws IOException {
        String target = request.target();
        return switch (request.header("Task").orElse("forward")) {
            case "get" -> Response.ok(client.open(Request.get(target)).body());
            case "put" -> Response.text("" + client.send(Request.put(target, Body.of(folder.resolve("big")))).status().code());
            case "trailers" -> Response.text(client.send(Request.get(target)).body().trailers().toMap().toString());
            case "burst" -> Response.text(burst(client, target) + " succeeded");
            case "failure" -> Response.text(failure(client, target));
            default -> client.open(request);
        };
    }

    /** Each POST has a query of its own, so that the peer's log shows one that ran twice. */
    private static long burst(Client client, String target) {
        List<CompletableFuture<Response>> calls = IntStream.range(0, BURST)
                .mapToObj(i -> client.sendAsync(Request.post(target + "?" + i, Body.of("x"))))
                .toList();
        return calls.stream().filter(call -> call.join().status().isSuccess()).count();
    }

    private static String failure(Client client, String target) throws IOException {
        try {
            return "none: " + client.send(Request.get(target));
        } catch (ClientException e) {
            return e.kind().name();
        }
    }
}
