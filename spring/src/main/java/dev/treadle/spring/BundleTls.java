package dev.treadle.spring;

import dev.treadle.tls.Tls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslManagerBundle;
import org.springframework.boot.ssl.SslOptions;
import org.springframework.boot.web.server.Ssl;
import org.springframework.util.StringUtils;

/** TLS from Boot's bundles. When one is reloaded, new handshakes get a new context. */
final class BundleTls {
    /** By server name in lower case. The main one's is empty. */
    private final Map<String, SslBundle> bundles = new HashMap<>();

    private volatile SSLContext context;

    private BundleTls(SslBundle main, Map<String, SslBundle> byName) {
        bundles.put("", main);
        byName.forEach((name, bundle) -> bundles.put(name.toLowerCase(Locale.ROOT), bundle));
        context = create(bundles);
    }

    static Tls forServer(Ssl ssl, SslBundle main, Map<String, SslBundle> byName, @Nullable SslBundles registry) {
        BundleTls current = new BundleTls(main, byName);
        if (registry != null) {
            if (StringUtils.hasText(ssl.getBundle())) {
                registry.addBundleUpdateHandler(ssl.getBundle(), bundle -> current.replace("", bundle));
            }
            ssl.getServerNameBundles()
                    .forEach(named -> registry.addBundleUpdateHandler(
                            named.bundle(), bundle -> current.replace(named.serverName(), bundle)));
        }
        return build(
                Tls.builder()
                        .sslContext(() -> current.context)
                        .clientAuth(Ssl.ClientAuth.map(
                                ssl.getClientAuth(),
                                Tls.ClientAuth.NONE,
                                Tls.ClientAuth.OPTIONAL,
                                Tls.ClientAuth.REQUIRED)),
                main.getOptions());
    }

    static Tls forClient(SslBundle bundle) {
        return build(Tls.builder().sslContext(bundle.createSslContext()), bundle.getOptions());
    }

    private static Tls build(Tls.Builder tls, SslOptions options) {
        if (options.getCiphers() != null) {
            tls.ciphers(options.getCiphers());
        }
        if (options.getEnabledProtocols() != null) {
            tls.protocols(options.getEnabledProtocols());
        }
        try {
            return tls.build();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private synchronized void replace(String serverName, SslBundle bundle) {
        bundles.put(serverName.toLowerCase(Locale.ROOT), bundle);
        context = create(bundles);
    }

    private static SSLContext create(Map<String, SslBundle> bundles) {
        SslBundle main = Objects.requireNonNull(bundles.get(""));
        if (bundles.size() == 1) {
            return main.createSslContext();
        }
        try {
            SSLContext context = SSLContext.getInstance(main.getProtocol());
            context.init(
                    new KeyManager[] {
                        new ByServerName.Keys(ByServerName.of(
                                bundles, SslManagerBundle::getKeyManagers, X509ExtendedKeyManager.class))
                    },
                    new TrustManager[] {
                        new ByServerName.Trust(ByServerName.of(
                                bundles, SslManagerBundle::getTrustManagers, X509ExtendedTrustManager.class))
                    },
                    null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("the SSL bundles cannot be put to use", e);
        }
    }
}
