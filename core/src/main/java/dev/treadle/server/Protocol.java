package dev.treadle.server;

import dev.treadle.http.Tunnel;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A protocol other than HTTP, served on the same port. Each of its connections gets a virtual thread and a
 * {@link Tunnel}, and counts against the server's {@code maxStreams}. No filter sees it.
 */
public final class Protocol {
    private static final Set<String> HTTP_NAMES = Set.of("h2", "http/1.1", "http/1.0");

    final byte @Nullable [] prefix;
    final @Nullable String alpn;
    final Tunnel.Handler handler;

    private Protocol(byte @Nullable [] prefix, @Nullable String alpn, Tunnel.Handler handler) {
        this.prefix = prefix;
        this.alpn = alpn;
        this.handler = Objects.requireNonNull(handler);
    }

    /**
     * Takes the connections whose client begins with these bytes, which its handler then reads like the rest. On a TLS
     * listener they are the first bytes inside TLS, from a client that offers nothing by ALPN. Of two that match, the
     * one added first wins.
     */
    public static Protocol startingWith(byte[] prefix, Tunnel.Handler handler) {
        if (prefix.length == 0) {
            throw new IllegalArgumentException("a protocol's prefix is empty, and would take every connection");
        }
        return new Protocol(prefix.clone(), null, handler);
    }

    /** Takes the TLS connections whose client offers this name by ALPN. The server may speak first. */
    public static Protocol negotiatedAs(String name, Tunnel.Handler handler) {
        if (name.isEmpty() || HTTP_NAMES.contains(name)) {
            throw new IllegalArgumentException("the ALPN name '" + name + "' is empty or is HTTP's");
        }
        return new Protocol(null, name, handler);
    }
}
