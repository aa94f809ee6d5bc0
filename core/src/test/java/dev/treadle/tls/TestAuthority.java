package dev.treadle.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.spec.PBEParameterSpec;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A certificate authority that lives for one test run, so that no key is ever committed (RFC 5280 §4.1). */
public final class TestAuthority {
    public static final String PASSWORD = "test-password";

    private static final byte[] ECDSA_WITH_SHA256 = hex("300a06082a8648ce3d040302");
    private static final byte[] VERSION_3 = hex("a003020102");
    private static final byte[] IS_AUTHORITY = hex("300f0603551d130101ff040530030101ff");
    private static final byte[] SIGNS_CERTIFICATES = hex("300e0603551d0f0101ff040403020106");
    private static final byte[] SERVER_AND_CLIENT =
            hex("301d0603551d250416301406082b0601050507030106082b06010505070302");
    private static final byte[] COMMON_NAME = hex("0603550403");
    private static final byte[] ALTERNATIVE_NAMES = hex("0603551d11");
    private static final DateTimeFormatter UTC_TIME =
            DateTimeFormatter.ofPattern("uuMMddHHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final AtomicLong SERIAL = new AtomicLong();

    public enum KeyType {
        EC,
        EC_P384,
        RSA,
        ED25519
    }

    public record PemFiles(Path chain, Path key) {}

    /** A key and its chain, leaf first and without the root. */
    public record Leaf(PrivateKey key, List<X509Certificate> chain) {
        public X509Certificate certificate() {
            return chain.getFirst();
        }

        public String chainPem() {
            return chain.stream().map(TestAuthority::pem).collect(Collectors.joining());
        }

        public String keyPem() {
            return pem("PRIVATE KEY", key.getEncoded());
        }

        /** Writes {@code tls.crt} and {@code tls.key}, making the folder if need be. */
        public PemFiles writePem(Path folder) throws IOException {
            Files.createDirectories(folder);
            return new PemFiles(
                    Files.writeString(folder.resolve("tls.crt"), chainPem()),
                    Files.writeString(folder.resolve("tls.key"), keyPem()));
        }

        /** A PKCS12 store whose one key has {@link #PASSWORD}. */
        public KeyStore keyStore() {
            return unchecked(() -> {
                KeyStore store = emptyStore();
                // The default of 10,000 rounds would be most of a test's time.
                store.setEntry(
                        "key",
                        new KeyStore.PrivateKeyEntry(key, chain.toArray(X509Certificate[]::new)),
                        new KeyStore.PasswordProtection(
                                PASSWORD.toCharArray(),
                                "PBEWithHmacSHA256AndAES_128",
                                new PBEParameterSpec(new byte[8], 1)));
                return store;
            });
        }

        /** A builder that already has this key, with no file. */
        public Tls.Builder tls() {
            return Tls.builder().keyStore(keyStore(), PASSWORD.toCharArray());
        }
    }

    private final PrivateKey key;

    /** This authority's certificate first, and the root last. */
    private final List<X509Certificate> path;

    private TestAuthority(PrivateKey key, List<X509Certificate> path) {
        this.key = key;
        this.path = path;
    }

    /** A new root, unrelated to any other. */
    public static TestAuthority create() {
        KeyPair pair = generate(KeyType.EC);
        byte[] name = name("Test root " + SERIAL.incrementAndGet());
        return new TestAuthority(
                pair.getPrivate(),
                List.of(sign(name, pair.getPrivate(), name, pair, nextMonth(), IS_AUTHORITY, SIGNS_CERTIFICATES)));
    }

    /** A new authority under this one, with the same root. */
    public TestAuthority intermediate() {
        KeyPair pair = generate(KeyType.EC);
        byte[] name = name("Test intermediate " + SERIAL.incrementAndGet());
        X509Certificate certificate = sign(subject(), key, name, pair, nextMonth(), IS_AUTHORITY, SIGNS_CERTIFICATES);
        return new TestAuthority(
                pair.getPrivate(),
                Stream.concat(Stream.of(certificate), path.stream()).toList());
    }

    /** A P-256 leaf for servers and clients, for these DNS names and IP addresses. The first is its common name. */
    public Leaf issue(String... names) {
        return issue(KeyType.EC, names);
    }

    public Leaf issue(KeyType type, String... names) {
        return issue(type, nextMonth(), names);
    }

    /** A leaf that is valid for the 60 days up to {@code notAfter}. */
    public Leaf issue(KeyType type, Instant notAfter, String... names) {
        KeyPair pair = generate(type);
        byte[][] general = Arrays.stream(names).map(TestAuthority::generalName).toArray(byte[][]::new);
        byte[] alternatives = sequence(ALTERNATIVE_NAMES, Der.encode(Der.OCTET_STRING, sequence(general)));
        List<X509Certificate> chain = new ArrayList<>(path.subList(0, path.size() - 1));
        chain.addFirst(sign(subject(), key, name(names[0]), pair, notAfter, alternatives, SERVER_AND_CLIENT));
        return new Leaf(pair.getPrivate(), List.copyOf(chain));
    }

    public X509Certificate root() {
        return path.getLast();
    }

    /** Writes the root as {@code ca.crt}, making the folder if need be. */
    public Path writeRoot(Path folder) throws IOException {
        return Files.writeString(Files.createDirectories(folder).resolve("ca.crt"), pem(root()));
    }

    public KeyStore trustStore() {
        return unchecked(() -> {
            KeyStore store = emptyStore();
            store.setCertificateEntry("root", root());
            return store;
        });
    }

    /** A context made by the JDK alone, which trusts the root. */
    public SSLContext clientContext() {
        return context(new KeyManager[0]);
    }

    /** A context made by the JDK alone, which trusts the root and presents this leaf. */
    public SSLContext clientContext(Leaf leaf) {
        return context(unchecked(() -> {
            KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
            keys.init(leaf.keyStore(), PASSWORD.toCharArray());
            return keys.getKeyManagers();
        }));
    }

    public static String pem(X509Certificate certificate) {
        return pem("CERTIFICATE", unchecked(certificate::getEncoded));
    }

    public static String pem(String label, byte[] der) {
        String base64 = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        return "-----BEGIN " + label + "-----\n" + base64 + "\n-----END " + label + "-----\n";
    }

    private SSLContext context(KeyManager[] keys) {
        return unchecked(() -> {
            TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
            trust.init(trustStore());
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys, trust.getTrustManagers(), null);
            return context;
        });
    }

    private byte[] subject() {
        return path.getFirst().getSubjectX500Principal().getEncoded();
    }

    private static X509Certificate sign(
            byte[] issuer, PrivateKey issuerKey, byte[] subject, KeyPair pair, Instant notAfter, byte[]... extensions) {
        byte[] body = sequence(
                VERSION_3,
                Der.encode(
                        Der.INTEGER,
                        BigInteger.valueOf(SERIAL.incrementAndGet()).toByteArray()),
                ECDSA_WITH_SHA256,
                issuer,
                sequence(time(notAfter.minus(Duration.ofDays(60))), time(notAfter)),
                subject,
                pair.getPublic().getEncoded(),
                Der.encode(0xa3, sequence(extensions)));
        return unchecked(() -> {
            Signature signer = Signature.getInstance("SHA256withECDSA");
            signer.initSign(issuerKey);
            signer.update(body);
            byte[] der = sequence(body, ECDSA_WITH_SHA256, Der.encode(0x03, new byte[1], signer.sign()));
            return (X509Certificate)
                    CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(der));
        });
    }

    private static KeyPair generate(KeyType type) {
        return unchecked(() -> {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(type == KeyType.EC_P384 ? "EC" : type.name());
            switch (type) {
                case EC -> generator.initialize(new ECGenParameterSpec("secp256r1"));
                case EC_P384 -> generator.initialize(new ECGenParameterSpec("secp384r1"));
                case RSA -> generator.initialize(2048);
                case ED25519 -> {}
            }
            return generator.generateKeyPair();
        });
    }

    private static byte[] name(String commonName) {
        return sequence(Der.encode(0x31, sequence(COMMON_NAME, Der.encode(0x0c, commonName.getBytes(UTF_8)))));
    }

    private static byte[] generalName(String name) {
        return name.matches("[0-9.]+|.*:.*")
                ? Der.encode(0x87, InetAddress.ofLiteral(name).getAddress())
                : Der.encode(0x82, name.getBytes(US_ASCII));
    }

    private static byte[] time(Instant instant) {
        return Der.encode(0x17, UTC_TIME.format(instant).getBytes(US_ASCII));
    }

    private static Instant nextMonth() {
        return Instant.now().plus(Duration.ofDays(30));
    }

    private static byte[] sequence(byte[]... parts) {
        return Der.encode(Der.SEQUENCE, parts);
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }

    private static <T> T unchecked(Callable<T> action) {
        try {
            return action.call();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
