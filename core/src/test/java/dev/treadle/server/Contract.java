package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The base of the tests of what a handler can rely on in every HTTP version, with the JDK's client as the peer. */
@ParameterizedClass
@EnumSource(Transport.class)
abstract class Contract {
    @RegisterExtension
    final Servers servers = new Servers();

    @Parameter
    Transport transport;

    Server server;
    private HttpClient client;
    private final Set<HttpClient.Version> versions = ConcurrentHashMap.newKeySet();

    /** Starts the server that later calls go to. */
    final void serve(Handler handler) throws IOException {
        serve(transport.server(), handler);
    }

    /** {@code settings} comes from {@link Transport#server}. */
    final void serve(ServerBuilder settings, Handler handler) throws IOException {
        if (transport.version == HttpClient.Version.HTTP_1_1) {
            server = servers.start(settings.handler(handler));
            return;
        }
        // In cleartext this client reaches HTTP/2 only by an upgrade, which a request with a body does not get.
        server = servers.start(settings.handler(new WarmingUp(handler)));
        try {
            get(WarmingUp.PATH);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Answers the request that opens the connection, outside the server's bounds and unseen by the test's handler. */
    private record WarmingUp(Handler handler) implements Handler {
        static final String PATH = "/warming-up";

        @Override
        public Response handle(Request request) throws Exception {
            return request.path().equals(PATH) ? Response.text("") : handler.handle(request);
        }

        @Override
        public RouteOptions options(Request request) {
            return request.path().equals(PATH)
                    ? RouteOptions.exempt().and(RouteOptions.noDeadline())
                    : handler.options(request);
        }
    }

    final HttpRequest.Builder to(String target) {
        return HttpRequest.newBuilder(URI.create(server.uri() + target)).timeout(Waits.PATIENCE);
    }

    final <T> HttpResponse<T> send(HttpRequest.Builder request, HttpResponse.BodyHandler<T> body)
            throws IOException, InterruptedException {
        return client.send(request.build(), inVersion(body));
    }

    private <T> HttpResponse.BodyHandler<T> inVersion(HttpResponse.BodyHandler<T> body) {
        return head -> {
            versions.add(head.version());
            return body.apply(head);
        };
    }

    final HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return send(request, BodyHandlers.ofString());
    }

    /** Cancelling the future abandons the request. */
    final Future<HttpResponse<String>> begin(HttpRequest.Builder request) {
        return client.sendAsync(request.build(), inVersion(BodyHandlers.ofString()));
    }

    final HttpResponse<String> get(String target) throws IOException, InterruptedException {
        return send(to(target));
    }

    /** Returns as soon as the head has come. Closing the stream early abandons the request. */
    final InputStream open(String target) throws IOException, InterruptedException {
        return send(to(target), BodyHandlers.ofInputStream()).body();
    }

    /** After a stream was closed early. In HTTP/1.1 this client closes the socket only when it next wakes, 3 s later. */
    final void hurryTheClose() {
        if (transport.version == HttpClient.Version.HTTP_1_1) {
            client.shutdownNow();
        }
    }

    static byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    /** A file that takes no disk space, and is larger than any socket's buffers. */
    static Path hugeFile(Path folder) throws IOException {
        Path file = folder.resolve("huge");
        resize(file, 256 << 20);
        return file;
    }

    static void resize(Path file, long size) throws IOException {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.setLength(size);
        }
    }

    @BeforeEach
    final void openClient() {
        client = transport.client();
    }

    @AfterEach
    final void closeClient() {
        client.shutdownNow();
        assertThat(versions).as("the versions of the replies").isSubsetOf(transport.version);
        if (server != null) {
            server.stop(Duration.ofSeconds(1));
            eventually().untilAsserted(() -> assertThat(server.bufferedBytes()).isZero());
        }
    }
}
