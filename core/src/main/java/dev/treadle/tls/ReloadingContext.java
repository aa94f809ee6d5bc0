package dev.treadle.tls;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * The context for the keys and trust as they now are. A change makes a new context, because a context owns its session
 * cache and ticket keys: no session from before the change can be resumed, and so none can bypass it.
 */
final class ReloadingContext implements Supplier<SSLContext> {
    private static final Log LOG = new Log("dev.treadle.tls");

    private final List<Source<Identity>> keys;
    private final List<Source<X509Certificate>> trust;
    private final long intervalNanos;

    /** The thread that swaps this for {@link Clock#NEVER} owns the sources until it sets a time again. */
    private final AtomicLong nextLook;

    private volatile SSLContext context;

    ReloadingContext(List<Source.Origin<Identity>> keys, List<Source.Origin<X509Certificate>> trust, long intervalNanos)
            throws IOException {
        this.keys = open(keys);
        this.trust = open(trust);
        this.intervalNanos = intervalNanos;
        context = create(this.keys, this.trust);
        nextLook = new AtomicLong(intervalNanos == 0 ? Clock.NEVER : Clock.plus(Clock.exact(), intervalNanos));
    }

    @Override
    public SSLContext get() {
        long due = nextLook.get();
        if (Clock.exact() >= due && nextLook.compareAndSet(due, Clock.NEVER)) {
            try {
                boolean keysChanged = refresh(keys);
                boolean trustChanged = refresh(trust);
                if (keysChanged || trustChanged) {
                    context = create(keys, trust);
                }
            } catch (IOException e) {
                LOG.fault("the reloaded keys and trust could not be put to use", e);
            } finally {
                nextLook.set(Clock.plus(Clock.exact(), intervalNanos));
            }
        }
        return context;
    }

    private static <T> List<Source<T>> open(List<Source.Origin<T>> origins) throws IOException {
        List<Source<T>> sources = new ArrayList<>();
        for (Source.Origin<T> origin : origins) {
            sources.add(new Source<>(origin));
        }
        return sources;
    }

    private static <T> boolean refresh(List<Source<T>> sources) {
        boolean changed = false;
        for (Source<T> source : sources) {
            changed |= source.refresh();
        }
        return changed;
    }

    private static <T> List<T> values(List<Source<T>> sources) {
        return sources.stream().flatMap(source -> source.values().stream()).toList();
    }

    private static SSLContext create(List<Source<Identity>> keys, List<Source<X509Certificate>> trust)
            throws IOException {
        try {
            KeyStore anchors = null; // Stands for the JDK's own.
            if (!trust.isEmpty()) {
                anchors = KeyStore.getInstance("PKCS12");
                anchors.load(null, null);
                for (X509Certificate certificate : values(trust)) {
                    anchors.setCertificateEntry(Integer.toString(anchors.size()), certificate);
                }
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(anchors);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[] {new KeyChooser(values(keys))}, factory.getTrustManagers(), null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IOException("TLS cannot be set up: " + e.getMessage(), e);
        }
    }
}
