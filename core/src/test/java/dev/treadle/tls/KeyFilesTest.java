package dev.treadle.tls;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.treadle.internal.base.CapturedLog;
import dev.treadle.tls.TestAuthority.KeyType;
import dev.treadle.tls.TestAuthority.Leaf;
import dev.treadle.tls.TestAuthority.PemFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeyFilesTest {
    private static final TestAuthority AUTHORITY =
            TestAuthority.create().intermediate().intermediate();
    private static final Leaf LEAF = AUTHORITY.issue("a.test");
    private static final char[] PASSWORD = TestAuthority.PASSWORD.toCharArray();

    @RegisterExtension
    final CapturedLog log = new CapturedLog("dev.treadle.tls");

    @TempDir
    Path folder;

    private Path chain;
    private Path key;

    @BeforeEach
    void writeGoodFiles() throws IOException {
        PemFiles files = LEAF.writePem(folder);
        chain = files.chain();
        key = files.key();
    }

    @Test
    void untidyTextIsRead() throws IOException {
        String both = LEAF.keyPem() + LEAF.chainPem();
        for (String text : List.of(
                both.replace("\n", "\r\n"),
                both.replace("\n", "\r"),
                both.replace("\n", " \t\n\n  "),
                both.strip(),
                both.replace("-----\n-----", "----------"),
                both.replace("-----BEGIN", "\uFEFF-----BEGIN"),
                both.replace("-----BEGIN", "Bag Attributes\n    friendlyName: é\n-----BEGIN"),
                both + LEAF.keyPem().replace("-----BEGIN", "# -----BEGIN").replace("\n", "\n# "))) {
            assertServes(Tls.builder().pem(Files.writeString(key, text)));
        }
        assertServes(Tls.builder().pem(Files.writeString(key, "\uFEFF" + both, UTF_16LE)));
    }

    @Test
    void aChainInTheWrongOrderOrWithRepeatsIsPutRight() throws IOException {
        StringBuilder text = new StringBuilder();
        LEAF.chain().reversed().forEach(certificate -> text.append(TestAuthority.pem(certificate)));
        assertServes(Tls.builder().pem(Files.writeString(chain, text + LEAF.chainPem()), key));
    }

    @ParameterizedTest
    @EnumSource
    void aKeyThatDoesNotMatchIsRefused(KeyType type) throws IOException {
        Files.writeString(key, AUTHORITY.issue(type, "a.test").keyPem());
        assertRefused(
                Tls.builder().pem(chain, key),
                key + " does not match the certificate 'CN=a.test' or any other in " + chain);
    }

    @Test
    void theWrongFileIsNamedWithTheCause() throws IOException {
        Path other = folder.resolve("other");
        assertRefused(Tls.builder().pem(key, chain), "swapped");
        assertRefused(Tls.builder().pem(chain), chain + " holds no private key, only CERTIFICATE");
        assertRefused(Tls.builder().trust(key), key + " holds no certificate, only PRIVATE KEY");
        assertRefused(Tls.builder().keyStore(key, PASSWORD), key + " is not a PKCS12 or JKS key store");
        assertRefused(Tls.builder().pem(chain, folder), folder + " cannot be read");
        Tls.Builder builder = Tls.builder().pem(chain, other);
        assertRefused(builder, other + " does not exist");
        Files.writeString(other, "");
        assertRefused(builder, other + " is empty");
        Files.write(other, LEAF.key().getEncoded());
        assertRefused(builder, other + " is DER");
        Files.writeString(other, LEAF.keyPem().repeat(2));
        assertRefused(builder, other + " holds 2 private keys");
        Files.writeString(other, LEAF.keyPem().replace("\n", "\\n"));
        assertRefused(builder, other + " is truncated or has lost its line breaks");
        Files.writeString(other, LEAF.keyPem().replace("\nM", "\n*"));
        assertRefused(builder, other + " is damaged: the PRIVATE KEY block at line 1 is not valid Base64");
        Files.writeString(
                other, TestAuthority.pem("PRIVATE KEY", Arrays.copyOf(LEAF.key().getEncoded(), 50)));
        assertRefused(builder, other + " is damaged: the PRIVATE KEY block at line 1 is no valid key");
    }

    @Test
    void aFileCutAnywhereInsideABlockIsRefused() throws IOException {
        String text = LEAF.chainPem();
        for (int length = 1; length < text.length(); length++) {
            String cut = text.substring(0, length);
            if (!cut.strip().endsWith("-----END CERTIFICATE-----")) {
                assertRefused(Tls.builder().pem(Files.writeString(chain, cut), key), chain + " is truncated");
            }
        }
    }

    @Test
    void anExpiredCertificateIsOnlyAWarning() throws IOException {
        AUTHORITY
                .issue(KeyType.EC, Instant.parse("2020-01-01T00:00:00Z"), "old.test")
                .writePem(folder);
        Tls.builder().pem(chain, key).build().requireKey();
        assertThat(log.messages())
                .containsExactly("the certificate 'CN=old.test' in " + chain + " expired at 2020-01-01T00:00:00Z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"PKCS12", "JKS"})
    void aStoreGivesEveryKeyAndItsTrust(String type) throws Exception {
        KeyStore store = KeyStore.getInstance(type);
        store.load(null, null);
        store.setCertificateEntry("root", AUTHORITY.root());
        Path trust = save(store, "trust");
        store.deleteEntry("root");
        Leaf other = AUTHORITY.issue("b.test");
        store.setKeyEntry("a", LEAF.key(), PASSWORD, LEAF.chain().toArray(Certificate[]::new));
        store.setKeyEntry("b", other.key(), PASSWORD, other.chain().toArray(Certificate[]::new));
        Path keys = save(store, "keys");

        Tls tls = Tls.builder()
                .keyStore(keys, PASSWORD)
                .trustStore(trust, PASSWORD)
                .build();
        assertThat(Handshake.between(tls, "a.test", tls).serverChain()).isEqualTo(LEAF.chain());
        assertThat(Handshake.between(tls, "b.test", tls).serverChain()).isEqualTo(other.chain());

        assertRefused(
                Tls.builder().keyStore(keys, "wrong".toCharArray()), keys + " cannot be opened: the password is wrong");
        assertRefused(Tls.builder().keyStore(trust, PASSWORD), trust + " holds no private key");
        assertRefused(Tls.builder().pem(keys), keys + " is DER or a key store");
        Files.write(keys, Arrays.copyOf(Files.readAllBytes(keys), 200));
        assertRefused(Tls.builder().keyStore(keys, PASSWORD), keys + " is truncated");
    }

    private Path save(KeyStore store, String name) throws Exception {
        Path file = folder.resolve(name);
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, PASSWORD);
        }
        return file;
    }

    private static void assertServes(Tls.Builder builder) throws IOException {
        Tls tls = builder.trustStore(AUTHORITY.trustStore()).build();
        assertThat(Handshake.between(tls, "a.test", tls).serverChain()).isEqualTo(LEAF.chain());
    }

    private static void assertRefused(Tls.Builder builder, String message) {
        assertThatIOException()
                .isThrownBy(builder::build)
                .withMessageContaining(message)
                .withMessageNotContaining(LEAF.keyPem().substring(76, 88));
    }
}
