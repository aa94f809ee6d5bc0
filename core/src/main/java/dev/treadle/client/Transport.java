package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.Registration;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.UriPath;
import dev.treadle.internal.net.ByteBudget;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What the views of one client share: its hosts, and the way to them. */
final class Transport {
    /** Hosts that are no longer used are dropped whenever their number has doubled, from this many on. */
    private static final int FIRST_PURGE = 64;

    final Conventions conventions;
    final Buffering buffering;

    private final @Nullable URI baseUri;
    private final @Nullable Host baseHost;
    private final String basePath;
    private final Dialer dialer;
    private final HostLimits limits;
    private final Map<Origin, Host> hosts = new ConcurrentHashMap<>();
    private final Cancellation closing = new Cancellation();
    private volatile int purgeAt = FIRST_PURGE;

    /** The bounds on bodies that are read into memory: each one, and all that are still arriving. */
    record Buffering(int maxBodyBytes, ByteBudget budget) {}

    /** Where a request goes. The target is a path and query. */
    record Place(Host host, String target) {
        String path() {
            return UriPath.of(target);
        }
    }

    Transport(@Nullable URI baseUri, Dialer dialer, HostLimits limits, Conventions conventions, Buffering buffering) {
        this.baseUri = baseUri;
        this.dialer = dialer;
        this.limits = limits;
        this.conventions = conventions;
        this.buffering = buffering;
        this.basePath = baseUri == null ? "" : baseUri.getRawPath();
        this.baseHost = baseUri == null ? null : host(Origin.of(baseUri.toString()));
    }

    Place locate(String target) {
        int end = UriPath.authorityEnd(target);
        if (end > 0) {
            String rest = target.substring(end);
            return new Place(host(Origin.of(target)), withoutDots(rest.startsWith("/") ? rest : "/" + rest));
        }
        if (baseHost == null) {
            throw new IllegalArgumentException(
                    "target " + Log.quote(UriPath.of(target)) + " has no host, and the client has no baseUri");
        }
        return new Place(
                baseHost,
                basePath.isEmpty() || target.equals("*") ? withoutDots(target) : basePath + withoutDots(target));
    }

    /** So that the server cannot take it for another path than the one that a filter has checked. */
    private static String withoutDots(String target) {
        if (!target.contains("/.")) {
            return target;
        }
        String path = UriPath.of(target);
        return UriPath.withoutDots(path) + target.substring(path.length());
    }

    private Host host(Origin origin) {
        Host known = hosts.get(origin);
        if (known != null) {
            return known;
        }
        if (hosts.size() >= purgeAt) {
            hosts.values().removeIf(host -> !host.equals(baseHost) && host.isUnused());
            purgeAt = Math.max(FIRST_PURGE, 2 * hosts.size());
        }
        return hosts.computeIfAbsent(origin, _ -> new Host(origin, limits, dialer));
    }

    Optional<URI> baseUri() {
        return Optional.ofNullable(baseUri);
    }

    List<Client.Pool> pools() {
        return hosts.values().stream().map(Host::counts).toList();
    }

    List<Limit> limits() {
        List<Limit> all = new ArrayList<>();
        hosts.values().forEach(host -> Collections.addAll(all, host.calls, host.streams));
        return List.copyOf(all);
    }

    boolean isClosed() {
        return dialer.isClosed();
    }

    Registration onClose(Runnable hook) {
        return closing.onCancel(hook);
    }

    void close() {
        dialer.close();
        closing.cancel(Cancellation.Reason.SHUTDOWN);
    }
}
