package dev.treadle.internal.http1;

import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.Request;
import dev.treadle.http.Version;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.exchange.ServerExchange;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.net.Connection;
import java.net.SocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One request and its reply on an HTTP/1.1 connection. */
final class Http1Exchange extends ServerExchange {
    /** An empty line or two after a request are not another request. */
    private static final int STRAY_BYTES = 4;

    private final Connection connection;
    private final RequestHead head;
    private final Http1Reply reply;
    private final @Nullable RequestBody body;

    Http1Exchange(Service service, Connection connection, RequestHead head, Http1Reply reply) {
        super(service, reply, head.method());
        this.connection = connection;
        this.head = head;
        this.reply = reply;
        this.body = head.bodyLength() == 0 ? null : new RequestBody(connection, head, service, reply, this);
        reply.follow(body, cancellation());
    }

    /** Serves the request, and returns whether the input is now at the start of another that may be served. */
    boolean serve() {
        Body content = body == null ? Body.empty() : Body.incoming(body);
        run(Request.received(head.method(), head.target(), head.path(), head.headers(), content, this));
        return reply.isEnded() && reply.keepsAlive() && (body == null || body.discardRest());
    }

    /** Whether a close could meet more input, and there is patience left to skip it. */
    boolean needsLinger() {
        if (body != null && !body.isRead()) {
            return !body.outlastedDiscard();
        }
        return head.keepAlive() || connection.inbox().cursor().remaining() > 0;
    }

    /**
     * A client that asked for the close may half-close and go on reading, and so may one whose later, pipelined request
     * will ask for it. From any other, the end is a goodbye.
     */
    void inputEnded() {
        boolean pipelined = body == null && connection.inbox().unread() > STRAY_BYTES;
        if (connection.isClosed() || (head.keepAlive() && !head.http10() && !pipelined)) {
            clientLeft();
        }
    }

    @Override
    protected @Nullable BodyException bodyFailure() {
        return body == null ? null : body.failure();
    }

    @Override
    protected void closeBody() {
        if (body != null) {
            body.reclaim();
        }
    }

    @Override
    public Version version() {
        return head.http10() ? Version.HTTP_1_0 : Version.HTTP_1_1;
    }

    @Override
    public Optional<SocketAddress> remoteAddress() {
        return Optional.of(connection.remoteAddress());
    }

    @Override
    public Optional<SocketAddress> localAddress() {
        return Optional.of(connection.localAddress());
    }
}
