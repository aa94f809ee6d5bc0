package dev.treadle.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.tls.TestAuthority.KeyType;
import dev.treadle.tls.TestAuthority.Leaf;
import dev.treadle.tls.TestAuthority.PemFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.util.List;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
    private static final TestAuthority AUTHORITY = TestAuthority.create().intermediate();

    @ParameterizedTest
    @EnumSource
    void everyKeyTypeServesItsWholeChainOnBothVersions(KeyType type, @TempDir Path folder) throws IOException {
        Leaf leaf = AUTHORITY.issue(type, "localhost", "127.0.0.1");
        PemFiles files = leaf.writePem(folder);
        Tls server = Tls.builder()
                .pem(files.chain(), files.key())
                .trust(AUTHORITY.writeRoot(folder))
                .clientAuth(Tls.ClientAuth.REQUIRED)
                .build();
        for (String protocol : Suites.PROTOCOLS) {
            SSLEngine client = AUTHORITY.clientContext(leaf).createSSLEngine();
            client.setUseClientMode(true);
            client.setEnabledProtocols(new String[] {protocol});
            Handshake handshake = Handshake.between(client, server.newServerEngine());
            assertThat(handshake.serverChain()).hasSize(2).isEqualTo(leaf.chain());
            assertThat(handshake.clientChain()).isEqualTo(leaf.chain());
            assertThat(client.getSession().getCipherSuite()).contains("AES_128_GCM");
        }
    }

    @Test
    void anExactNameBeatsAWildcardWhichBeatsTheFirstCertificate() throws IOException {
        Leaf first = AUTHORITY.issue(KeyType.ED25519, "first.test");
        Leaf wildcard = AUTHORITY.issue("*.example.test");
        Leaf exact = AUTHORITY.issue(KeyType.EC_P384, "WWW.example.test");
        Tls server = serving(first, wildcard, exact).build();
        for (String protocol : Suites.PROTOCOLS) {
            assertThat(served(server, protocol, "www.EXAMPLE.test")).isEqualTo(exact.certificate());
            assertThat(served(server, protocol, "api.example.test")).isEqualTo(wildcard.certificate());
            for (String other : List.of("example.test", "a.b.example.test", "localhost", "127.0.0.1")) {
                assertThat(served(server, protocol, other)).as(other).isEqualTo(first.certificate());
            }
        }
    }

    @Test
    void anRsaAndAnEcCertificateForOneNameBothWork() throws IOException {
        Leaf rsa = AUTHORITY.issue(KeyType.RSA, "a.test");
        Leaf ec = AUTHORITY.issue("a.test");
        Tls server = serving(rsa, AUTHORITY.issue("b.test"), ec).build();
        for (String host : List.of("a.test", "unknown.test")) {
            assertThat(served(server, "TLSv1.2", host, "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"))
                    .isEqualTo(rsa.certificate());
            assertThat(served(server, "TLSv1.2", host, "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"))
                    .isEqualTo(ec.certificate());
        }
    }

    @Test
    void aSessionIsNotResumedUnderAnotherName() throws Exception {
        Leaf other = AUTHORITY.issue("b.test");
        Tls server = serving(AUTHORITY.issue("a.test"), other).build();
        Tls client = trusting().protocols("TLSv1.2").build();
        Handshake.between(client, "a.test", server).mark();
        assertThat(Handshake.between(client, "a.test", server).resumed()).isTrue();

        // The JDK's client never offers a session under another name, so its hello is edited.
        ByteBuffer wire = ByteBuffer.allocate(1 << 16);
        client.newClientEngine("a.test", 443).wrap(ByteBuffer.allocate(0), wire);
        String hello = ISO_8859_1.decode(wire.flip()).toString();
        SSLEngine engine = server.newServerEngine();
        engine.unwrap(ISO_8859_1.encode(hello.replace("a.test", "b.test")), wire.clear());
        engine.getDelegatedTask().run();
        assertThat(engine.getHandshakeSession().getLocalCertificates()).startsWith(other.certificate());
    }

    @ParameterizedTest
    @ValueSource(strings = {"localhost", "LOCALHOST.", "127.0.0.1", "::1", "[::1]"})
    void aClientAcceptsACertificateForItsHostAndNoOther(String host) throws IOException {
        Handshake.between(
                trusting().build(),
                host,
                serving(AUTHORITY.issue("localhost", "127.0.0.1", "::1")).build());
        Tls other = serving(AUTHORITY.issue("other.test")).build();
        assertThatThrownBy(() -> Handshake.between(trusting().build(), host, other))
                .isInstanceOf(SSLHandshakeException.class);
    }

    @Test
    void aClientSendsANameButNeverAnAddress() throws IOException {
        Tls client = trusting().build();
        assertThat(client.newClientEngine("localhost", 1).getSSLParameters().getServerNames())
                .containsExactly(new SNIHostName("localhost"));
        for (String host : List.of("127.0.0.1", "[::1]", "under_score")) {
            assertThat(client.newClientEngine(host, 1).getSSLParameters().getServerNames())
                    .isNullOrEmpty();
        }
    }

    @Test
    void theDefaultTrustRefusesAPrivateAuthority() throws IOException {
        Tls server = serving(AUTHORITY.issue("a.test")).build();
        assertThatThrownBy(() -> Handshake.between(Tls.builder().build(), "a.test", server))
                .isInstanceOf(SSLHandshakeException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
    void onlyRequiredClientAuthRefusesAClientWithNoCertificate(String protocol) throws IOException {
        Tls.Builder server = serving(AUTHORITY.issue("a.test"))
                .trustStore(AUTHORITY.trustStore())
                .protocols(protocol);
        Tls optional = server.clientAuth(Tls.ClientAuth.OPTIONAL).build();
        Tls required = server.clientAuth(Tls.ClientAuth.REQUIRED).build();
        assertThatThrownBy(Handshake.between(trusting().build(), "a.test", optional)::clientChain)
                .isInstanceOf(SSLPeerUnverifiedException.class);
        assertThatThrownBy(() -> Handshake.between(trusting().build(), "a.test", required))
                .isInstanceOf(SSLHandshakeException.class);

        Leaf known = AUTHORITY.issue("known");
        Tls client = serving(TestAuthority.create().issue("stranger"), known)
                .trustStore(AUTHORITY.trustStore())
                .build();
        assertThat(Handshake.between(client, "a.test", optional).clientChain()).isEqualTo(known.chain());
    }

    @Test
    void aClientCertificateFromAnotherAuthorityIsRefusedEvenWhenOptional() throws IOException {
        Tls server = serving(AUTHORITY.issue("a.test"))
                .trustStore(AUTHORITY.trustStore())
                .clientAuth(Tls.ClientAuth.OPTIONAL)
                .build();
        // With the real root in its chain, the client believes that the server will take it.
        Leaf stranger = TestAuthority.create().issue("stranger");
        Identity identity =
                Identity.of(stranger.key(), "key", List.of(stranger.certificate(), AUTHORITY.root()), "chain");
        ReloadingContext context = new ReloadingContext(
                List.of(new Source.Origin<>(List.of(), _ -> List.of(identity))),
                List.of(new Source.Origin<>(List.of(), _ -> List.of(AUTHORITY.root()))),
                0);
        Tls client = Tls.builder().sslContext(context.get()).build();
        assertThatThrownBy(() -> Handshake.between(client, "a.test", server))
                .isInstanceOf(SSLHandshakeException.class)
                .hasMessageContaining("PKIX");
    }

    @Test
    void theOtherSettingsApplyToAContextOfTheUsers() throws IOException {
        String cipher = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384";
        Leaf leaf = AUTHORITY.issue("a.test");
        Tls tls = Tls.builder()
                .sslContext(AUTHORITY.clientContext(leaf))
                .clientAuth(Tls.ClientAuth.REQUIRED)
                .protocols("TLSv1.2")
                .ciphers(cipher)
                .build();
        Handshake handshake = Handshake.between(
                serving(leaf).trustStore(AUTHORITY.trustStore()).build(), "a.test", tls);
        assertThat(handshake.clientChain()).isEqualTo(leaf.chain());
        assertThat(handshake.server().getSession().getCipherSuite()).isEqualTo(cipher);
    }

    @Test
    void aSuiteWithoutAeadIsNotOffered() throws IOException {
        Tls server = serving(AUTHORITY.issue("a.test")).build();
        assertThatThrownBy(() -> served(server, "TLSv1.2", "a.test", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256"))
                .hasMessageContaining("no cipher suites in common");
    }

    @Test
    void settingsThatCannotWorkAreRefusedAtOnce() {
        assertThatIllegalStateException()
                .isThrownBy(
                        () -> Tls.builder().clientAuth(Tls.ClientAuth.OPTIONAL).build())
                .withMessageContaining("needs trust");
        assertThatIllegalStateException()
                .isThrownBy(
                        () -> trusting().sslContext(AUTHORITY.clientContext()).build())
                .withMessageContaining("excludes");
        assertThatIllegalStateException()
                .isThrownBy(() -> trusting().build().newServerEngine())
                .withMessageContaining("needs a key");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> trusting().protocols("TLSv1.1"))
                .withMessageContaining("TLSv1.1");
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> trusting().ciphers("ECDHE-RSA-AES128-GCM-SHA256").build())
                .withMessageContaining("ECDHE-RSA-AES128-GCM-SHA256 is unknown");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> trusting()
                        .protocols("TLSv1.2")
                        .ciphers("TLS_AES_128_GCM_SHA256")
                        .build())
                .withMessageContaining("works with");
    }

    private static Tls.Builder trusting() {
        return Tls.builder().trustStore(AUTHORITY.trustStore());
    }

    private static Tls.Builder serving(Leaf... leaves) {
        Tls.Builder builder = Tls.builder();
        for (Leaf leaf : leaves) {
            builder.keyStore(leaf.keyStore(), TestAuthority.PASSWORD.toCharArray());
        }
        return builder;
    }

    /** What a client that does not check the name is given. */
    private static Certificate served(Tls server, String protocol, String host, String... ciphers) throws SSLException {
        SSLEngine client = AUTHORITY.clientContext().createSSLEngine(host, 443);
        client.setUseClientMode(true);
        client.setEnabledProtocols(new String[] {protocol});
        if (ciphers.length > 0) {
            client.setEnabledCipherSuites(ciphers);
        }
        return Handshake.between(client, server.newServerEngine()).serverChain().getFirst();
    }
}
