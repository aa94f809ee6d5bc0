package dev.treadle.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Handler;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.tls.TestAuthority;
import dev.treadle.tls.Tls;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ProxySelector;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.zip.GZIPOutputStream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts servers on loopback and builds clients. After the test it checks that no permit is held, and closes them. */
final class CallRig implements BeforeEachCallback, AfterEachCallback {
    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
    static final Duration SHORT = Duration.ofMillis(200);
    static final TestAuthority AUTHORITY = TestAuthority.create();
    static final TestAuthority.Leaf LEAF = AUTHORITY.issue("127.0.0.1");

    /** What Treadle has logged, in place of the console. */
    final List<String> log = new CopyOnWriteArrayList<>();

    private final Logger logger = Logger.getLogger("dev.treadle");
    private final List<Client> clients = new CopyOnWriteArrayList<>();
    private final List<AutoCloseable> servers = new CopyOnWriteArrayList<>();

    private final java.util.logging.Handler capture = new java.util.logging.Handler() {
        @Override
        public void publish(LogRecord record) {
            log.add(record.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    /** Returns the server's URI. */
    String serve(Handler handler) throws IOException {
        return serve(Server.builder().handler(handler));
    }

    String serve(ServerBuilder builder) throws IOException {
        Server server = builder.port(0).start();
        closeLater(() -> server.stop(Duration.ZERO));
        return server.uri().toString();
    }

    CannedServer script(CannedServer.Script script) throws IOException {
        CannedServer server = new CannedServer(script);
        closeLater(server);
        return server;
    }

    /** A server that gives every request the same reply, and keeps its connections. */
    CannedServer always(String reply) throws IOException {
        return script(line -> {
            while (line.nextRequest()) {
                line.send(reply);
            }
        });
    }

    /** A server that sends one reply on each connection, and closes it. */
    CannedServer once(String reply) throws IOException {
        return script(line -> {
            line.nextRequest();
            line.send(reply);
        });
    }

    void closeLater(AutoCloseable server) {
        servers.add(server);
    }

    Client client(String baseUri) {
        return client(baseUri, builder -> builder);
    }

    Client client(String baseUri, UnaryOperator<ClientBuilder> settings) {
        ClientBuilder builder = Client.builder().baseUri(baseUri).proxy(ProxySelector.of(null));
        try {
            if (baseUri.startsWith("https:")) {
                builder.tls(Tls.builder().trustStore(AUTHORITY.trustStore()).build());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Client client = settings.apply(builder).build();
        clients.add(client);
        return client;
    }

    static SSLContext serverContext() throws Exception {
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(LEAF.keyStore(), TestAuthority.PASSWORD.toCharArray());
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context;
    }

    /** Calls that hold a permit. */
    static int running(Client client) {
        return client.limits().stream().mapToInt(Limit::running).sum();
    }

    static ClientException failure(Kind kind, ThrowingCallable call) {
        Throwable thrown = catchThrowable(call);
        assertThat(thrown)
                .isInstanceOfSatisfying(
                        ClientException.class,
                        e -> assertThat(e.kind()).as(e.toString()).isEqualTo(kind));
        return (ClientException) thrown;
    }

    static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(Duration.ofSeconds(10))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2))
                .pollInSameThread()
                .dontCatchUncaughtExceptions();
    }

    static void pass(CountDownLatch gate) throws InterruptedException {
        assertThat(gate.await(10, SECONDS)).as("the gate opened").isTrue();
    }

    static <T> Future<T> inBackground(Callable<T> task) {
        FutureTask<T> future = new FutureTask<>(task);
        Thread.ofVirtual().start(future);
        return future;
    }

    /** Throws what the task threw. */
    static <T> T result(Future<T> future) throws Exception {
        try {
            return future.get(10, SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception cause ? cause : e;
        }
    }

    static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(plain);
        }
        return packed.toByteArray();
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        logger.setUseParentHandlers(false);
        logger.addHandler(capture);
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        try {
            eventually()
                    .untilAsserted(() -> assertThat(clients)
                            .as("clients with no permit held")
                            .allMatch(client -> running(client) == 0));
        } finally {
            clients.forEach(Client::close);
            for (AutoCloseable server : servers) {
                server.close();
            }
            logger.removeHandler(capture);
            logger.setUseParentHandlers(true);
        }
    }
}
