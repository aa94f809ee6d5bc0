package dev.treadle.spring;

import dev.treadle.client.ClientException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpTimeoutException;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.http.client.FilteredHostException;
import org.springframework.boot.http.client.InetAddressFilter;
import org.springframework.util.ReflectionUtils;

/**
 * Gives a call's failures the classes that they have with the JDK's client, by which retry policies and handlers tell them apart.
 *
 * @param filter Boot's {@code InetAddressFilter}, if the client has one. Boot's client module may be absent.
 */
record ClientFailures(@Nullable Object filter) {
    /** Returns what to throw, or throws it if it is unchecked. */
    IOException familiar(ClientException failure) {
        String message = failure.getMessage();
        IOException familiar = switch (failure.kind()) {
            case TIMEOUT -> new HttpTimeoutException(message);
            case CONNECT ->
                failure.getCause() instanceof SocketTimeoutException
                        ? new HttpConnectTimeoutException(message)
                        : new ConnectException(message);
            case TLS -> new SSLHandshakeException(message);
            default -> null;
        };
        if (familiar != null) {
            familiar.initCause(failure);
            return familiar;
        }
        if (failure.kind() == ClientException.Kind.FORBIDDEN && filter != null) {
            Filtered.raise(failure, filter);
        }
        return failure.kind() == ClientException.Kind.REQUEST_BODY ? ofWriter(failure) : failure;
    }

    /** What a body's writer threw on another thread, without the wrappers that brought it here. */
    static IOException ofWriter(IOException failure) {
        return switch (failure.getCause()) {
            case RuntimeException cause -> throw cause;
            case IOException cause -> ofWriter(cause);
            case null, default -> failure;
        };
    }

    private static final class Filtered {
        /** Boot promises this exception for any client, but keeps its constructor to itself. */
        static void raise(ClientException failure, Object filter) {
            FilteredHostException filtered;
            try {
                filtered = ReflectionUtils.accessibleConstructor(
                                FilteredHostException.class, String.class, InetAddressFilter.class)
                        .newInstance(failure.origin().replaceAll("^https?://|:\\d+$", ""), filter);
            } catch (ReflectiveOperationException _) {
                return; // The call fails all the same.
            }
            filtered.initCause(failure);
            throw filtered;
        }
    }
}
