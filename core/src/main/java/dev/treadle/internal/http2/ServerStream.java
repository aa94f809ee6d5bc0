package dev.treadle.internal.http2;

import dev.treadle.http.Status;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.exchange.RefusedRequest;
import dev.treadle.internal.net.ByteBudget;
import dev.treadle.internal.net.Inbox;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A stream that a client has opened, and the task of the thread that serves or refuses it. */
final class ServerStream extends Stream implements Runnable {
    private static final Log LOG = new Log("dev.treadle.server");

    /** About what a parked thread and its exchange hold, beside the head. */
    private static final int PARKED_BYTES = 4096;

    final ServerSession session;

    // One of the two is set before the stream is shared.
    @Nullable
    Http2Exchange exchange;

    private @Nullable Refusal refusal;

    private int headBytes;

    /** What a large head holds of the budget. */
    private @Nullable AtomicInteger charged;

    /** The reader's batch that opened it. */
    int batch;

    /** Whether the client has reset it. */
    volatile boolean unwanted;

    private record Refusal(String method, Status status, String detail) {}

    private ServerStream(ServerSession session, int id, long declaredLength, boolean endStream) {
        super(id);
        this.session = session;
        this.receivedAll = endStream;
        this.input = endStream
                ? null
                : new StreamInput(this, session.sender, budget(session), Frames.DEFAULT_WINDOW, declaredLength);
    }

    static ServerStream serving(
            ServerSession session, int id, RequestHead head, boolean extendedConnect, boolean endStream) {
        // A few bytes of indexes can stand for a very large head.
        int size = head.headers().array().length + head.target().length();
        boolean large = size > Inbox.FREE_BYTES;
        if (large && !budget(session).tryTake(size)) {
            String detail = session.service.bounds().describeNoRoom("a head of " + size + " bytes");
            return refusing(session, id, head.method(), Status.SERVICE_UNAVAILABLE, detail, endStream);
        }
        ServerStream stream = new ServerStream(session, id, head.bodyLength(), endStream);
        stream.headBytes = size;
        stream.charged = large ? new AtomicInteger(size) : null;
        stream.exchange = Http2Exchange.of(stream, head, extendedConnect);
        return stream;
    }

    static ServerStream refusing(
            ServerSession session, int id, @Nullable String method, Status status, String detail, boolean endStream) {
        ServerStream stream = new ServerStream(session, id, RequestHead.CHUNKED, endStream);
        stream.refusal = new Refusal(Objects.requireNonNullElse(method, ""), status, detail);
        stream.release();
        return stream;
    }

    private static ByteBudget budget(ServerSession session) {
        return session.connection.settings().transit();
    }

    @Override
    public void run() {
        try {
            if (refusal != null) {
                refuse(refusal);
            } else if (!unwanted) {
                Objects.requireNonNull(exchange).serve();
            }
        } catch (IOException _) {
            // The peer has gone, or is not reading.
        } catch (Throwable e) {
            LOG.fault("a stream failed", e);
        } finally {
            leave();
        }
    }

    private void refuse(Refusal reason) throws IOException {
        Http2Reply reply = new Http2Reply(this, reason.method);
        new RefusedRequest(session.service, session.connection, reply, Version.HTTP_2, reason.status, reason.detail)
                .refuse(reason.method);
        awaitRest(reply);
    }

    /** Drops what is still coming of a request that has been answered, for as long as its reply allows. */
    void awaitRest(Http2Reply reply) {
        StreamInput rest = input;
        long patience = rest == null || rest.isOver() ? 0 : reply.patience();
        if (rest != null && patience > 0) {
            release();
            outlast(() -> rest.awaitEnd(Clock.plus(Clock.exact(), patience)));
        }
    }

    /**
     * Keeps the slot for a wait that can be left out. The request has no permit by now, and one connection can have a
     * thousand such, so the budget counts them.
     */
    void outlast(Runnable wait) {
        ByteBudget budget = budget(session);
        int size = PARKED_BYTES + headBytes;
        if (budget.used() < budget.capacity() / 4 && budget.tryTake(size)) {
            try {
                wait.run();
            } finally {
                budget.give(size);
            }
        }
    }

    /** Gives up the slot. It can be called twice. */
    void leave() {
        release();
        session.ended(this);
    }

    /** Frees what the stream holds of the budget. It can be called twice. */
    void release() {
        if (input != null) {
            input.drop();
        }
        if (charged != null) {
            budget(session).give(charged.getAndSet(0));
        }
    }

    @Override
    void aborted() {
        if (session.withdraw(this)) {
            release();
        } else if (exchange != null) {
            exchange.clientLeft();
        }
    }
}
