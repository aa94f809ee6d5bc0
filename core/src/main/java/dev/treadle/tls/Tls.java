package dev.treadle.tls;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIMatcher;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.StandardConstants;
import org.jspecify.annotations.Nullable;

/**
 * Keys, trust and protocol settings, for a server or a client. Safe to share, with no thread and nothing to close.
 *
 * {@snippet :
 * Tls tls = Tls.builder().pem(Path.of("fullchain.pem"), Path.of("privkey.pem")).build();
 * }
 *
 * <p>Files that change are reloaded, and new connections get the new version. A file that cannot be used is logged
 * once, and its previous version stays in use. The reading is done by a call that makes an engine, at most once per
 * {@linkplain Builder#reloadInterval interval}, so such a call may block. Other calls do not wait for it.
 */
public final class Tls {
    /** Whether a server asks clients for a certificate. One that is sent but not trusted always fails the handshake. */
    public enum ClientAuth {
        NONE,
        OPTIONAL,
        REQUIRED
    }

    /**
     * JSSE remembers a session's server name only if a matcher accepted it. Without this one it would resume a session
     * under another name, which RFC 6066 §3 forbids.
     */
    private static final SNIMatcher ANY_HOST = new SNIMatcher(StandardConstants.SNI_HOST_NAME) {
        @Override
        public boolean matches(SNIServerName name) {
            return true;
        }
    };

    private final Supplier<SSLContext> context;
    private final boolean hasKey;
    private final String[] protocols;
    private final String[] ciphers;

    /** Never changed after construction. An engine copies from it. */
    private final SSLParameters serverParameters;

    private Tls(Builder builder, Supplier<SSLContext> context) {
        this.context = context;
        hasKey = builder.sslContext != null || !builder.keys.isEmpty();
        protocols = builder.protocols.toArray(String[]::new);
        ciphers = Suites.ciphers(context.get(), builder.ciphers, builder.protocols);
        serverParameters = new SSLParameters(ciphers, protocols);
        serverParameters.setUseCipherSuitesOrder(true);
        serverParameters.setSNIMatchers(List.of(ANY_HOST));
        if (builder.clientAuth == ClientAuth.REQUIRED) {
            serverParameters.setNeedClientAuth(true);
        } else {
            serverParameters.setWantClientAuth(builder.clientAuth == ClientAuth.OPTIONAL);
        }
    }

    public static Builder builder() {
        return new Builder();
    }

    /**
     * Lets a server fail at start-up, not at its first connection. A context of the user's is taken to have a key.
     *
     * @throws IllegalStateException if there is no key
     */
    public void requireKey() {
        if (!hasKey) {
            throw new IllegalStateException("a TLS server needs a key and certificate (pem, keyStore or sslContext)");
        }
    }

    /**
     * An engine for one accepted connection. To add settings, change what its {@code getSSLParameters} returns.
     *
     * @throws IllegalStateException if there is no key
     */
    public SSLEngine newServerEngine() {
        requireKey();
        SSLEngine engine = context.get().createSSLEngine();
        engine.setUseClientMode(false);
        engine.setSSLParameters(serverParameters);
        return engine;
    }

    /**
     * An engine for one connection to a server, whose certificate must be trusted and be for this host. A key, if there
     * is one, is offered when the server asks.
     *
     * @param host a name or an IP address, with or without the brackets of a URI
     */
    public SSLEngine newClientEngine(String host, int port) {
        String peer = bare(host);
        SSLParameters parameters = new SSLParameters(ciphers, protocols);
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        parameters.setServerNames(serverNames(peer));
        SSLEngine engine = context.get().createSSLEngine(peer, port);
        engine.setUseClientMode(true);
        engine.setSSLParameters(parameters);
        return engine;
    }

    private static String bare(String host) {
        if (host.startsWith("[") && host.endsWith("]")) {
            return host.substring(1, host.length() - 1);
        }
        return host.endsWith(".") ? host.substring(0, host.length() - 1) : host;
    }

    /** An address is not sent (RFC 6066 §3). Left to itself, the JDK would also leave out a name with no dot. */
    private static List<SNIServerName> serverNames(String host) {
        if (host.contains(":") || host.chars().allMatch(c -> c == '.' || (c >= '0' && c <= '9'))) {
            return List.of();
        }
        try {
            return List.of(new SNIHostName(host));
        } catch (IllegalArgumentException _) {
            // Such as one with an underscore. It is still checked against the certificate.
            return List.of();
        }
    }

    /**
     * Keys add up, and so does trust. A server chooses among its certificates by the name that the client asks for: an
     * exact DNS name, else a wildcard, else the first given. Passwords are copied, and kept for reloading.
     */
    public static final class Builder {
        private final List<Source.Origin<Identity>> keys = new ArrayList<>();
        private final List<Source.Origin<X509Certificate>> trust = new ArrayList<>();
        private @Nullable Supplier<SSLContext> sslContext;
        private ClientAuth clientAuth = ClientAuth.NONE;
        private List<String> protocols = Suites.PROTOCOLS;
        private @Nullable List<String> ciphers;
        private Duration reloadInterval = Duration.ofSeconds(1);

        private Builder() {}

        /** Adds a key and its chain from one PEM file that holds both. */
        public Builder pem(Path chainAndKey) {
            return addPem(List.of(chainAndKey), null);
        }

        /** Adds an encrypted key and its chain from one PEM file that holds both. */
        public Builder pem(Path chainAndKey, char[] password) {
            return addPem(List.of(chainAndKey), password.clone());
        }

        /** Adds an RSA, EC or EdDSA key in PKCS#8, PKCS#1 or SEC1 form, and its chain in any order. */
        public Builder pem(Path chain, Path key) {
            return addPem(List.of(chain, key), null);
        }

        /** Adds a key that is encrypted, in PKCS#8 or OpenSSL's traditional form, and its chain. */
        public Builder pem(Path chain, Path key, char[] password) {
            return addPem(List.of(chain, key), password.clone());
        }

        private Builder addPem(List<Path> paths, char @Nullable [] password) {
            keys.add(new Source.Origin<>(
                    paths, files -> List.of(PemKeys.identity(files.getFirst(), files.getLast(), password))));
            return this;
        }

        /** Adds every key of a PKCS12 or JKS file. The keys must have the store's password. */
        public Builder keyStore(Path file, char[] password) {
            char[] copy = password.clone();
            keys.add(new Source.Origin<>(
                    List.of(file),
                    files -> KeyStores.identities(KeyStores.load(files.getFirst(), copy), copy, file.toString())));
            return this;
        }

        /** Adds every key that a loaded store holds at {@link #build}. */
        public Builder keyStore(KeyStore store, char[] keyPassword) {
            requireNonNull(store, "store");
            char[] copy = keyPassword.clone();
            keys.add(new Source.Origin<>(List.of(), _ -> KeyStores.identities(store, copy, "the key store")));
            return this;
        }

        /** Trusts every certificate of a PEM file. Any trust that is given replaces the JDK's. */
        public Builder trust(Path pemFile) {
            trust.add(new Source.Origin<>(
                    List.of(pemFile), files -> Pem.parse(files.getFirst()).certificates()));
            return this;
        }

        /** Trusts every certificate of a PKCS12 or JKS file. Any trust that is given replaces the JDK's. */
        public Builder trustStore(Path file, char[] password) {
            char[] copy = password.clone();
            trust.add(new Source.Origin<>(
                    List.of(file),
                    files -> KeyStores.trusted(KeyStores.load(files.getFirst(), copy), file.toString())));
            return this;
        }

        /** Trusts every certificate that a loaded store holds at {@link #build}, in place of the JDK's. */
        public Builder trustStore(KeyStore store) {
            requireNonNull(store, "store");
            trust.add(new Source.Origin<>(List.of(), _ -> KeyStores.trusted(store, "the trust store")));
            return this;
        }

        /** Takes keys and trust from an initialised context, which is never reloaded. The other settings apply. */
        public Builder sslContext(SSLContext context) {
            requireNonNull(context, "context");
            return sslContext(() -> context);
        }

        /** {@link #sslContext(SSLContext)} for a context that its owner replaces. It is asked for each connection, and must not wait. */
        public Builder sslContext(Supplier<SSLContext> current) {
            sslContext = requireNonNull(current, "current");
            return this;
        }

        /** {@code NONE} by default. The others need trust to be given, or any public CA could vouch for a client. */
        public Builder clientAuth(ClientAuth clientAuth) {
            this.clientAuth = requireNonNull(clientAuth, "clientAuth");
            return this;
        }

        /** {@code TLSv1.3}, {@code TLSv1.2} or, by default, both. */
        public Builder protocols(String... protocols) {
            List<String> asked = List.of(protocols);
            if (asked.isEmpty() || !Suites.PROTOCOLS.containsAll(asked)) {
                throw new IllegalArgumentException("protocols must be from " + Suites.PROTOCOLS + ", not " + asked);
            }
            this.protocols = asked;
            return this;
        }

        /**
         * Cipher suites by their IANA names, the preferred first. By default, AES-128-GCM, AES-256-GCM and
         * ChaCha20-Poly1305, with ECDHE in TLS 1.2. A protocol version that is left with no suite is not offered.
         */
        public Builder ciphers(String... ciphers) {
            this.ciphers = List.of(ciphers);
            return this;
        }

        /** The least time between looks at the files: 1 s by default, and zero for never. */
        public Builder reloadInterval(Duration interval) {
            if (interval.isNegative()) {
                throw new IllegalArgumentException("reloadInterval must not be negative: " + interval);
            }
            reloadInterval = interval;
            return this;
        }

        /**
         * Reads and checks every file.
         *
         * @throws IOException if one cannot be used; the message names it and says why
         * @throws IllegalStateException if settings contradict each other
         * @throws IllegalArgumentException if a cipher suite is unknown, or none fits the protocols
         */
        public Tls build() throws IOException {
            Supplier<SSLContext> given = sslContext;
            if (given != null) {
                if (!keys.isEmpty() || !trust.isEmpty()) {
                    throw new IllegalStateException("sslContext brings its own keys and trust, so it excludes pem,"
                            + " keyStore, trust and trustStore");
                }
                return new Tls(this, given);
            }
            if (clientAuth != ClientAuth.NONE && trust.isEmpty()) {
                throw new IllegalStateException("clientAuth " + clientAuth
                        + " needs trust or trustStore: with the JDK's trust, any public CA could vouch for a client");
            }
            return new Tls(this, new ReloadingContext(keys, trust, TimeUnit.NANOSECONDS.convert(reloadInterval)));
        }
    }
}
