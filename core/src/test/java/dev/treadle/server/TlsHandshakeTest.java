package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.http.Response;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.tls.TestAuthority;
import dev.treadle.tls.TestAuthority.Leaf;
import dev.treadle.tls.TestAuthority.PemFiles;
import dev.treadle.tls.Tls;
import dev.treadle.tls.Tls.ClientAuth;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
class TlsHandshakeTest {
    private static final TestAuthority AUTHORITY = TestAuthority.create();
    private static final Leaf LEAF = AUTHORITY.issue("localhost");
    private static final char SETTINGS_FRAME = 4;

    @RegisterExtension
    final Servers servers = new Servers();

    @Parameter
    String version;

    private SSLContext client = AUTHORITY.clientContext();

    private static ServerBuilder serving(Tls.Builder tls) throws IOException {
        return Servers.serving(request -> Response.text(
                        request.path().equals("/peer")
                                ? request.peerCertificates().stream()
                                        .map(each ->
                                                each.getSubjectX500Principal().getName())
                                        .toList()
                                        .toString()
                                : request.tlsSession().orElseThrow().getProtocol()))
                .tls(tls.build());
    }

    private Server start(Tls.Builder tls) throws IOException {
        return servers.start(serving(tls));
    }

    private TlsPeer peer(Server server, String host, String... alpn) throws IOException {
        return new TlsPeer(servers.connect(server), TlsPeer.engine(client, version, host, alpn));
    }

    private TlsPeer connect(Server server, String... alpn) throws IOException {
        return peer(server, "localhost", alpn).handshake();
    }

    private Server asking(ClientAuth auth) throws IOException {
        return start(LEAF.tls().trustStore(AUTHORITY.trustStore()).clientAuth(auth));
    }

    @Test
    void aRequestShowsItsSession() throws Exception {
        Server server = start(LEAF.tls());
        Wire wire = connect(server).wire;

        assertThat(wire.get("/").body()).isEqualTo(version);
        assertThat(wire.get("/peer").body()).isEqualTo("[]");
        assertThat(server.uri()).hasScheme("https");
    }

    @Test
    void aVersionThatIsTurnedOffGetsAnAlert() throws Exception {
        Server server = start(LEAF.tls().protocols(version.equals("TLSv1.2") ? "TLSv1.3" : "TLSv1.2"));

        assertThatThrownBy(() -> connect(server)).hasMessageContaining("protocol_version");
    }

    @ParameterizedTest
    @CsvSource({
        "true,  http/1.1 h2, h2",
        "true,  h2,          h2",
        "true,  http/1.1,    http/1.1",
        "true,  x http/1.0,  http/1.0",
        "true,  '',          ''",
        "false, h2 http/1.1, http/1.1"
    })
    void alpnPrefersHttp2UnlessThatIsOff(boolean http2, String offered, String chosen) throws Exception {
        Server server = servers.start(serving(LEAF.tls()).http2(http2));
        TlsPeer peer = connect(server, offered.isEmpty() ? new String[0] : offered.split(" "));

        assertThat(peer.engine.getApplicationProtocol()).isEqualTo(chosen);
        if (chosen.equals("h2")) {
            peer.wire.send(Frames.PREFACE);
            assertThat(peer.wire.take(9).charAt(3)).isEqualTo(SETTINGS_FRAME);
        } else {
            peer.wire.assertReusable();
        }
    }

    @ParameterizedTest
    @CsvSource({"true,imap", "false,h2"})
    void alpnWithNoOverlapGetsAnAlert(boolean http2, String offered) throws Exception {
        Server server = servers.start(serving(LEAF.tls()).http2(http2));

        assertThatThrownBy(() -> connect(server, offered))
                .isInstanceOf(SSLHandshakeException.class)
                .hasMessageContaining("no_application_protocol");
    }

    @Test
    void onlyAlpnLeadsToHttp2() throws Exception {
        Server server = start(LEAF.tls());

        assertThat(connect(server).wire.send(Frames.PREFACE).readLast().status())
                .isEqualTo(505);
        assertThat(connect(server)
                        .wire
                        .get("/hello", "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: ")
                        .body())
                .isEqualTo("hello");
    }

    @Test
    void theNameThatAClientAsksForChoosesTheCertificate() throws Exception {
        Leaf wildcard = AUTHORITY.issue("*.example.test");
        Server server = start(LEAF.tls().keyStore(wildcard.keyStore(), TestAuthority.PASSWORD.toCharArray()));

        assertThat(peer(server, "a.example.test").handshake().serverCertificate())
                .isEqualTo(wildcard.certificate());
        assertThat(connect(server).serverCertificate()).isEqualTo(LEAF.certificate());
    }

    @ParameterizedTest
    @CsvSource({"OPTIONAL", "REQUIRED"})
    void aClientsCertificateIsOnItsRequestsAlsoAfterResumption(ClientAuth auth) throws Exception {
        Server server = asking(auth);
        client = AUTHORITY.clientContext(AUTHORITY.issue("alice"));

        for (int i = 0; i < 2; i++) {
            assertThat(connect(server).wire.get("/peer").body()).startsWith("[CN=alice");
        }
    }

    @Test
    void aClientWithNoCertificateIsServedOnlyIfThatIsOptional() throws Exception {
        assertThat(connect(asking(ClientAuth.OPTIONAL)).wire.get("/peer").body())
                .isEqualTo("[]");

        client = AUTHORITY.clientContext();
        Server strict = asking(ClientAuth.REQUIRED);
        assertThatThrownBy(() -> connect(strict).wire.get("/peer"))
                .isInstanceOf(SSLHandshakeException.class)
                .hasMessageContaining("Received fatal alert");
    }

    @Test
    void aSecondConnectionResumesTheSession() throws Exception {
        AtomicInteger checks = new AtomicInteger();
        client = SSLContext.getInstance("TLS");
        client.init(null, new TrustManager[] {new CountingTrust(checks)}, null);
        Server server = start(LEAF.tls());

        for (int i = 0; i < 3; i++) {
            connect(server).wire.assertReusable();
        }
        assertThat(checks).as("certificates that the server sent").hasValue(1);
    }

    private record CountingTrust(AtomicInteger checks) implements X509TrustManager {
        @Override
        public void checkServerTrusted(X509Certificate[] chain, String kind) {
            assertThat(chain[0]).isEqualTo(LEAF.certificate());
            checks.incrementAndGet();
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String kind) {
            throw new UnsupportedOperationException();
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }

    @Test
    void newConnectionsGetAReloadedCertificateAndOpenOnesCarryOn(@TempDir Path folder) throws Exception {
        PemFiles files = LEAF.writePem(folder);
        Server server = start(Tls.builder().pem(files.chain(), files.key()).reloadInterval(Duration.ofMillis(1)));
        Wire old = connect(server).wire;
        old.assertReusable();

        Leaf renewed = AUTHORITY.issue("localhost");
        renewed.writePem(folder);

        eventually().untilAsserted(() -> {
            client = AUTHORITY.clientContext();
            assertThat(connect(server).serverCertificate()).isEqualTo(renewed.certificate());
        });
        old.assertReusable();
    }

    @Test
    void aHelloCanArriveAByteAtATime() throws Exception {
        TlsPeer peer = peer(start(LEAF.tls()), "localhost");
        for (byte one : peer.hello()) {
            peer.raw.write(one);
        }
        peer.handshake().wire.assertReusable();
    }

    @Test
    void requestsThatComeWithTheLastFlightAreServed() throws Exception {
        Server server = start(LEAF.tls());
        connect(server).wire.assertReusable(); // In TLS 1.2 the client speaks last only when it resumes.
        String body = Wire.letters(100_000, 1);

        TlsPeer peer = connect(server);
        peer.raw.write(peer.seal(Wire.head("GET /hello")
                + Wire.head("POST /echo", "Content-Length: 100000", "Connection: close")
                + body));
        peer.wire.halfClose();

        assertThat(peer.wire.read().body()).isEqualTo("hello");
        assertThat(peer.wire.readLast().body()).isEqualTo(body);
    }

    @Test
    void aHelloDamagedAtAnyByteLogsNoErrorAndLeavesNothingOpen() throws Exception {
        Server server = start(LEAF.tls());
        TlsPeer source = peer(server, "localhost", "h2");
        byte[] hello = source.hello();
        source.wire.close();

        for (int at = 0; at < hello.length; at++) {
            byte[] damaged = hello.clone();
            damaged[at] ^= (byte) 0x81;
            try (Wire wire = servers.connect(server)) {
                wire.output().write(damaged);
                wire.halfClose().readToEnd();
            }
        }
        eventually().until(() -> server.connectionCount() == 0 && server.bufferedBytes() == 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 60, Integer.MAX_VALUE})
    void aHandshakeThatStallsIsClosedAtItsTimeout(int sent) throws Exception {
        Server server = servers.start(serving(LEAF.tls()).handshakeTimeout(Duration.ofMillis(150)));
        byte[] hello = peer(server, "localhost").hello();
        Wire wire = servers.connect(server);

        wire.output().write(Arrays.copyOf(hello, Math.min(sent, hello.length)));

        readToEndOrReset(wire);
        eventually().until(() -> server.connectionCount() == 0);
    }

    @Test
    void plainHttpIsToldToUseHttps() throws Exception {
        Wire.Reply reply =
                servers.connect(start(LEAF.tls())).request("GET /hello").readLast();

        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.body()).contains("use https");
    }

    @Test
    void aServerWithNoKeyDoesNotStart() throws Exception {
        ServerBuilder keyless = serving(Tls.builder().trustStore(AUTHORITY.trustStore()));

        assertThatIllegalStateException().isThrownBy(keyless::start).withMessageContaining("needs a key");
    }

    @Test
    @Tag("slow")
    void aStopDoesNotWaitForHandshakesThatStall() throws Exception {
        Server server = servers.start(serving(LEAF.tls()).handshakeTimeout(Duration.ofHours(1)));
        TlsPeer silent = peer(server, "localhost");
        Wire stalled = servers.connect(server);
        stalled.output().write(silent.hello());
        stalled.take(1);

        Waits.result(Waits.inBackground(() -> {
            server.stop(Duration.ofHours(1));
            return null;
        }));

        assertThat(server.connectionCount()).isZero();
        readToEndOrReset(stalled);
        assertThatIOException().isThrownBy(silent.wire::readToEnd);
    }

    /** The close is a reset if bytes were just then on their way. */
    private static void readToEndOrReset(Wire wire) throws IOException {
        try {
            wire.readToEnd();
        } catch (SocketException e) {
            assertThat(e).hasMessageContaining("reset");
        }
    }
}
