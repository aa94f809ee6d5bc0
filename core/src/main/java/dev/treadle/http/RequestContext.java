package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import java.net.SocketAddress;
import java.util.Optional;
import java.util.function.Consumer;
import javax.net.ssl.SSLSession;

/**
 * What a request knows of the exchange that carries it. A server supplies it; a test can supply its own with
 * {@link Request#withContext}. Each method backs the one of the same name on {@link Request}.
 */
public interface RequestContext {
    Cancellation cancellation();

    void onComplete(Consumer<Completion> hook);

    default void markLongLived() {}

    default void reserve(long bytes) {}

    default Optional<String> id() {
        return Optional.empty();
    }

    default String scheme() {
        return tlsSession().isPresent() ? "https" : "http";
    }

    /** The host and port that a trusted proxy was asked for. */
    default Optional<String> forwardedAuthority() {
        return Optional.empty();
    }

    default Version version() {
        return Version.HTTP_1_1;
    }

    default Optional<SocketAddress> remoteAddress() {
        return Optional.empty();
    }

    default Optional<SSLSession> tlsSession() {
        return Optional.empty();
    }

    default Optional<SocketAddress> localAddress() {
        return Optional.empty();
    }
}
