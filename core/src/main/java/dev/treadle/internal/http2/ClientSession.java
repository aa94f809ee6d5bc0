package dev.treadle.internal.http2;

import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.call.NotProcessedException;
import dev.treadle.internal.call.PoolSettings;
import dev.treadle.internal.call.StreamResetException;
import dev.treadle.internal.call.Terms;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http2.ErrorCode;
import dev.treadle.internal.codec.http2.FieldSection;
import dev.treadle.internal.codec.http2.Frames;
import dev.treadle.internal.codec.http2.Http2Exception;
import dev.treadle.internal.net.Connection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.SequencedSet;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The client's side of an HTTP/2 connection's streams. Calls beyond the server's limit wait their turn for one. */
final class ClientSession extends Session<ClientStream> {
    /** Most replies then need no round trip for more. */
    private static final int MAX_FIRST_WINDOW = 256 * 1024;

    /** What {@link FloodGuard} takes for the number of streams. */
    private static final int USUAL_STREAMS = 1000;

    /** A new stream's. It has no reserve behind it, so it is smaller where the usual streams would not fit the budget. */
    final int streamWindow;

    private final PoolSettings settings;
    private final String host;

    // Guarded by the outbox.
    private final SequencedSet<Thread> openers = new LinkedHashSet<>();

    /** One stream goes out with the preface. The rest wait for the server to state its limit. */
    private long maxStreams = 1;

    private boolean busy;
    private boolean saidGoAway;

    // Written under the outbox.
    private volatile int lastOpened = -1;
    private volatile @Nullable String retirement;
    private volatile @Nullable IOException failure;
    private volatile long idleSince = Clock.coarse();

    // Written by the reader.
    private long newMaxStreams = Long.MAX_VALUE;
    private volatile boolean answered;
    private volatile boolean leavingInOrder;
    private volatile long heardAt = Clock.coarse();
    private volatile String farewell = "";

    /** When the first stream was opened that nothing has arrived since, or -1. */
    private volatile long askedAt = -1;

    ClientSession(Connection connection, PoolSettings settings, String host) {
        super(connection, settings.head(), settings.connection().writeTimeout(), USUAL_STREAMS);
        this.settings = settings;
        this.host = host;
        this.streamWindow = Math.clamp(
                settings.connection().transit().capacity() / USUAL_STREAMS, Frames.DEFAULT_WINDOW, MAX_FIRST_WINDOW);
    }

    void greet() {
        synchronized (connection.outbox()) {
            connection.outbox().buffer(128).append(Frames.PREFACE);
            sendSettings(Frames.ENABLE_PUSH, 0, Frames.INITIAL_WINDOW_SIZE, streamWindow);
        }
    }

    /** Opens a stream with a message's head, and as much of its content as can go at once. */
    ClientStream open(Message message, boolean headRequest, Terms terms) throws IOException {
        Thread thread = Thread.currentThread();
        long deadline = 0;
        try {
            while (true) {
                synchronized (connection.outbox()) {
                    String reason = retirement;
                    if (reason != null) {
                        throw new NotProcessedException(reason, failure, answered || leavingInOrder);
                    }
                    if (hasRoom() && (openers.isEmpty() || openers.getFirst().equals(thread))) {
                        return start(message, headRequest);
                    }
                    deadline = deadline == 0 ? Clock.plus(Clock.exact(), settings.queueTimeout()) : deadline;
                    openers.add(thread);
                }
                awaitTurn(terms, deadline);
            }
        } finally {
            if (deadline != 0) {
                synchronized (connection.outbox()) {
                    openers.remove(thread);
                    wakeOpener();
                }
            }
        }
    }

    private void awaitTurn(Terms terms, long deadline) throws InterruptedIOException {
        terms.checkWanted();
        long left = deadline - Clock.exact();
        if (left <= 0) {
            throw new LimitExceededException(
                    host,
                    "had no room after " + Clock.describe(settings.queueTimeout())
                            + " (queueTimeout): the server takes no more streams",
                    Duration.ofSeconds(1));
        }
        terms.signal().park("an HTTP/2 stream to " + host, left);
    }

    private boolean hasRoom() {
        return sender.openStreams() < maxStreams && connection.outbox().room() > 0;
    }

    /** Numbering and encoding are one step, since heads have to leave in the order of their streams. */
    private ClientStream start(Message message, boolean headRequest) {
        ClientStream stream = new ClientStream(this, lastOpened + 2, headRequest, answered);
        sender.open(stream);
        streams.put(stream.id, stream);
        lastOpened = stream.id;
        if (askedAt < 0) {
            askedAt = Clock.coarse();
        }
        if (!busy) {
            busy = true;
            connection.setBusy(true);
        }
        try {
            sender.sendFirst(stream, message);
        } catch (IOException _) {
            // The connection is about to end, and the stream with it.
        }
        if (stream.id == Frames.MAX_STREAM_ID) {
            retire("the connection has no more stream numbers");
        }
        return stream;
    }

    @Override
    void streamClosed() {
        wakeOpener();
    }

    /** The caller holds the outbox's monitor. */
    void wakeOpener() {
        if (!openers.isEmpty() && hasRoom()) {
            LockSupport.unpark(openers.getFirst());
        }
    }

    /** The stream's caller has done with it. */
    void ended(ClientStream stream, boolean whole) {
        synchronized (connection.outbox()) {
            if (!stream.isClosed()) {
                sender.reset(stream, ErrorCode.CANCEL);
            }
            streams.remove(stream.id);
            if (busy && streams.isEmpty()) {
                busy = false;
                idleSince = Clock.coarse();
                connection.setBusy(false);
            }
            // A connection that has gone silent would otherwise fail every call until its age is up.
            long asked = askedAt;
            if (!whole && asked >= 0 && Clock.coarse() - asked >= stream.patience) {
                retire("the server has gone silent");
            }
            closeIfDone();
        }
    }

    /** Opens no more streams, and closes the connection once those that are open have ended. */
    void retire(String reason) {
        synchronized (connection.outbox()) {
            if (retirement == null) {
                retirement = reason;
                openers.forEach(LockSupport::unpark);
                closeIfDone();
            }
        }
    }

    private void closeIfDone() {
        if (retirement != null && streams.isEmpty() && !connection.isClosed()) {
            connection.afterRead(this::closeIfWritten);
        }
    }

    /**
     * For a connection that is retired and has no stream. The end of an upload that was answered early may still be in
     * the outbox, and then the sweep calls this again.
     */
    void closeIfWritten() {
        synchronized (connection.outbox()) {
            if (!saidGoAway) {
                saidGoAway = true;
                sender.control(out -> Frames.goAway(out, 0, ErrorCode.NO_ERROR, ""));
            }
            if (!connection.outbox().isEmpty()) {
                return;
            }
        }
        try {
            connection.announceClose();
        } catch (IOException _) {
            // The server has closed first.
        }
        connection.close();
    }

    /** The connection is over. */
    void fail(IOException cause) {
        synchronized (connection.outbox()) {
            failure = failure == null ? cause : failure;
            retire(String.valueOf(cause.getMessage()));
        }
        abandonStreams();
        streams.values().forEach(ClientStream::aborted); // Also those that their own writers had reset.
    }

    boolean isRetired() {
        return retirement != null;
    }

    /** Why the connection is over, if it is. */
    @Nullable
    IOException failure() {
        return failure;
    }

    /** What the server's GOAWAY said, as the end of a sentence. */
    String farewell() {
        return farewell;
    }

    long idleSince() {
        return idleSince;
    }

    long connectTimeout() {
        return settings.connectTimeout();
    }

    /** Input has arrived. */
    void heard() {
        long now = Clock.coarse() + 1;
        if (heardAt != now) {
            heardAt = now;
        }
        if (askedAt >= 0) {
            askedAt = -1;
        }
    }

    long heardAt() {
        return heardAt;
    }

    @Override
    boolean isIdle(int id) {
        return id > lastOpened || id % 2 == 0;
    }

    @Override
    boolean hasHead(ClientStream stream) {
        return stream.head != null;
    }

    @Override
    void head(int id, @Nullable ClientStream stream, FieldSection fields, boolean endStream) throws Http2Exception {
        if (isIdle(id)) {
            throw Http2Exception.protocol("HEADERS is on stream " + id + ", which has not been opened");
        }
        if (stream == null || stream.reset != null) {
            wasted("HEADERS on closed streams");
            return;
        }
        try {
            if (stream.receive(fields, endStream)) {
                if (!answered) {
                    answered = true;
                }
                if (endStream) {
                    endInput(stream, stream.content, HeaderBlock.EMPTY);
                }
                stream.wake();
            }
        } catch (BadMessageException e) {
            stream.problem = e;
            streamError(id, ErrorCode.PROTOCOL_ERROR, e.detail());
        }
    }

    /** The rest of a request that has been turned down is not wanted, and its caller may be waiting to send it. */
    @Override
    void endedFirst(ClientStream stream) {
        if (!Objects.requireNonNull(stream.head).status().isSuccess()) {
            sender.reset(stream, ErrorCode.CANCEL);
        }
    }

    @Override
    void peerReset(ClientStream stream) {
        ErrorCode code = Objects.requireNonNull(stream.reset);
        stream.problem = code == ErrorCode.REFUSED_STREAM && stream.head == null
                ? new NotProcessedException("the server refused the stream", new StreamResetException(code), false)
                : new StreamResetException(code);
        stream.aborted();
    }

    @Override
    void reportStreamError(int id, ErrorCode code, String detail) {
        ClientStream stream = streams.get(id);
        if (stream != null && stream.problem == null) {
            stream.problem = new BadMessageException(detail);
        }
    }

    @Override
    public void setting(int id, long value) throws Http2Exception {
        super.setting(id, value);
        if (id == Frames.MAX_CONCURRENT_STREAMS) {
            newMaxStreams = value;
        } else if (id == Frames.ENABLE_PUSH && value != 0) {
            throw Http2Exception.protocol("a server cannot enable push"); // RFC 9113 §6.5.2
        }
    }

    @Override
    void settingsApplied() {
        maxStreams = newMaxStreams;
        wakeOpener();
    }

    /** RFC 9113 §6.8: streams above the last were not processed. */
    @Override
    public void goAway(int lastStream, ErrorCode code, String detail) throws Http2Exception {
        wasted("GOAWAY frames");
        if (code != ErrorCode.NO_ERROR) {
            farewell = " after GOAWAY " + code + (detail.isEmpty() ? "" : " " + Log.quote(detail));
        } else if (lastStream > 0 && lastOpened > 0) {
            // One that names a stream not yet opened is only a warning, so it vouches for none that is refused later.
            leavingInOrder = true;
            if (lastStream <= lastOpened) {
                answered = true;
            }
        }
        String reason = "the server is closing the connection" + farewell;
        retire(reason);
        for (ClientStream stream : streams.values()) {
            if (stream.id > lastStream && stream.head == null && sender.abandon(stream, ErrorCode.REFUSED_STREAM)) {
                stream.problem = new NotProcessedException(reason, null, answered);
                stream.aborted();
            }
        }
    }
}
