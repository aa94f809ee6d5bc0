package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns a host into the addresses to try. The JDK's lookup would hold a carrier, so it runs on platform threads. */
final class Lookup {
    private static final int THREADS = 32;

    private final Resolver resolver;
    private final @Nullable Predicate<? super InetSocketAddress> allowed;
    private final Executor pool = Threads.pool("treadle-lookup", THREADS);

    /** Callers share a lookup, so a slow name takes one thread. */
    private final Map<String, CompletableFuture<List<InetAddress>>> running = new ConcurrentHashMap<>();

    Lookup(Resolver resolver, @Nullable Predicate<? super InetSocketAddress> allowed) {
        this.resolver = resolver;
        this.allowed = allowed;
    }

    /** The addresses of a server that are allowed. */
    List<SocketAddress> allowed(Origin origin, long deadline, Cancellation signal) throws IOException {
        List<InetSocketAddress> all = all(origin.host(), origin.port(), deadline, signal);
        List<InetSocketAddress> passed =
                allowed == null ? all : all.stream().filter(allowed).toList();
        if (passed.isEmpty()) {
            throw forbidden(origin, all);
        }
        return List.copyOf(passed);
    }

    /** For a server behind a proxy, which could choose any of its addresses. */
    void checkAllAllowed(Origin origin, long deadline, Cancellation signal) throws IOException {
        if (allowed != null) {
            List<InetSocketAddress> refused = all(origin.host(), origin.port(), deadline, signal).stream()
                    .filter(allowed.negate())
                    .toList();
            if (!refused.isEmpty()) {
                throw forbidden(origin, refused);
            }
        }
    }

    private static ClientException forbidden(Origin origin, List<InetSocketAddress> addresses) {
        return new ClientException(
                ClientException.Kind.FORBIDDEN,
                origin,
                "may not connect to " + addresses + " (allowedAddresses)",
                null);
    }

    /** At least one address. The families take turns, so that one which is not routed delays little: RFC 8305 §4. */
    List<InetSocketAddress> all(String host, int port, long deadline, Cancellation signal) throws IOException {
        List<InetAddress> found = resolve(host, deadline, signal);
        if (found.isEmpty()) {
            throw new UnknownHostException(host + " has no address");
        }
        List<InetSocketAddress> addresses = new ArrayList<>();
        int others = 0;
        for (InetAddress address : found) {
            if (address.getClass() == found.getFirst().getClass()) {
                addresses.add(new InetSocketAddress(address, port));
            }
        }
        for (InetAddress address : found) {
            if (address.getClass() != found.getFirst().getClass()) {
                addresses.add(Math.min(2 * others++ + 1, addresses.size()), new InetSocketAddress(address, port));
            }
        }
        return addresses;
    }

    private List<InetAddress> resolve(String host, long deadline, Cancellation signal) throws IOException {
        try {
            return List.of(InetAddress.ofLiteral(host));
        } catch (IllegalArgumentException _) {
            // It is a name.
        }
        CompletableFuture<List<InetAddress>> mine = new CompletableFuture<>();
        CompletableFuture<List<InetAddress>> shared = running.putIfAbsent(host, mine);
        if (shared == null) {
            pool.execute(() -> run(host, deadline, mine));
        }
        try {
            return Awaited.get(shared == null ? mine : shared, "the address of " + host, deadline, signal);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause
                    ? cause
                    : new IOException("the lookup failed: " + e.getCause(), e.getCause());
        }
    }

    private void run(String host, long deadline, CompletableFuture<List<InetAddress>> result) {
        try {
            if (Clock.exact() >= deadline) {
                throw new SocketTimeoutException("no thread was free to look up " + host);
            }
            List<InetAddress> addresses = List.copyOf(resolver.resolve(host));
            running.remove(host);
            result.complete(addresses);
        } catch (Throwable e) {
            running.remove(host, result);
            result.completeExceptionally(e);
        }
    }
}
