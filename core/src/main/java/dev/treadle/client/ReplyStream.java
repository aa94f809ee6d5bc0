package dev.treadle.client;

import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.internal.base.IncomingBody;
import dev.treadle.internal.net.ByteBudget;
import dev.treadle.internal.net.Inbox;
import java.io.IOException;
import java.time.Duration;

/** The body of a reply as a stream, and the bounds on reading it into memory. */
abstract class ReplyStream extends IncomingBody {
    private static final int TRUSTED_BYTES = 2 << 20;

    final Call call;

    /** What it holds of the budget, until it is closed. Guarded by this. */
    private int charged;

    private boolean closed;

    ReplyStream(Call call) {
        this.call = call;
    }

    /** Frees the connection, or whatever else is behind it. It can be called twice, and from any thread. */
    abstract void release();

    @Override
    public final int maxBytes() {
        return (int) Math.min(
                call.transport.buffering.maxBodyBytes(),
                call.transport.buffering.budget().capacity());
    }

    @Override
    public final IOException tooLarge(long size) {
        String setting = maxBytes() == call.transport.buffering.maxBodyBytes()
                ? "maxBodyBytes"
                : "three quarters of maxBufferedBytes";
        return call.failure(
                ClientException.Kind.TOO_LARGE,
                "the reply's body exceeds " + maxBytes() + " bytes (" + setting + "): at least " + size);
    }

    @Override
    public final void makeRoom(int size) {
        if (size > Inbox.FREE_BYTES) {
            charge(size);
        }
    }

    private synchronized void charge(int size) {
        ByteBudget budget = call.transport.buffering.budget();
        if (closed) {
            return;
        }
        if (!budget.tryTake(size - charged)) {
            throw new LimitExceededException(
                    "maxBufferedBytes",
                    "is reached: a reply needs " + size + " bytes, and a client's replies hold " + budget.used()
                            + " of " + budget.capacity(),
                    Duration.ofSeconds(1));
        }
        charged = size;
    }

    /** The caller has chosen the server, and the budget still counts it. */
    @Override
    protected final int trustedBytes() {
        return TRUSTED_BYTES;
    }

    @Override
    public final boolean mayLag() {
        return length() < 0;
    }

    @Override
    public final void close() {
        synchronized (this) {
            closed = true;
            call.transport.buffering.budget().give(charged);
            charged = 0;
        }
        release();
    }
}
