package dev.treadle.client;

import static dev.treadle.client.Rig.failure;
import static dev.treadle.client.Rig.get;
import static dev.treadle.client.Rig.noise;
import static dev.treadle.client.Rig.readHead;
import static dev.treadle.client.Rig.result;
import static dev.treadle.client.Rig.to;
import static dev.treadle.client.Rig.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.client.ClientException.Kind;
import dev.treadle.http.Body;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import dev.treadle.server.Server;
import dev.treadle.tls.TestAuthority;
import dev.treadle.tls.Tls;
import java.io.IOException;
import java.io.InputStream;
import java.net.ServerSocket;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsClientTest {
    private static final TestAuthority AUTHORITY = TestAuthority.create();
    private static final TestAuthority.Leaf LEAF = AUTHORITY.issue("shop.test", "127.0.0.1");

    @RegisterExtension
    final Rig rig = new Rig();

    private static ClientBuilder trusting(String host, int port) throws IOException {
        return to("https://" + host + ":" + port)
                .tls(Tls.builder().trustStore(AUTHORITY.trustStore()).build());
    }

    private Server serve(Tls.Builder tls, boolean http2, Handler handler) throws IOException {
        return rig.serve(Server.builder().tls(tls.build()).http2(http2), handler);
    }

    private static Response version(Request request) {
        return Response.text(request.version().toString());
    }

    @ParameterizedTest
    @CsvSource({"true, , HTTP/2", "false, , HTTP/1.1", "true, HTTP_1_1, HTTP/1.1", "true, HTTP_2, HTTP/2"})
    void alpnSettlesTheVersionOnOneConnection(boolean http2, Version only, String spoken) throws Exception {
        Server server = serve(LEAF.tls(), http2, TlsClientTest::version);
        ClientBuilder builder = trusting("shop.test", server.port());
        Client client = rig.client(only == null ? builder : builder.version(only));
        assertThat(List.of(get(client, "/"), get(client, "/"))).containsOnly(spoken);
        assertThat(server.connectionCount()).isEqualTo(1);
    }

    @Test
    void aClientOfOnlyHttp2SaysWhenTheServerHasNone() throws Exception {
        Server server = serve(LEAF.tls(), false, TlsClientTest::version);
        Client client = rig.client(trusting("127.0.0.1", server.port()).version(Version.HTTP_2));
        assertThat(failure(Kind.TLS, () -> get(client, "/"))).hasMessageContaining("does not offer HTTP/2");
    }

    @Test
    void aBurstOfFirstCallsSharesOneHandshake() throws Exception {
        Server server = serve(
                LEAF.tls(),
                true,
                request -> Response.text(request.remoteAddress().toString()));
        Client client = rig.client(trusting("shop.test", server.port()));
        var calls = IntStream.range(0, 100)
                .mapToObj(_ -> client.sendAsync(Request.get("/")))
                .toList();
        Set<String> peers = new HashSet<>();
        for (Future<Response> call : calls) {
            peers.add(result(call).body().text());
        }
        assertThat(peers).hasSize(1);
        assertThat(server.connectionCount()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"another name", "another authority", "expired", "the default trust"})
    void aCertificateThatProvesNothingIsRefused(String fault) throws Exception {
        TestAuthority.Leaf leaf = switch (fault) {
            case "another name" -> AUTHORITY.issue("other.test", "127.0.0.1");
            case "another authority" -> TestAuthority.create().issue("shop.test");
            case "expired" ->
                AUTHORITY.issue(TestAuthority.KeyType.EC, Instant.now().minusSeconds(3600), "shop.test");
            default -> LEAF;
        };
        int port = serve(leaf.tls(), true, TlsClientTest::version).port();
        Client client = rig.client(leaf.equals(LEAF) ? to("https://shop.test:" + port) : trusting("shop.test", port));
        ClientException failure = failure(Kind.TLS, () -> get(client, "/"));
        assertThat(failure).hasMessageStartingWith("https://shop.test:" + port + ": the TLS handshake failed");
        assertThat(failure.isUnprocessed()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"TLSv1.3, true", "TLSv1.3, false", "TLSv1.2, true"})
    void aClientCertificateIsSentAndItsLackIsAFailureOfTls(String protocol, boolean http2) throws Exception {
        Server server = serve(
                LEAF.tls()
                        .protocols(protocol)
                        .trustStore(AUTHORITY.trustStore())
                        .clientAuth(Tls.ClientAuth.REQUIRED),
                http2,
                request -> Response.text(request.peerCertificates()
                        .getFirst()
                        .getSubjectX500Principal()
                        .getName()));
        Tls alice = AUTHORITY
                .issue("alice")
                .tls()
                .trustStore(AUTHORITY.trustStore())
                .build();
        assertThat(get(rig.client(trusting("shop.test", server.port()).tls(alice)), "/"))
                .isEqualTo("CN=alice");
        Client nameless = rig.client(trusting("shop.test", server.port()));
        failure(Kind.TLS, () -> get(nameless, "/"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBodyThatEndsWithItsConnectionIsWholeOnlyWithCloseNotify(boolean notifies) throws Exception {
        ServerSocket listener = rig.script(socket -> {
            SSLSocket secure =
                    (SSLSocket) AUTHORITY.clientContext(LEAF).getSocketFactory().createSocket(socket, null, false);
            readHead(secure);
            write(secure, "HTTP/1.1 200 OK||all of it");
            (notifies ? secure : socket).shutdownOutput();
            socket.getInputStream().readAllBytes();
        });
        Client client = rig.client(trusting("shop.test", listener.getLocalPort()));
        if (notifies) {
            assertThat(get(client, "/")).isEqualTo("all of it");
        } else {
            assertThat(failure(Kind.MALFORMED, () -> get(client, "/"))).hasMessageContaining("close_notify");
        }
    }

    @Test
    void aServerInCleartextIsAFailureOfTls() throws Exception {
        ServerSocket listener = rig.script(socket -> {
            write(socket, "HTTP/1.1 400 Bad Request||");
            socket.getInputStream().readAllBytes();
        });
        Client client = rig.client(trusting("shop.test", listener.getLocalPort()));
        failure(Kind.TLS, () -> get(client, "/"));
    }

    @Test
    void aHandshakeThatStallsEndsAtConnectTimeout() throws Exception {
        ServerSocket listener = rig.listen();
        Client client =
                rig.client(trusting("shop.test", listener.getLocalPort()).connectTimeout(Rig.ROOMY));
        assertThat(failure(Kind.CONNECT, () -> get(client, "/"))).hasMessageContaining("1 s (connectTimeout)");
        rig.accept(listener).getInputStream().readAllBytes();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHandshakeEndsWithItsClientOrItsOnlyCall(boolean closesClient) throws Exception {
        ServerSocket listener = rig.listen();
        Client client = rig.client(trusting("shop.test", listener.getLocalPort())
                .version(Version.HTTP_1_1)
                .connectTimeout(Duration.ofMinutes(1)));
        Future<Response> call = client.sendAsync(Request.get("/"));
        InputStream hello = rig.accept(listener).getInputStream();
        assertThat(hello.read()).isEqualTo(22);
        if (closesClient) {
            client.close();
            failure(Kind.CLOSED, call);
        } else {
            call.cancel(true);
        }
        hello.readAllBytes();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void aLargeBodyGoesBothWaysAtOnce(boolean http2) throws Exception {
        Server server = serve(
                LEAF.tls(),
                http2,
                request -> Response.ok(Body.streaming(out -> request.body().writeTo(out))));
        byte[] sent = noise(6_000_000);
        Response echo = rig.client(trusting("shop.test", server.port())).send(Request.post("/", Body.of(sent)));
        assertThat(Arrays.mismatch(sent, echo.body().bytes())).isEqualTo(-1);
    }
}
