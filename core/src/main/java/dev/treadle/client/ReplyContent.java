package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Limit;
import dev.treadle.http.Headers;
import dev.treadle.http.Status;
import dev.treadle.http.Tunnel;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.call.Attempt;
import dev.treadle.internal.call.ReplyHead;
import dev.treadle.internal.http1.Http1Attempt;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The content of one reply as it arrives. It holds its host's permit until it ends, fails or is closed. */
final class ReplyContent extends ReplyStream {
    final ReplyHead head;

    private final Origin origin;
    private final Attempt attempt;
    private volatile Limit.Permit permit;

    /** Held across a read, which a close must not wait for. It guards the two fields below. */
    private final ReentrantLock reading = new ReentrantLock();

    private long received;
    private @Nullable IOException failure;

    private volatile boolean closed;

    ReplyContent(Call call, Origin origin, Attempt attempt, ReplyHead head, Limit.Permit permit) {
        super(call);
        this.origin = origin;
        this.attempt = attempt;
        this.head = head;
        this.permit = permit;
        if (head.status().isServerError() || head.status() == Status.TOO_MANY_REQUESTS) {
            permit.fail();
        }
    }

    /** Counts against another limit from now on. Nobody else has the content yet. */
    void moveTo(Limit.Permit other) {
        permit.close();
        permit = other;
    }

    @Override
    public long length() {
        return head.length();
    }

    @Override
    public @Nullable HeaderBlock trailers() {
        return attempt.trailers();
    }

    /** For content that has been read to its end. */
    Headers endTrailers() {
        HeaderBlock trailers = Objects.requireNonNull(attempt.trailers());
        return trailers.size() == 0 ? Headers.EMPTY : Headers.wrap(trailers);
    }

    @Override
    public int available() {
        return attempt.available();
    }

    /** Reads the end of content that has no more bytes. */
    void awaitEnd() throws IOException {

        if (read() >= 0) {
            throw call.failure(ClientException.Kind.MALFORMED, "the reply has more content than it declared");
        }
    }

    @Override
    protected int readSome(byte[] into, int offset, int count) throws IOException {
        reading.lock();
        try {
            if (failure != null) {
                throw failure;
            }
            int taken = take(into, offset, count);
            // Few readers ask for more than the length, and the connection is not free until one has.
            if (taken > 0 && received == head.length()) {
                awaitEnd();
            }
            return taken;
        } finally {
            reading.unlock();
        }
    }

    private int take(byte[] into, int offset, int count) throws IOException {
        try {
            int taken = attempt.read(into, offset, count);
            if (taken < 0) {
                permit.close();
            } else {
                received += taken;
            }
            return taken;
        } catch (IOException e) {
            abandon();
            IOException explained = closed ? call.explain(call.closed()) : call.explainWire(origin, e);
            failure = explained;
            throw explained;
        } catch (CancellationException e) {
            abandon();
            throw call.explain(e);
        } catch (Throwable e) {
            abandon();
            throw e;
        }
    }

    private void abandon() {
        permit.fail();
        permit.close();
    }

    /** What follows a 101. It ends when this is closed. */
    Tunnel tunnel() {
        return ((Http1Attempt) attempt).tunnel(new Cancellation());
    }

    @Override
    void release() {
        closed = true;
        if (head.status() != Status.SWITCHING_PROTOCOLS && reading.tryLock()) {
            try {
                attempt.discard();
            } finally {
                reading.unlock();
            }
        } else {
            attempt.abort();
        }
        permit.close();
    }
}
