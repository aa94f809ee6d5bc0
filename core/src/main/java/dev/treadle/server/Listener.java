package dev.treadle.server;

import dev.treadle.http.Handler;
import dev.treadle.tls.Tls;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An address for a server to listen on, with a handler of its own if it needs one. Immutable. */
public final class Listener {
    private final @Nullable SocketAddress address;
    private final @Nullable Handler handler;
    private final boolean platform;
    private final Opening.Steps steps;

    private Listener(@Nullable SocketAddress address) {
        this(address, null, false, new Opening.Steps(false, null, List.of()));
    }

    private Listener(
            @Nullable SocketAddress address, @Nullable Handler handler, boolean platform, Opening.Steps steps) {
        this.steps = steps;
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
        return new Listener(InetSocketAddress.createUnresolved(host.strip(), port));
    }

    /** A Unix domain socket. One that a dead process left at the path is replaced, and a stop removes it. */
    public static Listener unix(Path path) {
        return new Listener(UnixDomainSocketAddress.of(path));
    }

    /** No socket and no address: only {@link Server#connect} reaches it. */
    public static Listener inMemory() {
        return new Listener(null);
    }

    /** This listener, served by a handler other than the server's. */
    public Listener withHandler(Handler own) {
        return new Listener(address, Objects.requireNonNull(own), platform, steps);
    }

    /**
     * This listener, with a selector and 32 request threads of its own, all platform threads, and outside the server's
     * bounds. It answers when every carrier is stuck, which suits health probes and diagnosis.
     */
    public Listener onPlatformThreads() {
        return new Listener(address, handler, true, steps);
    }

    /** This listener, speaking only TLS. */
    public Listener withTls(Tls tls) {
        return with(new Opening.Steps(steps.proxied(), Objects.requireNonNull(tls), steps.protocols()));
    }

    /**
     * This listener, where each connection must begin with a PROXY header, of version 1 or 2, whose addresses requests
     * then show. Whoever can connect can claim any address, so only the proxy should be able to.
     */
    public Listener withProxyProtocol() {
        return with(new Opening.Steps(true, steps.tls(), steps.protocols()));
    }

    /** This listener, serving one more protocol beside HTTP. */
    public Listener withProtocol(Protocol protocol) {
        List<Protocol> protocols = new ArrayList<>(steps.protocols());
        protocols.add(protocol);
        return with(new Opening.Steps(steps.proxied(), steps.tls(), List.copyOf(protocols)));
    }

    private Listener with(Opening.Steps newSteps) {
        return new Listener(address, handler, platform, newSteps);
    }

    Opening.Steps steps() {
        return steps;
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
