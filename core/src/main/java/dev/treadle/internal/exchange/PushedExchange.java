package dev.treadle.internal.exchange;

import dev.treadle.http.Body;
import dev.treadle.http.ErrorReplies;
import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import dev.treadle.http.Tunnel;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** The side of a {@link ServerExchange} that the responder of a deferred reply drives. No other reply has one. */
final class PushedExchange implements Exchange {
    private final ServerExchange owner;
    private final Reply reply;
    private final Holding holding;

    private volatile boolean started;

    /** Whether the reply was opened by {@link #start}, so that the responder's return ends it. */
    private volatile boolean streamed;

    PushedExchange(ServerExchange owner, Reply reply) {
        this.owner = owner;
        this.reply = reply;
        this.holding = owner.newHolding();
    }

    /** Runs the responder and ends what it began. Returns the failure that its reply reports, if any. */
    @Nullable
    Throwable drive(Response deferred) throws Exception {
        Throwable failure;
        try {
            failure = deferred.respondTo(this);
        } finally {
            holding.end();
        }
        OpenTunnel tunnel = owner.tunnel();
        if (tunnel != null) {
            tunnel.finish();
        } else if (streamed) {
            reply.end(Headers.EMPTY);
        } else if (!reply.isEnded()) {
            throw new IllegalStateException("a deferred reply returned without sending one");
        }
        return failure;
    }

    @Override
    public Request request() {
        return owner.request();
    }

    @Override
    public void inform(Status status, Headers headers) throws IOException {
        if (!status.isInformational() || status == Status.SWITCHING_PROTOCOLS) {
            throw new IllegalArgumentException(status + " is not an interim reply");
        }
        owner.checkDeadline(status, Body.empty());
        if (started || !reply.inform(status, headers.block())) {
            throw new IllegalStateException("a reply was started already");
        }
    }

    @Override
    public void send(Response response) throws IOException {
        owner.checkDeadline(response.status(), response.body());
        started = true;
        owner.deliver(response);
    }

    @Override
    public OutputStream start(Status status, Headers headers) throws IOException {
        owner.checkReply(status, Body.empty());
        OutputStream out = owner.startReply(status, headers);
        started = true;
        streamed = true;
        owner.beginPushing();
        return out;
    }

    @Override
    public void end(Headers trailers) throws IOException {
        reply.end(trailers);
    }

    @Override
    public Tunnel upgrade(String protocol, Headers headers) throws IOException {
        if (started) {
            throw new IllegalStateException("a reply was started already");
        }
        if (!request().offersUpgrade(protocol)) {
            throw new UpgradeRequired(protocol);
        }
        owner.checkDeadline(Status.SWITCHING_PROTOCOLS, Body.empty());
        try {
            Tunnel tunnel = owner.openTunnel(protocol, headers);
            started = true;
            return tunnel;
        } catch (IOException e) {
            started = true; // The client has gone, which is no failure for the exception mappers to answer.
            throw e;
        }
    }

    @Override
    public boolean hold(long bytes) {
        return holding.set(bytes);
    }

    @Override
    public Response errorReply(Throwable failure) {
        return ErrorReplies.replyTo(request(), failure);
    }

    @Override
    public void abort() {
        owner.abort();
    }

    @Override
    public boolean isStarted() {
        return started;
    }
}
