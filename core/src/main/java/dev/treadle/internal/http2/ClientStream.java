package dev.treadle.internal.http2;

import dev.treadle.http.Status;
import dev.treadle.internal.base.Ascii;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.call.Attempt;
import dev.treadle.internal.call.ReplyHead;
import dev.treadle.internal.call.Terms;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.ResponseParser;
import dev.treadle.internal.codec.http2.FieldSection;
import java.io.IOException;
import java.net.SocketException;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A stream that a client has opened. The connection's reader fills it, and its caller waits on it. */
final class ClientStream extends Stream {
    final StreamInput content;

    /** Whether the connection had answered another call before this one began. */
    final boolean reused;

    /** After how long a silence the connection counts as dead, if this call is given up. */
    long patience;

    volatile @Nullable ReplyHead head;

    /** Why it ended early. It is set before {@link #aborted}. */
    volatile @Nullable IOException problem;

    private final ClientSession session;
    private final boolean headRequest;
    private int interimReplies;
    private volatile @Nullable Thread waiter;
    private volatile long waitDeadline;

    ClientStream(ClientSession session, int id, boolean headRequest, boolean reused) {
        super(id);
        this.session = session;
        this.headRequest = headRequest;
        this.reused = reused;
        this.patience = session.connectTimeout();
        this.content = new StreamInput(
                this, session.sender, session.connection.settings().transit(), session.streamWindow, -1);
        this.input = content;
    }

    /** Takes a head (RFC 9113 §8.3.2), and returns whether it was the final one. */
    boolean receive(FieldSection fields, boolean endStream) throws BadMessageException {
        int code = status(fields);
        if (code < 200) {
            if (endStream || code == 101 || ++interimReplies > Attempt.MAX_INTERIM_REPLIES) {
                throw new BadMessageException("an interim reply of " + code + " is out of place");
            }
            return false;
        }
        HeaderBlock headers = fields.headers();
        long length = new ResponseParser.Head(code, false, headers).bodyLength(headRequest ? "HEAD" : "GET");
        content.expected = Math.max(length, -1);
        head = new ReplyHead(Status.of(code), headers, Math.max(length, endStream ? 0 : -1));
        return true;
    }

    private static int status(FieldSection fields) throws BadMessageException {
        if (fields.excess() != null) {
            throw new BadMessageException(431, "reply head " + fields.excess());
        }
        String malformation = fields.malformation();
        String status = fields.status();
        if (malformation != null || status == null || fields.pseudoCount() != 1) {
            throw new BadMessageException(
                    malformation != null ? malformation : "its pseudo-headers are not :status alone");
        }
        boolean digits = status.length() == 3 && Ascii.isDigit(status.charAt(1)) && Ascii.isDigit(status.charAt(2));
        if (!digits || status.charAt(0) < '1' || status.charAt(0) > '5') {
            throw new BadMessageException(":status " + Log.quote(status) + " is not a status");
        }
        return Integer.parseInt(status);
    }

    /** The deadline is found by the sweep. */
    void awaitHead(Terms terms, long deadline) {
        waitDeadline = deadline;
        waiter = Thread.currentThread();
        if (head == null && problem == null) {
            terms.signal().park(terms.waitingFor(), Clock.NEVER);
        }
        waiter = null;
    }

    void sweep(long now) {
        if (waiter != null && now >= waitDeadline) {
            wake();
        }
    }

    void wake() {
        LockSupport.unpark(waiter);
    }

    @Override
    void aborted() {
        if (problem == null) {
            problem =
                    Objects.requireNonNullElseGet(session.failure(), () -> new SocketException("the call was closed"));
        }
        wake();
    }
}
