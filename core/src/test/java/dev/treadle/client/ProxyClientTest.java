package dev.treadle.client;

import static dev.treadle.client.Rig.LOOPBACK;
import static dev.treadle.client.Rig.failure;
import static dev.treadle.client.Rig.get;
import static dev.treadle.client.Rig.readHead;
import static dev.treadle.client.Rig.start;
import static dev.treadle.client.Rig.to;
import static dev.treadle.client.Rig.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import dev.treadle.server.ServerBuilder;
import dev.treadle.tls.TestAuthority;
import dev.treadle.tls.Tls;
import dev.treadle.websocket.WebSocket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Calls by way of an HTTP proxy. */
class ProxyClientTest {
    private static final String CREDENTIALS = "Proxy-Authorization: Basic YW5uOnNlY3JldA==";

    @RegisterExtension
    final Rig rig = new Rig();

    private final Queue<List<String>> heads = new ConcurrentLinkedQueue<>();
    private final Queue<SocketAddress> reported = new ConcurrentLinkedQueue<>();

    private static Proxy at(SocketAddress address) {
        return new Proxy(Proxy.Type.HTTP, address);
    }

    private Proxy answering(String reply) throws IOException {
        return at(rig.script(socket -> {
                    while (true) {
                        heads.add(readHead(socket));
                        write(socket, reply);
                    }
                })
                .getLocalSocketAddress());
    }

    private Proxy answering() throws IOException {
        return answering("HTTP/1.1 200 OK|Content-Length: 5||proxy");
    }

    private Proxy tunnellingTo(Server server) throws IOException {
        return at(rig.script(socket -> {
                    heads.add(readHead(socket));
                    Socket onward = rig.keep(new Socket(LOOPBACK, server.port()));
                    write(socket, "HTTP/1.1 100 Continue||HTTP/1.0 200 Connection established|Content-Length: 7||");
                    var _ = start(() -> onward.getInputStream().transferTo(socket.getOutputStream()));
                    socket.getInputStream().transferTo(onward.getOutputStream());
                    onward.close();
                })
                .getLocalSocketAddress());
    }

    private ClientBuilder via(String baseUri, Proxy... routes) {
        return to(baseUri).proxyCredentials("ann", "secret").proxy(new ProxySelector() {
            @Override
            public List<Proxy> select(URI uri) {
                return List.of(routes);
            }

            @Override
            public void connectFailed(URI uri, SocketAddress address, IOException failure) {
                reported.add(address);
            }
        });
    }

    private static Response report(Request request) {
        return Response.text(request.version() + " " + request.target() + " "
                + request.header("Proxy-Authorization").isPresent());
    }

    @Test
    void cleartextGoesInAbsoluteFormAndItsHostIsNotLookedUp() throws Exception {
        Client client = rig.client(via("http://shop.test:81", answering()).resolver(_ -> List.of()));
        assertThat(List.of(get(client, "/a?b"), get(client, "/a?b"))).containsOnly("proxy");
        assertThat(heads)
                .hasSize(2)
                .allSatisfy(head -> assertThat(head)
                        .startsWith("GET http://shop.test:81/a?b HTTP/1.1")
                        .contains("Host: shop.test:81", CREDENTIALS));
    }

    @ParameterizedTest
    @CsvSource({"https, HTTP_2, 443", "https, HTTP_1_1, 443", "http, HTTP_2, 80"})
    void aTunnelCarriesTheCallAndOnlyTheProxySeesItsCredentials(String scheme, Version version, int port)
            throws Exception {
        TestAuthority authority = TestAuthority.create();
        ServerBuilder builder = Server.builder();
        Server server = rig.serve(
                port == 80
                        ? builder
                        : builder.tls(authority.issue("shop.test").tls().build()),
                ProxyClientTest::report);
        Client client = rig.client(via(scheme + "://shop.test", tunnellingTo(server))
                .tls(Tls.builder().trustStore(authority.trustStore()).build())
                .header("Authorization", "Bearer t")
                .version(version));
        assertThat(List.of(get(client, "/a"), get(client, "/a"))).containsOnly(version + " /a false");
        assertThat(heads)
                .containsExactly(
                        List.of("CONNECT shop.test:" + port + " HTTP/1.1", "Host: shop.test:" + port, CREDENTIALS));
    }

    @Test
    void aWebSocketInCleartextTakesATunnel() throws Exception {
        Server server = rig.serve(request -> WebSocket.accept(request, socket -> socket.send("hi")));
        try (WebSocket socket =
                rig.client(via("http://shop.test", tunnellingTo(server))).webSocket("/")) {
            assertThat(socket.receive().text()).isEqualTo("hi");
        }
        assertThat(heads).containsExactly(List.of("CONNECT shop.test:80 HTTP/1.1", "Host: shop.test:80", CREDENTIALS));
    }

    @Test
    void aProxyThatRefusesATunnelIsNotGotAround() throws Exception {
        Proxy refusing = answering("HTTP/1.1 407 Proxy Authentication Required|Content-Length: 0||");
        Client client = rig.client(via("https://127.0.0.1:" + rig.closedPort().getPort(), refusing, Proxy.NO_PROXY));
        assertThat(failure(Kind.CONNECT, () -> get(client, "/"))).hasMessageContaining("refused a tunnel with 407");
        assertThat(reported).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"SSH-2.0|, not a status line", "HTTP/1.1 200 OK|, no answer from the proxy"})
    void aProxyThatGivesNoSoundAnswerIsAFailureToConnect(String reply, String problem) throws Exception {
        Client client = rig.client(via("https://shop.test", answering(reply)).connectTimeout(Rig.ROOMY));
        assertThat(failure(Kind.CONNECT, () -> get(client, "/"))).hasMessageContaining(problem);
    }

    @Test
    void proxiesThatCannotBeReachedAreReportedAndPassedOver() throws Exception {
        Server server = rig.serve(ProxyClientTest::report);
        InetSocketAddress closed = rig.closedPort();
        Proxy socks = new Proxy(Proxy.Type.SOCKS, rig.closedPort());
        Client client = rig.client(via("http://shop.test:" + server.port(), at(closed), socks, Proxy.NO_PROXY));
        assertThat(get(client, "/")).isEqualTo("HTTP/1.1 / false");
        assertThat(reported).containsExactly(closed, socks.address());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aProxyThatIsSilentLeavesTimeForTheNext() throws Exception {
        InetSocketAddress silent = rig.silentPort(new InetSocketAddress(LOOPBACK, 0));
        Client client =
                rig.client(via("http://shop.test", at(silent), answering()).connectTimeout(Rig.ROOMY.multipliedBy(2)));
        assertThat(get(client, "/")).isEqualTo("proxy");
        assertThat(reported).containsExactly(silent);
    }

    @Test
    void aProxyCanBeNamedAndIsNotSubjectToAllowedAddresses() throws Exception {
        int port = ((InetSocketAddress) answering().address()).getPort();
        Client client = rig.client(via("http://shop.test", at(InetSocketAddress.createUnresolved("proxy.test", port)))
                .allowedAddresses(address -> address.getPort() == 80));
        assertThat(get(client, "/")).isEqualTo("proxy");
        failure(Kind.FORBIDDEN, () -> get(client, "http://shop.test:81/"));
        assertThat(heads).hasSize(1);
    }

    @Test
    void aNameWithAnUnderscorePassesTheSelectorOfTheJdk() throws Exception {
        int port = rig.serve(request -> Response.text(request.header("Host").orElseThrow()))
                .port();
        assumeTrue(ProxySelector.getDefault()
                .select(URI.create("http://shop.test"))
                .equals(List.of(Proxy.NO_PROXY)));
        Client client = rig.client(to("http://my_shop:" + port).proxy(ProxySelector.getDefault()));
        assertThat(get(client, "/")).isEqualTo("my_shop:" + port);
    }

    @Test
    void aSelectorThatHangsCannotOutlastConnectTimeoutForLong() throws Exception {
        CompletableFuture<List<Proxy>> never = new CompletableFuture<>();
        rig.keep(() -> never.cancel(true));
        Client client = rig.client(
                to("http://shop.test").connectTimeout(Duration.ofMillis(10)).proxy(new ProxySelector() {
                    @Override
                    public List<Proxy> select(URI uri) {
                        return never.join();
                    }

                    @Override
                    public void connectFailed(URI uri, SocketAddress address, IOException failure) {}
                }));
        assertThat(failure(Kind.CONNECT, () -> get(client, "/"))).hasMessageContaining("connectTimeout");
    }
}
