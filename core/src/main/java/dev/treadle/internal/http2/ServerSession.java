package dev.treadle.internal.http2;

import static dev.treadle.internal.codec.http2.Http2Exception.protocol;

import dev.treadle.http.Status;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.FieldSection;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.codec.http2.Http2Exception;
import dev.treadle.internal.codec.http2.RequestFields;
import dev.treadle.internal.exchange.Refusals;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.net.Connection;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of an HTTP/2 connection's streams: each request gets a thread, and a slot until its handler ends.
 *
 * <p>A client sees a stream close before its handler has ended, and may open the next at once. That one waits for the
 * slot. So resetting streams never buys more handlers, and a client that keeps to the limit is never refused.
 */
final class ServerSession extends Session<ServerStream> {
    private static final long GOAWAY_PING = 0x676f61776179L;

    final Service service;
    private final Runnable onQuiet;
    private final int maxStreams;

    // Guarded by the outbox.
    private final SequencedSet<ServerStream> awaitingSlot = new LinkedHashSet<>();
    private int running;
    private int lastAccepted;
    private boolean warned;

    /** Set by the reader, once it has sent the final GOAWAY. */
    private volatile boolean accepting = true;

    /** Set before a stream leaves {@code streams}, so that whoever finds that empty sees when it became so. */
    volatile long lastEndedAt = Long.MIN_VALUE;

    // Owned by the reader.
    private int lastOpened;
    private int lastBeforeSkip;
    private int firstAfterSkip;
    private int batch;

    /** {@code onQuiet} is told each time that the last handler ends. It must not wait. */
    ServerSession(Service service, Connection connection, Runnable onQuiet) {
        super(
                connection,
                service.settings().head(),
                service.settings().writeTimeout(),
                service.settings().maxConcurrentStreams());
        this.service = service;
        this.onQuiet = onQuiet;
        this.maxStreams = service.settings().maxConcurrentStreams();
    }

    void greet() {
        sendSettings(Frames.MAX_CONCURRENT_STREAMS, maxStreams, Frames.ENABLE_CONNECT_PROTOCOL, 1);
    }

    /** Marks the start of what the reader has taken from the inbox at once. */
    void nextBatch() {
        batch++;
    }

    @Override
    boolean isIdle(int id) {
        return id > lastOpened || id % 2 == 0;
    }

    @Override
    boolean hasHead(ServerStream stream) {
        return true;
    }

    @Override
    boolean ignores(int id) {
        return (!accepting && id > lastAccepted) || super.ignores(id);
    }

    @Override
    void head(int id, @Nullable ServerStream known, FieldSection fields, boolean endStream) throws Http2Exception {
        if (id % 2 == 0 || (id > lastBeforeSkip && id < firstAfterSkip)) {
            throw protocol("a client cannot open stream " + id + " after stream " + lastOpened);
        }
        if (id <= lastOpened) {
            wasted("HEADERS on closed streams");
            if (!ignores(id)) {
                throw new Http2Exception(ErrorCode.STREAM_CLOSED, "HEADERS is on stream " + id + ", which is closed");
            }
            return;
        }
        if (id > lastOpened + 2) {
            lastBeforeSkip = lastOpened;
            firstAfterSkip = id;
        }
        lastOpened = id;
        String malformation = RequestFields.malformation(fields);
        if (!accepting) {
            wasted("streams after GOAWAY"); // RFC 9113 §6.8: the GOAWAY has said that it did not run.
        } else if (malformation != null) {
            streamError(id, ErrorCode.PROTOCOL_ERROR, malformation);
        } else {
            open(id, fields, endStream);
        }
    }

    private void open(int id, FieldSection fields, boolean endStream) throws Http2Exception {
        ServerStream stream;
        try {
            RequestHead head = RequestFields.head(fields, service.settings().head(), endStream);
            if (endStream && head.bodyLength() > 0) {
                streamError(id, ErrorCode.PROTOCOL_ERROR, "the content is shorter than its Content-Length");
                return;
            }
            stream = ServerStream.serving(this, id, head, fields.protocol() != null, endStream);
        } catch (BadMessageException e) {
            stream = ServerStream.refusing(this, id, fields.method(), Status.of(e.status()), e.detail(), endStream);
        }
        if (!admit(stream)) {
            stream.release();
            streamError(id, ErrorCode.REFUSED_STREAM, "over " + maxStreams + " streams (maxConcurrentStreams)");
        }
    }

    /** Serves the HTTP/1.1 request that asked for this connection, as stream 1: RFC 7540 §3.2. */
    void openUpgraded(RequestHead head) {
        lastOpened = 1;
        admit(ServerStream.serving(this, 1, head, false, true));
    }

    private boolean admit(ServerStream stream) {
        stream.batch = batch;
        synchronized (connection.outbox()) {
            if (sender.openStreams() >= maxStreams) {
                return false;
            }
            sender.open(stream);
            streams.put(stream.id, stream);
            lastAccepted = stream.id;
            if (running == maxStreams) {
                awaitingSlot.add(stream);
                return true;
            }
            if (running++ == 0) {
                connection.setBusy(true);
            }
        }
        start(stream);
        return true;
    }

    private void start(ServerStream stream) {
        try {
            service.threads().start(stream);
        } catch (Throwable e) {
            connection.abort();
            stream.release();
            ended(stream);
            throw e;
        }
    }

    /** A reset that comes with its own request is a flood's. One that comes later is a caller who changed its mind. */
    @Override
    void peerReset(ServerStream stream) throws Http2Exception {
        stream.unwanted = true;
        stream.aborted();
        if (stream.batch == batch) {
            wasted("resets");
        }
    }

    /** Forgets a stream that closed while it waited for a slot. Returns false if it has one. */
    boolean withdraw(ServerStream stream) {
        synchronized (connection.outbox()) {
            return !awaitingSlot.isEmpty() && awaitingSlot.remove(stream) && streams.remove(stream.id, stream);
        }
    }

    /** Frees a stream's slot, and closes the stream if its handler has not. A second call does nothing. */
    void ended(ServerStream stream) {
        ServerStream next = null;
        boolean quiet;
        long now = Clock.coarse();
        if (lastEndedAt != now) {
            lastEndedAt = now;
        }
        synchronized (connection.outbox()) {
            if (!streams.remove(stream.id, stream)) {
                return;
            }
            if (!stream.isClosed()) {
                // RFC 9113 §8.1: after a whole reply, NO_ERROR asks the client to stop sending.
                sender.reset(stream, stream.sentAll ? ErrorCode.NO_ERROR : ErrorCode.INTERNAL_ERROR);
            }
            if (awaitingSlot.isEmpty()) {
                running--;
            } else {
                next = awaitingSlot.removeFirst();
            }
            quiet = running == 0;
            if (quiet) {
                connection.setBusy(false);
            }
        }
        if (next != null) {
            start(next);
        } else if (quiet) {
            onQuiet.run();
        }
    }

    @Override
    void reportStreamError(int id, ErrorCode code, String detail) {
        // When a call is cancelled, Netty sends what it has queued after its own reset.
        if (code != ErrorCode.STREAM_CLOSED) {
            service.threads().startAside(() -> Refusals.logReset(connection.remoteAddress(), code + ": " + detail));
        }
    }

    /**
     * The first step of a graceful close (RFC 9113 §6.8): the client is to open no more streams, but those on their way
     * will be served. Any thread may call it. Returns whether this was the first call.
     */
    boolean warnOfClose() {
        synchronized (connection.outbox()) {
            if (warned) {
                return false;
            }
            warned = true;
            if (accepting) {
                sender.control(out -> {
                    Frames.goAway(out, Frames.MAX_STREAM_ID, ErrorCode.NO_ERROR, "");
                    Frames.ping(out, GOAWAY_PING, false);
                });
            }
            return true;
        }
    }

    /** The last step: names the last stream that will be served. */
    void stopAccepting(ErrorCode code, String detail) {
        synchronized (connection.outbox()) {
            if (accepting || code != ErrorCode.NO_ERROR) {
                accepting = false;
                sender.control(out -> Frames.goAway(out, lastAccepted, code, detail));
            }
        }
    }

    boolean isAccepting() {
        return accepting;
    }

    @Override
    public void ping(long payload, boolean ack) throws Http2Exception {
        super.ping(payload, ack);
        synchronized (connection.outbox()) {
            if (ack && payload == GOAWAY_PING && warned) {
                stopAccepting(ErrorCode.NO_ERROR, "");
            }
        }
    }

    /** The client opens no more streams, and closes the connection when it has had its replies. */
    @Override
    public void goAway(int lastStream, ErrorCode code, String detail) throws Http2Exception {
        wasted("GOAWAY frames");
    }
}
