package dev.treadle.server;

import dev.treadle.http.Handler;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An address for a server to listen on, with a handler of its own if it needs one. Immutable. */
public final class Listener {
    private final @Nullable SocketAddress address;
    private final @Nullable Handler handler;
    private final boolean platform;

    private Listener(@Nullable SocketAddress address, @Nullable Handler handler, boolean platform) {
        this.address = address;
        this.handler = handler;
        this.platform = platform;
    }

    /**
     * A TCP port; 0 picks a free one. The host is a name or an address: {@code 0.0.0.0} is every IPv4 interface, and
     * {@code ::} every interface of both families.
     */
    public static Listener tcp(String host, int port) {
        if (host.isBlank()) {
            throw new IllegalArgumentException("host is blank; use 0.0.0.0 to listen on every interface");
        }
        if (port < 0 || port > 65535) {
            throw new IllegalArgumentException("port " + port + " is not between 0 and 65535");
        }
        return new Listener(InetSocketAddress.createUnresolved(host.strip(), port), null, false);
    }

    /** A Unix domain socket. One that a dead process left at the path is replaced, and a stop removes it. */
    public static Listener unix(Path path) {
        return new Listener(UnixDomainSocketAddress.of(path), null, false);
    }

    /** No socket and no address: only {@link Server#connect} reaches it. */
    public static Listener inMemory() {
        return new Listener(null, null, false);
    }

    /** This listener, served by a handler other than the server's. */
    public Listener withHandler(Handler own) {
        return new Listener(address, Objects.requireNonNull(own), platform);
    }

    /**
     * This listener, with a selector and 32 request threads of its own, all platform threads, and outside the server's
     * bounds. It answers when every carrier is stuck, which suits health probes and diagnosis.
     */
    public Listener onPlatformThreads() {
        return new Listener(address, handler, true);
    }

    /** Null for one in memory. */
    @Nullable
    SocketAddress address() {
        return address;
    }

    @Nullable
    Handler handler() {
        return handler;
    }

    boolean isOnPlatformThreads() {
        return platform;
    }

    @Override
    public String toString() {
        return address == null ? "memory" : ListenSocket.describe(address);
    }
}
