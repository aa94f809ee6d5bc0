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
