package dev.treadle.internal.http1;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.exchange.ConnectionTunnel;
import dev.treadle.internal.exchange.OpenConnections;
import dev.treadle.internal.exchange.OpenTunnel;
import dev.treadle.internal.exchange.Refusals;
import dev.treadle.internal.exchange.ServerExchange;
import dev.treadle.internal.exchange.ServerSettings;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.http1.FramedBody.Skip;
import dev.treadle.internal.net.Connection;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One request and its reply on an HTTP/1.1 connection. */
final class Http1Exchange extends ServerExchange {
    /** An empty line or two after a request are not another request. */
    private static final int STRAY_BYTES = 4;

    private final OpenConnections.Member member;
    private final RequestHead head;
    private final Http1Reply reply;
    private final @Nullable FramedBody content;
    private boolean outlastedDiscard;
    private volatile boolean switched;

    Http1Exchange(
            Service service, Connection connection, OpenConnections.Member member, RequestHead head, Http1Reply reply) {
        super(service, connection, reply, head.method());
        this.member = member;
        this.head = head;
        this.reply = reply;
        this.content = head.bodyLength() == 0
                ? null
                : new FramedBody(
                        connection.inbox(),
                        head.bodyLength(),
                        service.settings().head());
        reply.follow(content);
    }

    /** Serves the request, and returns whether the input is now at the start of another that may be served. */
    boolean serve() {
        Body body = content == null ? Body.empty() : Body.incoming(receiveBody(head, content));
        run(Request.received(head.method(), head.target(), head.path(), head.headers(), body, this));
        return reply.isEnded() && reply.keepsAlive() && !switched && (content == null || discard(content));
    }

    private boolean discard(FramedBody unread) {
        if (!reply.canDiscardBody()) {
            return false;
        }
        ServerSettings settings = service().settings();
        Skip outcome = unread.skipRest(settings.maxDiscardBytes(), settings.discardTimeout());
        outlastedDiscard = outcome == Skip.TOO_LARGE || outcome == Skip.TOO_SLOW;
        if (outlastedDiscard) {
            Refusals.logClose(
                    connection().remoteAddress(),
                    outcome == Skip.TOO_LARGE
                            ? "an unread body exceeds " + settings.maxDiscardBytes() + " bytes (maxDiscardBytes)"
                            : "an unread body outlasts " + Clock.describe(settings.discardTimeout())
                                    + " (discardTimeout)");
        }
        return outcome == Skip.DONE;
    }

    /** Whether a close could meet more input, and there is patience left to skip it. */
    boolean needsLinger() {
        if (content != null && content.trailers() == null) {
            return !outlastedDiscard;
        }
        return switched || head.keepAlive() || connection().inbox().cursor().remaining() > 0;
    }

    /**
     * A client that asked for the close may half-close and go on reading, and so may one whose later, pipelined request
     * will ask for it. From any other, the end is a goodbye.
     */
    void inputEnded() {
        boolean pipelined = content == null && connection().inbox().unread() > STRAY_BYTES;
        if (switched || connection().isClosed() || (head.keepAlive() && !head.http10() && !pipelined)) {
            clientLeft();
        }
    }

    @Override
    protected OpenTunnel switchProtocols(String protocol, Headers headers) throws IOException {
        if (content != null && content.trailers() == null) {
            throw new HttpException(Status.BAD_REQUEST, "a request to switch protocols has a body that was not read");
        }
        switched = true;
        reply.sendSwitch(
                headers.with("Connection", "Upgrade").with("Upgrade", protocol).block());
        if (connection().inbox().hasEnded()) {
            inputEnded();
        }
        return new ConnectionTunnel(
                connection(), cancellation(), service().settings().idleTimeout());
    }

    @Override
    protected void leaveHandlerBehind() {
        service().connections().close(member, connection());
    }

    @Override
    public Version version() {
        return head.http10() ? Version.HTTP_1_0 : Version.HTTP_1_1;
    }
}
