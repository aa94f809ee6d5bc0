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
    private final SocketAddress address;
    private final @Nullable Handler handler;

    private Listener(SocketAddress address, @Nullable Handler handler) {
        this.address = address;
        this.handler = handler;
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
        return new Listener(InetSocketAddress.createUnresolved(host.strip(), port), null);
    }

    /** A Unix domain socket. One that a dead process left at the path is replaced, and a stop removes it. */
    public static Listener unix(Path path) {
        return new Listener(UnixDomainSocketAddress.of(path), null);
    }

    /** This listener, served by a handler other than the server's. */
    public Listener withHandler(Handler own) {
        return new Listener(address, Objects.requireNonNull(own));
    }

    SocketAddress address() {
        return address;
    }

    @Nullable
    Handler handler() {
        return handler;
    }
}
