package dev.treadle.server;

import dev.treadle.http.Handler;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.Random;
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

    /** Starts the server that later calls go to. */
    final void serve(Handler handler) throws IOException {
        serve(transport.server(), handler);
    }

    /** {@code settings} comes from {@link Transport#server}. */
    final void serve(ServerBuilder settings, Handler handler) throws IOException {
        server = servers.start(settings.handler(handler));
    }

    final HttpRequest.Builder to(String target) {
        return HttpRequest.newBuilder(URI.create(server.uri() + target)).timeout(Waits.PATIENCE);
    }

    final <T> HttpResponse<T> send(HttpRequest.Builder request, HttpResponse.BodyHandler<T> body)
            throws IOException, InterruptedException {
        return client.send(request.build(), body);
    }

    final HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return send(request, BodyHandlers.ofString());
    }

    /** Cancelling the future abandons the request. */
    final Future<HttpResponse<String>> begin(HttpRequest.Builder request) {
        return client.sendAsync(request.build(), BodyHandlers.ofString());
    }

    final HttpResponse<String> get(String target) throws IOException, InterruptedException {
        return send(to(target));
    }

    /** Returns as soon as the head has come. Closing the stream early abandons the request. */
    final InputStream open(String target) throws IOException, InterruptedException {
        return send(to(target), BodyHandlers.ofInputStream()).body();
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
    }
}
