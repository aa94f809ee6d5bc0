package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.Lifecycle;
import dev.treadle.http.Request;
import dev.treadle.internal.net.Connection;
import dev.treadle.web.TrustedProxies;
import java.net.SocketAddress;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** A request that has reached a server, to be served or refused: where it came from, its id, and who observes it. */
abstract class Arrival extends Lifecycle {
    final Service service;
    final Connection connection;
    final Reply reply;

    private TrustedProxies.@Nullable Origin forwarded;

    /** Made under the monitor, and only if someone asks. */
    private @Nullable String id;

    Arrival(Service service, Connection connection, Reply reply) {
        super(null, new Cancellation());
        this.service = service;
        this.connection = connection;
        this.reply = reply;
    }

    /** Takes the request to its completion, whatever goes wrong. */
    abstract void answer();

    /** Answers the request as this thread's task, between the observers' beginning and their end. */
    final void arrive(Request received) {
        receive(received);
        TrustedProxies proxies = service.settings().trustedProxies();
        forwarded = proxies == null ? null : proxies.resolve(connection.remoteAddress(), received.headers());
        runAsRoot(service.settings().observers().isEmpty() ? this::answer : this::answerObserved);
    }

    private void answerObserved() {
        Observations observations = new Observations(service.settings().observers(), request());
        try {
            answer();
        } finally {
            observations.end(request(), completion(), reply);
        }
    }

    @Override
    public final synchronized Optional<String> id() {
        if (id == null) {
            String given = forwarded == null ? null : forwarded.requestId();
            id = given == null
                    ? HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong())
                    : given;
        }
        return Optional.of(id);
    }

    @Override
    public final Optional<SocketAddress> remoteAddress() {
        return Optional.of(forwarded == null ? connection.remoteAddress() : forwarded.client());
    }

    @Override
    public final String scheme() {
        return forwarded == null || forwarded.scheme() == null ? super.scheme() : forwarded.scheme();
    }

    @Override
    public final Optional<String> forwardedAuthority() {
        return Optional.ofNullable(forwarded == null ? null : forwarded.authority());
    }

    @Override
    public final Optional<SocketAddress> localAddress() {
        return Optional.of(connection.localAddress());
    }

    @Override
    public final Optional<SSLSession> tlsSession() {
        return connection.tlsSession();
    }
}
