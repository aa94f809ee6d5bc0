package dev.treadle.client;

import dev.treadle.http.ErrorReplies;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.internal.call.NotProcessedException;
import dev.treadle.internal.call.RequestBodyException;
import dev.treadle.internal.call.StreamResetException;
import dev.treadle.internal.codec.http1.BadMessageException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * A call has no whole reply. The message names the host and the cause, and leaves out the path and query, which often
 * hold secrets. A handler that lets it propagate answers 504 for a timeout, and otherwise 502.
 */
public final class ClientException extends IOException implements ErrorReplies.Upstream {
    private static final long serialVersionUID = 1L;

    /** What went wrong. */
    public enum Kind {
        /** The name was not found, no address answered in time, or a proxy refused. */
        CONNECT,
        /** The client's {@code allowedAddresses} let none of the host's through. */
        FORBIDDEN,
        /** The handshake failed: most often, a certificate is not trusted or is for another host. */
        TLS,
        /** The call's {@code timeout}, {@code readTimeout} or {@code writeTimeout} has passed. */
        TIMEOUT,
        /** The connection or the stream ended before the reply did. */
        DISCONNECTED,
        /** The reply breaks the rules of its protocol. */
        MALFORMED,
        /** The reply is past a limit. */
        TOO_LARGE,
        /** The reply is sound, but not of use: one redirect too many, or no WebSocket where one was asked for. */
        UNEXPECTED,
        /** The request's own body failed. */
        REQUEST_BODY,
        /** The client, or the reply, was closed. */
        CLOSED
    }

    private final Kind kind;
    private final String origin;
    private boolean unprocessed;
    private transient @Nullable Response response;

    ClientException(Kind kind, Object origin, String problem, @Nullable Throwable cause) {
        super(origin + ": " + problem, cause);
        this.kind = kind;
        this.origin = origin.toString();
    }

    /** Names the failure of an attempt. */
    static ClientException of(Origin origin, IOException failure) {
        String problem = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        return switch (failure) {
            case ClientException known -> known;
            case NotProcessedException e when e.getCause() instanceof IOException cause -> of(origin, cause);
            case RequestBodyException e -> new ClientException(Kind.REQUEST_BODY, origin, problem, e.getCause());
            case SocketTimeoutException e -> new ClientException(Kind.TIMEOUT, origin, problem, e);
            case BadMessageException e
            when e.status() == 431 -> new ClientException(Kind.TOO_LARGE, origin, problem, null);
            case BadMessageException _ ->
                new ClientException(Kind.MALFORMED, origin, "the reply is malformed: " + problem, null);
            default -> {
                boolean tls = failure instanceof SSLException || failure.getCause() instanceof SSLException;
                yield new ClientException(tls ? Kind.TLS : Kind.DISCONNECTED, origin, problem, failure);
            }
        };
    }

    ClientException unprocessed(boolean certain) {
        unprocessed = certain;
        return this;
    }

    ClientException about(Response reply) {
        response = reply;
        return this;
    }

    /** Whether another try could end differently. */
    boolean isTransient() {
        return kind == Kind.CONNECT || kind == Kind.TIMEOUT || kind == Kind.DISCONNECTED;
    }

    public Kind kind() {
        return kind;
    }

    /** The scheme, host and port that was being called. After a redirect, that is the one it led to. */
    public String origin() {
        return origin;
    }

    /** Whether it is certain that no server has acted on the request, so that any method can be sent again. */
    public boolean isUnprocessed() {
        return unprocessed;
    }

    /** The status and headers of an {@link Kind#UNEXPECTED} reply. */
    public Optional<Response> response() {
        return Optional.ofNullable(response);
    }

    /** The error code (RFC 9113 §7), if the server reset the call's HTTP/2 stream. */
    public OptionalInt resetCode() {
        return getCause() instanceof StreamResetException reset
                ? OptionalInt.of(reset.code().number())
                : OptionalInt.empty();
    }

    /** 504 for a timeout, 500 where the fault is the caller's own, and otherwise 502. */
    @Override
    public Status gatewayStatus() {
        return switch (kind) {
            case TIMEOUT -> Status.GATEWAY_TIMEOUT;
            case REQUEST_BODY, CLOSED -> Status.INTERNAL_SERVER_ERROR;
            default -> Status.BAD_GATEWAY;
        };
    }
}
