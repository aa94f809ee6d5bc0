package dev.treadle.spring;

import dev.treadle.http.Filter;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.tls.Tls;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSession;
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
    private static final List<String> PROTOCOLS = List.of("TLSv1.3", "TLSv1.2");

    private final Tls.ClientAuth clientAuth;
    private final SslOptions options;

    /** By server name in lower case. The main one's is empty. Replaced under the monitor. */
    private volatile Map<String, SslBundle> bundles;

    private volatile SSLContext context;

    private BundleTls(Ssl ssl, SslBundle main, Map<String, SslBundle> byName) {
        clientAuth = Ssl.ClientAuth.map(
                ssl.getClientAuth(), Tls.ClientAuth.NONE, Tls.ClientAuth.OPTIONAL, Tls.ClientAuth.REQUIRED);
        options = main.getOptions();
        Map<String, SslBundle> all = new HashMap<>(Map.of("", main));
        byName.forEach((name, bundle) -> all.put(name.toLowerCase(Locale.ROOT), bundle));
        bundles = all;
        context = create(all);
    }

    static BundleTls forServer(Ssl ssl, SslBundle main, Map<String, SslBundle> byName, @Nullable SslBundles registry) {
        BundleTls current = new BundleTls(ssl, main, byName);
        if (registry != null) {
            if (StringUtils.hasText(ssl.getBundle())) {
                registry.addBundleUpdateHandler(ssl.getBundle(), bundle -> current.replace("", bundle));
            }
            ssl.getServerNameBundles()
                    .forEach(named -> registry.addBundleUpdateHandler(
                            named.bundle(), bundle -> current.replace(named.serverName(), bundle)));
        }
        return current;
    }

    Tls tls() {
        return build(Tls.builder().sslContext(() -> context).clientAuth(clientAuth), options);
    }

    /**
     * A client's certificate is checked for the name of its handshake, and the application sees that of the request. So the
     * two must have the same bundle (RFC 9110 §7.4).
     */
    Optional<Filter> hostCheck() {
        if (clientAuth == Tls.ClientAuth.NONE || bundles.size() == 1) {
            return Optional.empty();
        }
        ByServerName<SslBundle> names = new ByServerName<>(bundles);
        return Optional.of((request, next) -> {
            SSLSession session = request.tlsSession().orElse(null);
            String host = request.header("Host").orElse("").replaceFirst("\\.?(:\\d*)?$", "");
            return session == null || names.nameFor(session).equals(names.nameFor(host))
                    ? next.handle(request)
                    : Response.problem(Status.MISDIRECTED_REQUEST);
        });
    }

    static Tls forClient(SslBundle bundle) {
        return build(Tls.builder().sslContext(bundle.createSslContext()), bundle.getOptions());
    }

    private static Tls build(Tls.Builder tls, SslOptions options) {
        if (options.getCiphers() != null) {
            tls.ciphers(options.getCiphers());
        }
        String[] asked = options.getEnabledProtocols();
        if (asked != null) {
            // A list often still names the old versions, which the JDK has disabled.
            String[] usable = Stream.of(asked).filter(PROTOCOLS::contains).toArray(String[]::new);
            tls.protocols(usable.length > 0 ? usable : asked);
        }
        try {
            return tls.build();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A bundle that cannot be used throws, and changes nothing. */
    private synchronized void replace(String serverName, SslBundle bundle) {
        Map<String, SslBundle> changed = new HashMap<>(bundles);
        changed.put(serverName.toLowerCase(Locale.ROOT), bundle);
        context = create(changed);
        bundles = changed;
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
