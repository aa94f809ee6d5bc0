package dev.treadle.spring;

import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslManagerBundle;

/**
 * A key or trust manager for each configured server name, and the choice of one during a handshake.
 *
 * @param managers the main bundle's has the empty name
 */
record ByServerName<M>(Map<String, M> managers) {
    static <M> ByServerName<M> of(
            Map<String, SslBundle> bundles, Function<SslManagerBundle, Object[]> kind, Class<M> type) {
        Map<String, M> managers = new HashMap<>();
        bundles.forEach((name, bundle) -> managers.put(name, type.cast(kind.apply(bundle.getManagers())[0])));
        return new ByServerName<>(managers);
    }

    /** The configured name for the one that the client asked for in its handshake. */
    String nameFor(@Nullable SSLSession session) {
        return session instanceof ExtendedSSLSession extended
                        && !extended.getRequestedServerNames().isEmpty()
                        && extended.getRequestedServerNames().getFirst() instanceof SNIHostName host
                ? nameFor(host.getAsciiName())
                : "";
    }

    /** The host's own name, else its wildcard, else the empty one. */
    String nameFor(String host) {
        String name = host.toLowerCase(Locale.ROOT);
        return Stream.of(name, name.replaceFirst("^[^.]+", "*"))
                .filter(managers::containsKey)
                .findFirst()
                .orElse("");
    }

    M get(String name) {
        return Objects.requireNonNull(managers.get(name));
    }

    /** An alias is a server name, a space, and the alias within that name's bundle. It serves a server's engines alone. */
    static final class Keys extends X509ExtendedKeyManager {
        private final ByServerName<X509ExtendedKeyManager> all;

        Keys(ByServerName<X509ExtendedKeyManager> all) {
            this.all = all;
        }

        @Override
        public @Nullable String chooseEngineServerAlias(
                String keyType, Principal @Nullable [] issuers, SSLEngine engine) {
            String name = all.nameFor(engine.getHandshakeSession());
            String alias = all.get(name).chooseEngineServerAlias(keyType, issuers, engine);
            return alias == null ? null : name + " " + alias;
        }

        @Override
        public X509Certificate[] getCertificateChain(String alias) {
            String[] parts = alias.split(" ", 2);
            return all.get(parts[0]).getCertificateChain(parts[1]);
        }

        @Override
        public PrivateKey getPrivateKey(String alias) {
            String[] parts = alias.split(" ", 2);
            return all.get(parts[0]).getPrivateKey(parts[1]);
        }

        @Override
        public @Nullable String chooseServerAlias(String keyType, Principal @Nullable [] issuers, Socket socket) {
            return null;
        }

        @Override
        public @Nullable String chooseClientAlias(String[] keyTypes, Principal @Nullable [] issuers, Socket socket) {
            return null;
        }

        @Override
        public String @Nullable [] getServerAliases(String keyType, Principal @Nullable [] issuers) {
            return null;
        }

        @Override
        public String @Nullable [] getClientAliases(String keyType, Principal @Nullable [] issuers) {
            return null;
        }
    }

    /** A client's certificate must be trusted by the bundle of the name that it asked for. It serves a server's engines alone. */
    static final class Trust extends X509ExtendedTrustManager {
        private final ByServerName<X509ExtendedTrustManager> all;

        Trust(ByServerName<X509ExtendedTrustManager> all) {
            this.all = all;
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
                throws CertificateException {
            all.get(all.nameFor(engine.getHandshakeSession())).checkClientTrusted(chain, authType, engine);
        }

        /** Names none, since the JDK does not say which server name it asks for. */
        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) {
            throw new UnsupportedOperationException();
        }
    }
}
