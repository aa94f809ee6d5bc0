package dev.treadle.internal.http2;

import dev.treadle.http.Body;
import dev.treadle.http.Headers;
import dev.treadle.http.HttpException;
import dev.treadle.http.Request;
import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.exchange.OpenTunnel;
import dev.treadle.internal.exchange.RequestBody;
import dev.treadle.internal.exchange.ServerExchange;
import dev.treadle.internal.net.Intake;
import java.io.IOException;
import java.io.OutputStream;

/** One request and its reply on a stream. */
final class Http2Exchange extends ServerExchange {
    private final ServerStream stream;
    private final RequestHead head;
    private final Http2Reply reply;
    private final boolean extendedConnect;

    private Http2Exchange(ServerStream stream, RequestHead head, Http2Reply reply, boolean extendedConnect) {
        super(stream.session.service, stream.session.connection, reply, head.method());
        this.stream = stream;
        this.head = head;
        this.reply = reply;
        this.extendedConnect = extendedConnect;
    }

    static Http2Exchange of(ServerStream stream, RequestHead head, boolean extendedConnect) {
        return new Http2Exchange(stream, head, new Http2Reply(stream, head.method()), extendedConnect);
    }

    void serve() {
        // What follows an extended CONNECT is the tunnel's, and no body.
        Intake content = extendedConnect ? null : stream.input;
        RequestBody body = content == null ? null : receiveBody(head, content);
        Body requestBody = body == null ? Body.empty() : Body.incoming(body);
        run(Request.received(head.method(), head.target(), head.path(), head.headers(), requestBody, this));
        stream.awaitRest(reply);
    }

    /** To an extended CONNECT, any 2xx says that the tunnel is open. */
    @Override
    protected void checkStatus(Status status) {
        if (extendedConnect && status.isSuccess()) {
            throw new HttpException(
                    Status.BAD_REQUEST, "this route does not switch to the protocol that was asked for");
        }
    }

    @Override
    protected OpenTunnel switchProtocols(String protocol, Headers headers) throws IOException {
        StreamInput input = stream.input;
        if (input == null || !extendedConnect) {
            throw new HttpException(Status.BAD_REQUEST, "only an extended CONNECT that stays open can have a tunnel");
        }
        OutputStream out = startReply(Status.OK, headers);
        out.flush();
        return new OpenTunnel(
                stream.session.connection,
                input,
                cancellation(),
                stream.session.service.settings().idleTimeout()) {
            @Override
            protected void write(byte[] bytes, int offset, int count) throws IOException {
                out.write(bytes, offset, count);
            }

            @Override
            protected void flush() throws IOException {
                out.flush();
            }

            @Override
            protected void endOutput() throws IOException {
                end(Headers.EMPTY);
            }

            @Override
            public void abort() {
                reply.cut();
            }
        };
    }

    @Override
    protected void restAfterRefusal() {
        stream.release();
        stream.outlast(super::restAfterRefusal);
    }

    @Override
    protected void leaveHandlerBehind() {
        stream.leave();
    }

    @Override
    public Version version() {
        return Version.HTTP_2;
    }
}
