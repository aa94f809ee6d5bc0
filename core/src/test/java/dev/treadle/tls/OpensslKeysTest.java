package dev.treadle.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys as the real {@code openssl} writes them. Skipped where it is absent. */
class OpensslKeysTest {
    private static final String PASSWORD = "pässword";

    @TempDir
    static Path folder;

    @BeforeAll
    static void makeKeys() throws Exception {
        assumeTrue(isInstalled(), "openssl is not installed");
        Files.writeString(folder.resolve("password"), PASSWORD);
        openssl("genrsa -out rsa.key 2048");
        openssl("ecparam -genkey -name prime256v1 -out p256.key");
        openssl("ecparam -genkey -name secp384r1 -noout -out p384.key");
        openssl("genpkey -algorithm ed25519 -out ed25519.key");
        for (String name : List.of("rsa", "p256", "p384", "ed25519")) {
            openssl("req -x509 -subj /CN=a.test -addext subjectAltName=DNS:a.test -key %s.key -out %s.crt"
                    .formatted(name, name));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rsa", "p256", "p384", "ed25519"})
    void aKeyIsReadAsItWasGenerated(String name) throws IOException {
        assertServes(name, Tls.builder().pem(certificate(name), folder.resolve(name + ".key")));
    }

    @ParameterizedTest
    @CsvSource({"rsa, pkey -traditional", "rsa, pkey -text", "p256, pkey", "p384, ec -no_public"})
    void everyPlainFormIsRead(String name, String command) throws Exception {
        assertServes(name, Tls.builder().pem(certificate(name), convert(name, command)));
    }

    @ParameterizedTest
    @CsvSource({
        "rsa, pkcs8 -topk8",
        "rsa, pkcs8 -topk8 -v2 des3",
        "p256, pkcs8 -topk8 -v2 aes128 -v2prf hmacWithSHA1",
        "p384, pkcs8 -topk8 -v2 aes192 -v2prf hmacWithSHA512",
        "ed25519, pkey -aes256",
        "rsa, pkey -traditional -aes128",
        "rsa, pkey -traditional -des3",
        "p256, ec -aes256"
    })
    void everyEncryptedFormIsReadWithItsPasswordAlone(String name, String command) throws Exception {
        Path chain = certificate(name);
        Path key = convert(name, command + " -passout file:password");
        assertServes(name, Tls.builder().pem(chain, key, PASSWORD.toCharArray()));
        assertThatIOException()
                .isThrownBy(Tls.builder().pem(chain, key)::build)
                .withMessage(key + " holds an encrypted private key, and no password was given");
        assertThatIOException()
                .isThrownBy(Tls.builder().pem(chain, key, "wrong".toCharArray())::build)
                .withMessageStartingWith(key + " cannot be decrypted: the password is wrong");
    }

    @ParameterizedTest
    @CsvSource({
        "pkcs8 -topk8 -scrypt -passout file:password, scrypt",
        "ec -camellia128 -passout file:password, CAMELLIA-128-CBC",
        "pkcs8 -topk8 -v1 PBE-SHA1-3DES -passout file:password, not ASCII",
        "ec -param_enc explicit, explicit curve parameters"
    })
    void anUnsupportedFormIsNamed(String command, String what) throws Exception {
        Path key = convert("p256", command);
        assertThatIOException()
                .isThrownBy(Tls.builder().pem(certificate("p256"), key, PASSWORD.toCharArray())::build)
                .withMessageContainingAll(key.toString(), what, "not supported");
    }

    @Test
    void aSchemeOlderThanPbes2IsReadWithAnAsciiPassword() throws Exception {
        Path key = convert("p256", "pkcs8 -topk8 -v1 PBE-SHA1-3DES -passout pass:secret");
        assertServes("p256", Tls.builder().pem(certificate("p256"), key, "secret".toCharArray()));
    }

    @Test
    void aPkcs12FileIsReadAndSoIsItsExportToPem() throws Exception {
        openssl("pkcs12 -export -in p256.crt -inkey p256.key -out store.p12 -passout pass:secret");
        openssl("pkcs12 -in store.p12 -passin pass:secret -out bags.pem -passout file:password");
        assertServes("p256", Tls.builder().keyStore(folder.resolve("store.p12"), "secret".toCharArray()));
        assertServes("p256", Tls.builder().pem(folder.resolve("bags.pem"), PASSWORD.toCharArray()));
    }

    private static void assertServes(String name, Tls.Builder builder) throws IOException {
        Tls tls = builder.trust(certificate(name)).build();
        assertThat(Handshake.between(tls, "a.test", tls).serverChain()).hasSize(1);
    }

    private static Path certificate(String name) {
        return folder.resolve(name + ".crt");
    }

    private static Path convert(String name, String command) throws Exception {
        openssl(command + " -in " + name + ".key -out converted.key");
        return folder.resolve("converted.key");
    }

    /** LibreSSL, which macOS installs under the same name, has other options. */
    private static boolean isInstalled() throws InterruptedException {
        try {
            return openssl("version").matches("(?s)OpenSSL [3-9].*");
        } catch (IOException _) {
            return false;
        }
    }

    private static String openssl(String arguments) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(("openssl " + arguments).split(" ", -1))
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
