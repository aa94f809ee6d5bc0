package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.spring.BootServers.Answer;
import dev.treadle.spring.BootServers.Page;
import dev.treadle.spring.BootServers.Running;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundleKey;

class ServerTlsTest {
    private static final SelfSigned MAIN = SelfSigned.of("localhost");
    private static final SelfSigned A = SelfSigned.of("a.test");
    private static final SelfSigned B = SelfSigned.of("*.b.test");
    private static final SelfSigned RENEWED = SelfSigned.of("renewed");
    private static final SelfSigned ALICE = SelfSigned.of("alice");
    private static final SelfSigned BOB = SelfSigned.of("bob");
    private static final SelfSigned[] SERVERS = {MAIN, A, B, RENEWED};

    private static final Page WHO = (request, _) ->
            request.getAttribute("jakarta.servlet.request.X509Certificate") instanceof X509Certificate[] chain
                    ? chain[0].getSubjectX500Principal().getName()
                    : request.getScheme() + " " + request.isSecure();

    @RegisterExtension
    final BootServers servers = new BootServers();

    private final DefaultSslBundleRegistry bundles = new DefaultSslBundleRegistry();
    private final SSLContext anonymous = SelfSigned.keylessTrusting(SERVERS).createSslContext();

    /** Only Alice is trusted for a.test, and only Bob for the rest. */
    private Running withBundles(String... more) {
        bundles.registerBundle("main", MAIN.trusting(BOB));
        bundles.registerBundle("a", A.trusting(ALICE));
        bundles.registerBundle("b", B.trusting(BOB));
        List<String> properties = new ArrayList<>(List.of(
                "server.ssl.bundle=main",
                "server.ssl.server-name-bundles[0].server-name=A.test",
                "server.ssl.server-name-bundles[0].bundle=a",
                "server.ssl.server-name-bundles[1].server-name=*.b.test",
                "server.ssl.server-name-bundles[1].bundle=b"));
        properties.addAll(List.of(more));
        return servers.start(
                context -> context.getBeanFactory().registerSingleton("bundles", bundles),
                WHO,
                properties.toArray(String[]::new));
    }

    private Running withPem(Path folder, String... more) throws Exception {
        List<String> properties = new ArrayList<>(List.of(
                "server.ssl.certificate=" + Files.writeString(folder.resolve("tls.crt"), MAIN.certificatePem()),
                "server.ssl.certificate-private-key=" + Files.writeString(folder.resolve("tls.key"), MAIN.keyPem())));
        properties.addAll(List.of(more));
        return servers.start(WHO, properties.toArray(String[]::new));
    }

    /** Over a loopback socket. The name is not looked up: it is sent, and keys the client's sessions. */
    private static SSLSocket connect(SSLContext client, Running server, String name) throws IOException {
        SSLSocket socket = (SSLSocket) client.getSocketFactory()
                .createSocket(
                        BootServers.connect(server.port()), name.isEmpty() ? "localhost" : name, server.port(), true);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setServerNames(name.isEmpty() ? List.of() : List.of(new SNIHostName(name)));
        socket.setSSLParameters(parameters);
        socket.setSoTimeout(30_000);
        return socket;
    }

    private static Answer get(SSLContext client, Running server, String name, String host) throws IOException {
        return BootServers.send(connect(client, server, name), "GET /", "", "Host: " + host);
    }

    /** With a new client, which has no session to resume. */
    private static SSLSession handshake(Running server, String name) throws IOException {
        try (SSLSocket socket = connect(SelfSigned.keylessTrusting(SERVERS).createSslContext(), server, name)) {
            socket.startHandshake();
            return socket.getSession();
        }
    }

    private static Object certificate(Running server, String name) throws IOException {
        return handshake(server, name).getPeerCertificates()[0];
    }

    @Test
    void pemFilesServeHttps(@TempDir Path folder) throws Exception {
        Running server = withPem(folder);
        assertThat(get(anonymous, server, "", "localhost").body()).isEqualTo("https true");
        assertThat(servers.log())
                .contains("Treadle started on port " + server.port() + " (https) with context path '/'");
    }

    @Test
    void tlsThatIsDisabledIsNotUsed(@TempDir Path folder) throws Exception {
        assertThat(withPem(folder, "server.ssl.enabled=false").get("/").body()).isEqualTo("http false");
    }

    @Test
    void theKeyAliasChoosesAmongTheKeysOfAStore(@TempDir Path folder) throws Exception {
        char[] password = "test-password".toCharArray();
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("main", MAIN.key(), password, new X509Certificate[] {MAIN.certificate()});
        store.setKeyEntry("a", A.key(), password, new X509Certificate[] {A.certificate()});
        Path file = folder.resolve("keys.jks");
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, password);
        }
        for (var chosen : Map.of("main", MAIN, "a", A).entrySet()) {
            Running server = servers.start(
                    WHO,
                    "server.ssl.key-store=" + file,
                    "server.ssl.key-store-password=test-password",
                    "server.ssl.key-alias=" + chosen.getKey());
            assertThat(certificate(server, "")).isEqualTo(chosen.getValue().certificate());
        }
    }

    @Test
    void protocolsAndCiphersApplyAndOldVersionsAreLeftOut(@TempDir Path folder) throws Exception {
        String cipher = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384";
        SSLSession session = handshake(
                withPem(folder, "server.ssl.enabled-protocols=TLSv1.1,TLSv1.2", "server.ssl.ciphers=" + cipher), "");
        assertThat(session.getProtocol()).isEqualTo("TLSv1.2");
        assertThat(session.getCipherSuite()).isEqualTo(cipher);
        assertThatException()
                .isThrownBy(() -> withPem(folder, "server.ssl.enabled-protocols=TLSv1.1"))
                .withStackTraceContaining("not [TLSv1.1]");
    }

    @ParameterizedTest
    @CsvSource({"true, h2", "false, http/1.1"})
    void http2IsOfferedIfItIsEnabled(boolean enabled, String chosen, @TempDir Path folder) throws Exception {
        try (SSLSocket socket = connect(anonymous, withPem(folder, "server.http2.enabled=" + enabled), "")) {
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setApplicationProtocols(new String[] {"h2", "http/1.1"});
            socket.setSSLParameters(parameters);
            socket.startHandshake();
            assertThat(socket.getApplicationProtocol()).isEqualTo(chosen);
        }
    }

    @Test
    void theServerNameChoosesTheBundle() throws Exception {
        Running server = withBundles();
        assertThat(certificate(server, "a.TEST")).isEqualTo(A.certificate());
        assertThat(certificate(server, "www.b.test")).isEqualTo(B.certificate());
        assertThat(certificate(server, "x.www.b.test")).isEqualTo(MAIN.certificate());
        assertThat(certificate(server, "")).isEqualTo(MAIN.certificate());
        assertThat(get(anonymous, server, "a.test", "www.b.test").status()).isEqualTo(200);
    }

    @Test
    void aReloadedBundleServesNewHandshakesAndOpenConnectionsCarryOn() throws Exception {
        Running server = withBundles();
        SSLSocket open = connect(anonymous, server, "a.test");
        open.startHandshake();
        bundles.updateBundle("a", RENEWED.trusting());
        assertThat(certificate(server, "a.test")).isEqualTo(RENEWED.certificate());
        assertThat(certificate(server, "")).isEqualTo(MAIN.certificate());
        bundles.updateBundle("main", B.trusting());
        assertThat(certificate(server, "")).isEqualTo(B.certificate());
        assertThat(BootServers.send(open, "GET /", "").status()).isEqualTo(200);
    }

    @Test
    void aBundleThatCannotBeUsedLeavesTheOldOneAndSpoilsNoLaterReload() throws Exception {
        Running server = withBundles();
        SslBundle broken = SslBundle.of(RENEWED.trusting().getStores(), SslBundleKey.of(null, "missing"));
        assertThatException().isThrownBy(() -> bundles.updateBundle("a", broken));
        bundles.updateBundle("main", RENEWED.trusting());
        assertThat(certificate(server, "a.test")).isEqualTo(A.certificate());
        assertThat(certificate(server, "")).isEqualTo(RENEWED.certificate());
    }

    @Test
    void aClientIsTrustedOnlyForTheNameWhoseBundleTrustsIt() throws Exception {
        Running server = withBundles("server.ssl.client-auth=need");
        SSLContext alice = ALICE.trusting(SERVERS).createSslContext();
        SSLContext bob = BOB.trusting(SERVERS).createSslContext();
        assertThat(get(alice, server, "a.test", "A.test.:8443").body()).isEqualTo("CN=alice");
        // She has a session to resume by now.
        assertThat(get(alice, server, "a.test", "a.test").body()).isEqualTo("CN=alice");
        assertThat(get(alice, server, "a.test", "www.b.test").status()).isEqualTo(421);
        assertThatIOException().isThrownBy(() -> get(alice, server, "www.b.test", "www.b.test"));
        assertThat(get(bob, server, "www.b.test", "api.b.test").body()).isEqualTo("CN=bob");
        assertThatIOException().isThrownBy(() -> get(bob, server, "a.test", "a.test"));
        assertThatIOException().isThrownBy(() -> get(anonymous, server, "a.test", "a.test"));
    }

    @Test
    void aRequestForANameWithAnotherBundleThanItsHandshakesIsMisdirected() throws Exception {
        Running server = withBundles("server.ssl.client-auth=want");
        SSLContext bob = BOB.trusting(SERVERS).createSslContext();
        assertThat(get(bob, server, "www.b.test", "a.test").status()).isEqualTo(421);
        assertThat(get(bob, server, "", "A.TEST.:443").status()).isEqualTo(421);
        assertThat(get(bob, server, "", "localhost").body()).isEqualTo("CN=bob");
        assertThat(get(anonymous, server, "a.test", "a.test").body()).isEqualTo("https true");
    }

    @Test
    void aPlainPortServesBesideTheSecureOne() throws Exception {
        bundles.registerBundle("main", MAIN.trusting());
        Running server = servers.start(
                BootServers.customizing(factory -> factory.addPlainPort(0))
                        .andThen(context -> context.getBeanFactory().registerSingleton("bundles", bundles)),
                WHO,
                "server.ssl.bundle=main");
        int plain = ((InetSocketAddress)
                        server.web().server().orElseThrow().addresses().get(1))
                .getPort();
        assertThat(BootServers.send(BootServers.connect(plain), "GET /", "").body())
                .isEqualTo("http false");
        assertThat(servers.log())
                .contains("Treadle started on ports " + server.port() + " (https), " + plain
                        + " (http) with context path '/'");
    }
}
