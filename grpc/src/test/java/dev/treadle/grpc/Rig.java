package dev.treadle.grpc;

import static dev.treadle.grpc.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.Client;
import dev.treadle.client.ClientBuilder;
import dev.treadle.http.Handler;
import dev.treadle.http.Router;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import io.grpc.ManagedChannel;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Servers on loopback, and channels to them. After a test, every call must have ended exactly once and given back all
 * that it held, and the log must have nothing that the test did not ask for.
 */
final class Rig implements BeforeEachCallback, AfterEachCallback {
    /** The peer logs late frames, and leaks of its own, when its calls are cancelled. */
    private static final Logger PEERS_LOG = Logger.getLogger("io.grpc");

    final Echo echo = new Echo();
    final Endings endings = new Endings();

    // What the next of our servers is made from.
    final Grpc.Builder services = Grpc.builder().interceptor(endings).service(echo);
    final Router.Builder routes = Router.builder();
    final ServerBuilder settings = Server.builder().port(0);

    /** The one that {@link #serve()} started. */
    Server server;

    private final List<Server> servers = new ArrayList<>();
    private final List<io.grpc.Server> peers = new ArrayList<>();
    private final List<Client> clients = new ArrayList<>();
    private final List<ManagedChannel> channels = new ArrayList<>();
    private final List<LogRecord> log = new CopyOnWriteArrayList<>();
    private final Logger logger = Logger.getLogger("dev.treadle");

    /** Starts a server for the echo, and returns a channel to it. */
    ManagedChannel connect(Pairing pairing, ServerInterceptor... interceptors) throws IOException {
        int port = serve(pairing, interceptors);
        return pairing == Pairing.PEER_CLIENT ? peerChannel(port) : channel(port);
    }

    int serve(Pairing pairing, ServerInterceptor... interceptors) throws IOException {
        if (pairing != Pairing.PEER_SERVER) {
            Stream.of(interceptors).forEach(services::interceptor);
            return serve().port();
        }
        peers.add(NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .maxInboundMessageSize(Grpc.MAX_MESSAGE_BYTES)
                .addService(ServerInterceptors.interceptForward(echo, interceptors))
                .intercept(endings)
                .build()
                .start());
        return peers.getLast().getPort();
    }

    Server serve() throws IOException {
        server = start(settings.handler(routes.mount(services.build()).build()));
        return server;
    }

    Server start(Handler handler) throws IOException {
        return start(Server.builder().port(0).handler(handler));
    }

    Server start(ServerBuilder builder) throws IOException {
        servers.add(builder.start());
        return servers.getLast();
    }

    Client client(int port) {
        return client(Client.builder(), port);
    }

    Client client(ClientBuilder builder, int port) {
        clients.add(builder.baseUri("http://127.0.0.1:" + port).build());
        return clients.getLast();
    }

    ManagedChannel channel(int port) {
        return channel(client(port));
    }

    ManagedChannel channel(Client client) {
        channels.add(Grpc.channel(client));
        return channels.getLast();
    }

    ManagedChannel peerChannel(int port) {
        channels.add(NettyChannelBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
                .usePlaintext()
                .disableRetry()
                .flowControlWindow(1 << 20)
                .maxInboundMessageSize(Grpc.MAX_MESSAGE_BYTES)
                .build());
        return channels.getLast();
    }

    /** Waits for a line of the log, and allows every one like it so far. */
    LogRecord awaitLog(String part) {
        Predicate<LogRecord> matches = record -> record.getMessage().contains(part);
        eventually()
                .untilAsserted(
                        () -> assertThat(log).extracting(LogRecord::getMessage).anyMatch(line -> line.contains(part)));
        LogRecord first = log.stream().filter(matches).findFirst().orElseThrow();
        log.removeIf(matches);
        return first;
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        PEERS_LOG.setLevel(Level.OFF);
        logger.setUseParentHandlers(false);
        logger.addHandler(new StreamHandler() {
            @Override
            public synchronized void publish(LogRecord record) {
                if (!record.getMessage().matches("(?i).*(listening|stopp).*") || record.getThrown() != null) {
                    log.add(record);
                }
            }
        });
    }

    @Override
    public void afterEach(ExtensionContext context) {
        try {
            if (context.getExecutionException().isEmpty()) {
                channels.forEach(ManagedChannel::shutdown);
                eventually().untilAsserted(this::assertAllFreed);
                assertThat(log)
                        .extracting(record -> record.getMessage() + ": " + record.getThrown())
                        .as("the log")
                        .isEmpty();
            }
        } finally {
            channels.forEach(ManagedChannel::shutdownNow);
            clients.forEach(Client::close);
            peers.forEach(io.grpc.Server::shutdownNow);
            servers.forEach(each -> each.stop(Duration.ofSeconds(1)));
            Stream.of(logger.getHandlers()).forEach(logger::removeHandler);
            logger.setUseParentHandlers(true);
        }
    }

    private void assertAllFreed() {
        assertThat(channels).allMatch(ManagedChannel::isTerminated);
        assertThat(clients).flatExtracting(Client::limits).allMatch(limit -> limit.running() == 0);
        for (Server each : servers) {
            assertThat(each.requests().running()).as("requests").isZero();
            assertThat(each.streams().running()).as("streams").isZero();
            assertThat(each.bufferedBytes()).as("buffered bytes").isZero();
        }
        assertThat(endings.calls).allMatch(ends -> ends.size() == 1);
    }
}
