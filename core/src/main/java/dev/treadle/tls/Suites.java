package dev.treadle.tls;

import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The protocol versions and cipher suites on offer. */
final class Suites {
    private static final String TLS_13 = "TLSv1.3";
    private static final String TLS_12 = "TLSv1.2";

    /** Older versions must not be used (RFC 8996). */
    static final List<String> PROTOCOLS = List.of(TLS_13, TLS_12);

    /** Forward-secret AEAD only, as HTTP/2 needs (RFC 9113 §9.2.2). AES-128-GCM is the cheapest in the JDK. */
    private static final List<String> DEFAULT_CIPHERS = List.of(
            "TLS_AES_128_GCM_SHA256",
            "TLS_AES_256_GCM_SHA384",
            "TLS_CHACHA20_POLY1305_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
            "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
            "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256");

    private Suites() {}

    /** The suites that were asked for, or else the defaults that the context supports. */
    static String[] ciphers(SSLContext context, @Nullable List<String> asked, List<String> protocols) {
        List<String> supported = List.of(context.getSupportedSSLParameters().getCipherSuites());
        List<String> ciphers = asked != null
                ? asked
                : DEFAULT_CIPHERS.stream().filter(supported::contains).toList();
        for (String cipher : ciphers) {
            if (!supported.contains(cipher)) {
                throw new IllegalArgumentException("cipher suite " + cipher
                        + " is unknown or disabled in this JDK; names look like " + DEFAULT_CIPHERS.getFirst()
                        + " (ciphers)");
            }
        }
        // A TLS 1.3 suite names no key exchange, so it has no WITH (RFC 8446 §B.4).
        if (ciphers.stream().noneMatch(cipher -> protocols.contains(cipher.contains("_WITH_") ? TLS_12 : TLS_13))) {
            throw new IllegalArgumentException("none of " + ciphers + " works with " + protocols + " (ciphers)");
        }
        return ciphers.toArray(String[]::new);
    }
}
