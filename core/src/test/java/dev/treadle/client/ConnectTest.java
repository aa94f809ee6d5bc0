package dev.treadle.client;

import static dev.treadle.client.Rig.LOOPBACK;
import static dev.treadle.client.Rig.eventually;
import static dev.treadle.client.Rig.failure;
import static dev.treadle.client.Rig.get;
import static dev.treadle.client.Rig.readHead;
import static dev.treadle.client.Rig.result;
import static dev.treadle.client.Rig.start;
import static dev.treadle.client.Rig.to;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Body;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Clock;
import dev.treadle.server.Listener;
import dev.treadle.server.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** From a name to a connection. Only Linux has more than one loopback address. */
@EnabledOnOs(OS.LINUX)
class ConnectTest {
    private static final InetAddress SECOND = InetAddress.ofLiteral("127.0.0.2");
    private static final InetAddress THIRD = InetAddress.ofLiteral("127.0.0.3");

    @RegisterExtension
    final Rig rig = new Rig();

    private int serve() throws IOException {
        return rig.serve(_ -> Response.text("first")).port();
    }

    @Test
    void addressesThatRefuseOrStaySilentArePassedOver() throws Exception {
        int port = serve();
        rig.closedPort(new InetSocketAddress(SECOND, port));
        rig.silentPort(new InetSocketAddress(THIRD, port));
        Client client = rig.client(to("http://shop.test:" + port)
                .resolver(_ -> List.of(SECOND, THIRD, LOOPBACK))
                .connectTimeout(Duration.ofMinutes(5)));
        assertThat(result(client.sendAsync(Request.get("/"))).body().text()).isEqualTo("first");
    }

    @Test
    void whenNoAddressAnswersEachIsNamed() throws Exception {
        int port = rig.closedPort().getPort();
        rig.closedPort(new InetSocketAddress(SECOND, port));
        Client client = rig.client(to("http://shop.test:" + port).resolver(_ -> List.of(LOOPBACK, SECOND)));
        ClientException failure = failure(Kind.CONNECT, () -> client.send(Request.post("/", Body.of("x"))));
        assertThat(failure).hasMessageContainingAll("shop.test", "127.0.0.1", "127.0.0.2");
        assertThat(failure.isUnprocessed()).isTrue();
    }

    @Test
    void theFamiliesTakeTurns() throws Exception {
        InetAddress six = InetAddress.ofLiteral("::1");
        Lookup lookup = new Lookup(_ -> List.of(LOOPBACK, SECOND, THIRD, six, six), null);
        assertThat(lookup.all("shop.test", 80, Clock.NEVER, new Cancellation()))
                .map(InetSocketAddress::getAddress)
                .containsExactly(LOOPBACK, six, SECOND, six, THIRD);
    }

    @Test
    void anAddressThatIsSilentEndsAtConnectTimeout() throws Exception {
        int port = rig.silentPort(new InetSocketAddress(LOOPBACK, 0)).getPort();
        Client client = rig.client(to("http://127.0.0.1:" + port).connectTimeout(Duration.ofMillis(100)));
        assertThat(failure(Kind.CONNECT, () -> get(client, "/"))).hasMessageContaining("100 ms (connectTimeout)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"unknown", "empty", "broken", "cancelled"})
    void aLookupThatFailsIsNamedAndNotRemembered(String fault) throws Exception {
        AtomicInteger lookups = new AtomicInteger();
        Client client = rig.client(to("http://shop.test:" + serve())
                .resolver(host -> switch (lookups.getAndIncrement() == 0 ? fault : "") {
                    case "unknown" -> throw new UnknownHostException(host);
                    case "broken" -> throw new IllegalStateException("broken");
                    case "cancelled" -> throw new CancellationException();
                    case "empty" -> List.of();
                    default -> List.of(LOOPBACK);
                }));
        assertThat(failure(Kind.CONNECT, () -> get(client, "/")))
                .message()
                .containsPattern("name was not found|lookup failed");
        assertThat(get(client, "/")).isEqualTo("first");
    }

    @Test
    void allowedAddressesHoldsForNamesLiteralsAndRedirects() throws Exception {
        ServerSocket inner = rig.keep(new ServerSocket(0, 10, SECOND));
        String literal = "http://127.0.0.2:" + inner.getLocalPort() + "/";
        String named = "http://inner.test:" + inner.getLocalPort() + "/";
        Server server = rig.serve(
                request -> Response.redirect(Status.FOUND, request.path().equals("/named") ? named : literal));
        Client client = rig.client(to("http://shop.test:" + server.port())
                .resolver(host -> host.equals("inner.test") ? List.of(SECOND) : List.of(SECOND, LOOPBACK))
                .allowedAddresses(address -> address.getAddress().equals(LOOPBACK)));
        for (String target : List.of(literal, named, "/named", "/literal")) {
            ClientException failure = failure(Kind.FORBIDDEN, () -> get(client, target));
            assertThat(failure).hasMessageContainingAll("127.0.0.2", "allowedAddresses");
            assertThat(failure.origin()).endsWith(":" + inner.getLocalPort());
        }
        inner.setSoTimeout(1);
        assertThatThrownBy(inner::accept).isInstanceOf(SocketTimeoutException.class);
    }

    /** Every name but {@code quick.test} hangs until the test ends. */
    private ClientBuilder withSlowNames(Queue<Thread> lookups) throws IOException {
        CompletableFuture<List<InetAddress>> never = new CompletableFuture<>();
        rig.keep(() -> never.complete(List.of()));
        return to("http://slow.test:" + serve()).resolver(host -> {
            if (host.equals("quick.test")) {
                return List.of(LOOPBACK);
            }
            lookups.add(Thread.currentThread());
            return never.join();
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aSlowNameTakesOnePlatformThreadAndItsCallsCanBeEnded(Version version) throws Exception {
        Queue<Thread> lookups = new ConcurrentLinkedQueue<>();
        Client client = rig.client(withSlowNames(lookups).version(version));
        Limit calls = client.limits().getFirst();
        var slow = IntStream.range(0, 50)
                .mapToObj(_ -> client.sendAsync(Request.get("/")))
                .toList();
        eventually().until(() -> calls.running() == 50 && !lookups.isEmpty());
        assertThat(get(
                        client,
                        "http://quick.test:" + client.baseUri().orElseThrow().getPort()))
                .isEqualTo("first");
        assertThat(lookups).hasSize(1).noneMatch(Thread::isVirtual);
        slow.subList(1, 50).forEach(call -> call.cancel(true));
        eventually().until(() -> calls.running() == 1);
        client.close();
        failure(Kind.CLOSED, slow.getFirst());
    }

    @Test
    void aSlowNameEndsAtEitherTimeout() throws Exception {
        Client client = rig.client(withSlowNames(new ConcurrentLinkedQueue<>()).connectTimeout(Rig.ROOMY));
        failure(Kind.TIMEOUT, () -> get(client.withTimeout(Duration.ofMillis(10)), "/"));
        assertThat(failure(Kind.CONNECT, () -> get(client, "/")))
                .hasMessageContainingAll("connectTimeout", "the address of slow.test");
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aBusyClientFollowsANameThatMoves(Version version) throws Exception {
        int port = serve();
        rig.keep(Server.builder()
                .host("127.0.0.2")
                .port(port)
                .handler(_ -> Response.text("second"))
                .start());
        AtomicReference<InetAddress> address = new AtomicReference<>(LOOPBACK);
        Client client = rig.client(to("http://shop.test:" + port)
                .version(version)
                .resolver(_ -> List.of(address.get()))
                .maxConnectionAge(Duration.ofMillis(200)));
        assertThat(get(client, "/")).isEqualTo("first");
        address.set(SECOND);
        eventually().until(() -> get(client, "/").equals("second"));
    }

    @ParameterizedTest
    @EnumSource(names = {"HTTP_1_1", "HTTP_2"})
    void aUnixSocketTakesEveryCall(Version version, @TempDir Path folder) throws Exception {
        Path socket = folder.resolve("s");
        Client client = rig.client(Client.builder().unixSocket(socket).version(version));
        assertThat(failure(Kind.CONNECT, () -> get(client, "/")))
                .hasMessageContaining(socket.toString())
                .hasMessageNotContaining("connectTimeout");
        rig.serve(
                Server.builder().listener(Listener.unix(socket)),
                request -> Response.text(request.header("Host").orElseThrow()));
        assertThat(get(client, "/")).isEqualTo("localhost");
        assertThat(get(client, "http://shop.test/")).isEqualTo("shop.test");
    }

    @Test
    void aUnixSocketWhoseBacklogIsFullIsWaitedFor(@TempDir Path folder) throws Exception {
        Path socket = folder.resolve("s");
        ServerSocketChannel listener = rig.keep(ServerSocketChannel.open(StandardProtocolFamily.UNIX));
        listener.bind(UnixDomainSocketAddress.of(socket), 1);
        Client client = rig.client(Client.builder().unixSocket(socket));
        var calls = IntStream.range(0, 20)
                .mapToObj(_ -> client.sendAsync(Request.get("/")))
                .toList();
        eventually().until(() -> client.limits().getFirst().running() == 20);
        var _ = start(() -> {
            while (true) {
                SocketChannel accepted = rig.keep(listener.accept());
                readHead(Channels.newInputStream(accepted));
                accepted.write(StandardCharsets.UTF_8.encode("HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n"));
            }
        });
        for (Future<Response> call : calls) {
            assertThat(result(call).status()).isEqualTo(Status.NO_CONTENT);
        }
    }
}
