package dev.treadle.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Clients, servers and raw sockets on loopback, all closed after each test, for the tests of the transport. */
final class Rig implements AfterEachCallback {
    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
    static final int PATIENCE_SECONDS = 15;

    /** A timeout that a test waits out, but that a step of the test has to beat first, on a cold and busy JVM too. */
    static final Duration ROOMY = Duration.ofSeconds(1);

    private final Deque<AutoCloseable> held = new ConcurrentLinkedDeque<>();

    interface Script {
        void run(Socket socket) throws Exception;
    }

    <T extends AutoCloseable> T keep(T resource) {
        held.push(resource);
        return resource;
    }

    /** It uses no proxy of the JVM's, and looks up no name: each is loopback. */
    static ClientBuilder to(String baseUri) {
        return Client.builder()
                .proxy(ProxySelector.of(null))
                .resolver(_ -> List.of(LOOPBACK))
                .baseUri(baseUri);
    }

    static ClientBuilder to(ServerSocket listener) {
        return to("http://127.0.0.1:" + listener.getLocalPort());
    }

    static ClientBuilder to(Server server) {
        return to("http://127.0.0.1:" + server.port());
    }

    Client client(ClientBuilder builder) {
        return keep(builder.build());
    }

    Server serve(Handler handler) throws IOException {
        return serve(Server.builder(), handler);
    }

    Server serve(ServerBuilder builder, Handler handler) throws IOException {
        return keep(builder.host("127.0.0.1")
                .port(0)
                .stopGrace(Duration.ofMillis(100))
                .handler(handler)
                .start());
    }

    ServerSocket listen() throws IOException {
        ServerSocket listener = keep(new ServerSocket(0, 128, LOOPBACK));
        listener.setSoTimeout(PATIENCE_SECONDS * 1000);
        return listener;
    }

    Socket accept(ServerSocket listener) throws IOException {
        Socket socket = keep(listener.accept());
        socket.setSoTimeout(PATIENCE_SECONDS * 1000);
        socket.setTcpNoDelay(true);
        return socket;
    }

    /** Runs a script for each connection, and then closes that. */
    ServerSocket script(Script script) throws IOException {
        ServerSocket listener = listen();
        var _ = start(() -> {
            while (true) {
                Socket socket = accept(listener);
                var _ = start(() -> {
                    try (socket) {
                        script.run(socket);
                    }
                    return null;
                });
            }
        });
        return listener;
    }

    /** A port that is this test's, and refuses connections. */
    InetSocketAddress closedPort() throws IOException {
        return closedPort(new InetSocketAddress(LOOPBACK, 0));
    }

    InetSocketAddress closedPort(InetSocketAddress at) throws IOException {
        Socket bound = keep(new Socket());
        bound.bind(at);
        return new InetSocketAddress(at.getAddress(), bound.getLocalPort());
    }

    /** A port whose backlog is full, so that Linux drops what tries to connect. */
    InetSocketAddress silentPort(InetSocketAddress at) throws IOException {
        ServerSocket listener = keep(new ServerSocket(at.getPort(), 1, at.getAddress()));
        for (int i = 0; i < 10; i++) {
            try {
                keep(new Socket()).connect(listener.getLocalSocketAddress(), 100);
            } catch (SocketTimeoutException _) {
                return new InetSocketAddress(at.getAddress(), listener.getLocalPort());
            }
        }
        throw new AssertionError("the backlog never filled");
    }

    static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(PATIENCE_SECONDS, SECONDS)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .pollInSameThread()
                .dontCatchUncaughtExceptions();
    }

    static <T> Future<T> start(Callable<T> task) {
        FutureTask<T> future = new FutureTask<>(task);
        Thread.ofPlatform().daemon().start(future);
        return future;
    }

    static <T> T result(Future<T> future) throws Exception {
        try {
            return future.get(PATIENCE_SECONDS, SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception cause ? cause : e;
        }
    }

    static ClientException failure(ClientException.Kind kind, ThrowingCallable call) {
        Throwable thrown = catchThrowable(call);
        assertThat(thrown).isInstanceOf(ClientException.class);
        ClientException failure = (ClientException) thrown;
        assertThat(failure.kind()).as("the kind of %s", failure).isEqualTo(kind);
        return failure;
    }

    static ClientException failure(ClientException.Kind kind, Future<?> call) {
        return failure(kind, () -> result(call));
    }

    static String get(Client client, String target) throws IOException {
        return client.send(Request.get(target)).body().text();
    }

    static void awaitNoPermits(Client client) {
        eventually().until(() -> client.limits().stream().allMatch(limit -> limit.running() == 0));
    }

    static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    /** The lines of an HTTP/1.1 head, with nothing read past it. */
    static List<String> readHead(Socket socket) throws IOException {
        return readHead(socket.getInputStream());
    }

    static List<String> readHead(InputStream in) throws IOException {
        List<String> lines = new ArrayList<>();
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int b; (b = in.read()) >= 0; ) {
            if (b == '\n' && line.size() == 0) {
                return lines;
            } else if (b == '\n') {
                lines.add(line.toString(StandardCharsets.UTF_8));
                line.reset();
            } else if (b != '\r') {
                line.write(b);
            }
        }
        throw new EOFException();
    }

    /** A bar stands for CRLF. */
    static void write(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.replace("|", "\r\n").getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        for (AutoCloseable resource; (resource = held.poll()) != null; ) {
            resource.close();
        }
    }
}
