package dev.treadle.websocket;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Tunnel;
import dev.treadle.internal.codec.websocket.BadFrameException;
import dev.treadle.internal.codec.websocket.FrameDecoder;
import dev.treadle.internal.codec.websocket.Frames;
import dev.treadle.internal.codec.websocket.Role;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The input of a socket. Whoever calls {@link #receive} reads the frames, with no hand-off. While nobody does, a
 * short-lived {@link #pump} reads what has arrived, so that pings and a close are still answered.
 */
final class Receiver {
    /** The pump stops once this much waits for the application, and the transport holds the peer back. */
    private static final int MAX_AHEAD_BYTES = 64 * 1024;

    /** What a waiting message costs beside its content, so that empty ones are bounded too. */
    private static final int MESSAGE_OVERHEAD = 64;

    static final CloseStatus ABNORMAL = new CloseStatus(CloseStatus.ABNORMAL, "");
    private static final CloseStatus GONE = new CloseStatus(CloseStatus.GOING_AWAY, "");

    private final Tunnel tunnel;
    private final InputStream in;
    private final Sender sender;
    private final Role role;
    private final boolean deflate;
    private final boolean receivePongs;

    private volatile int maxMessageBytes;

    /** The reader's role, which guards the fields below it. It is taken before the sender's lock. */
    private final ReentrantLock reader = new ReentrantLock();

    private FrameDecoder decoder;
    private int decoderLimit;
    private boolean betweenMessages = true;
    private final Queue<Message> ahead = new ArrayDeque<>(0);
    private long aheadBytes;
    private long charged;
    private boolean everReceived;

    /** The close frame that the end of the input calls for. Null until that end. The sweep reads it with no lock. */
    private volatile @Nullable CloseStatus answer;

    private volatile @Nullable CloseStatus peerStatus;
    private volatile boolean discarding;
    private volatile boolean over;

    // Raised by readers and lowered by the sweep, which is cheaper than reading a clock for each message.
    private volatile boolean heard;
    private volatile boolean attended;
    private volatile boolean full;

    Receiver(Tunnel tunnel, Role role, boolean deflate, WebSocketOptions options, Sender sender) {
        this.tunnel = tunnel;
        this.in = tunnel.input();
        this.sender = sender;
        this.role = role;
        this.deflate = deflate;
        receivePongs = options.receivePongs;
        maxMessageBytes = options.maxMessageBytes;
        decoderLimit = options.maxMessageBytes;
        decoder = new FrameDecoder(role, deflate, decoderLimit, this::charge);
    }

    void maxMessageBytes(int bytes) {
        maxMessageBytes = bytes;
    }

    @Nullable
    Message receive() throws InterruptedIOException {
        lockForReading();
        try {
            everReceived = true;
            if (full) {
                full = false;
            }
            while (true) {
                Message message = ahead.poll();
                if (message != null) {
                    aheadBytes -= message.size() + MESSAGE_OVERHEAD;
                } else if (answer != null) {
                    conclude();
                    return null;
                } else {
                    message = read();
                }
                if (message != null) {
                    charge(decoder.heldBytes());
                    if (!discarding) {
                        return message;
                    }
                }
            }
        } finally {
            if (!attended) {
                attended = true;
            }
            reader.unlock();
        }
    }

    private void lockForReading() throws InterruptedIOException {
        try {
            if (!reader.tryLock()) {
                reader.lockInterruptibly();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for a WebSocket's message");
        }
    }

    /** Reads what has arrived, unless somebody else is reading. It never waits for input. */
    void pump() {
        if (!reader.tryLock()) {
            return;
        }
        try {
            while (canPump()) {
                Message message = read();
                if (message != null && !discarding) {
                    ahead.add(message);
                    aheadBytes += message.size() + MESSAGE_OVERHEAD;
                }
            }
            // A handler that is only slow may yet answer the messages that came before the close.
            if (answer != null && (ahead.isEmpty() || !everReceived || discarding)) {
                conclude();
            }
        } catch (InterruptedIOException _) {
            // The decoder keeps its place for the next reader.
        } finally {
            reader.unlock();
        }
    }

    /** Once the tunnel is cancelled, a read ends by itself. */
    private boolean canPump() {
        full = !discarding && aheadBytes + decoder.heldBytes() >= MAX_AHEAD_BYTES;
        try {
            return answer == null && !full && (tunnel.cancellation().isCancelled() || in.available() > 0);
        } catch (IOException _) {
            return true; // So will the read.
        }
    }

    /** Whether input waits that nobody has come for since the last call. It does not wait. */
    boolean needsPump() {
        if (attended) {
            attended = false;
            return false;
        }
        if (!reader.tryLock()) {
            return false;
        }
        try {
            return canPump();
        } finally {
            reader.unlock();
        }
    }

    /** Reads once, and returns the message that this completed, if any. */
    private @Nullable Message read() throws InterruptedIOException {
        if (betweenMessages && decoderLimit != maxMessageBytes) {
            decoderLimit = maxMessageBytes;
            decoder = new FrameDecoder(role, deflate, decoderLimit, this::charge); // It holds nothing at this point.
        }
        try {
            int count = in.read(decoder.array(), decoder.offset(), decoder.room());
            if (count < 0) {
                lost();
                return null;
            }
            betweenMessages = false;
            if (!heard) {
                heard = true;
            }
            return dispatch(decoder.filled(count));
        } catch (BadFrameException e) {
            log(e.isRefusal() ? Level.INFO : Level.DEBUG, e.closeCode(), e.getMessage());
            ended(ABNORMAL, new CloseStatus(e.closeCode(), String.valueOf(e.getMessage())));
        } catch (RejectedExecutionException e) {
            log(Level.INFO, CloseStatus.TRY_AGAIN_LATER, e.getMessage());
            ended(ABNORMAL, new CloseStatus(CloseStatus.TRY_AGAIN_LATER, ""));
        } catch (IOException | CancelledException e) {
            if (e instanceof InterruptedIOException interrupted
                    && !tunnel.cancellation().isCancelled()) {
                throw interrupted;
            }
            lost();
        }
        return null;
    }

    private @Nullable Message dispatch(FrameDecoder.Event event) {
        if (event == FrameDecoder.Event.NONE) {
            if (decoder.heldBytes() > 0) {
                sender.noteUse(); // A long message is on its way.
            }
            return null;
        }
        byte[] payload = decoder.takePayload();
        if (event == FrameDecoder.Event.PONG && sender.answersPing(payload)) {
            return null;
        }
        sender.noteUse();
        switch (event) {
            case TEXT, BINARY -> {
                betweenMessages = true;
                return new Message(event == FrameDecoder.Event.TEXT ? Frames.TEXT : Frames.BINARY, payload);
            }
            case PONG -> {
                return receivePongs ? new Message(Frames.PONG, payload) : null;
            }
            case PING -> sender.pong(payload);
            case CLOSE -> {
                CloseStatus status = new CloseStatus(Frames.closeCode(payload), Frames.closeReason(payload));
                ended(status, status); // RFC 6455 §5.5.1. A browser shows its page the status that comes back.
            }
            case NONE -> {}
        }
        return null;
    }

    /** The input has ended with no close frame: the peer has left, or the server has stopped reading. */
    private void lost() {
        if (tunnel.cancellation().reason().orElse(Reason.DISCONNECT) == Reason.DISCONNECT) {
            sender.noteCause(ABNORMAL);
        }
        ended(ABNORMAL, GONE);
    }

    private void ended(CloseStatus fromPeer, CloseStatus reply) {
        sender.noteCause(reply);
        peerStatus = fromPeer;
        answer = reply;
    }

    /** Ends the output, with the answer to whatever ended the input. It waits for a send that is under way. */
    void conclude() {
        sender.noteCause(ABNORMAL);
        CloseStatus reply = Objects.requireNonNullElse(answer, GONE);
        sender.end(reply.code(), reply.reason());
        over = true;
    }

    /** As much as a header can claim is not counted, so a usual message touches no shared counter. */
    private boolean charge(long assembling) {
        long bytes = Math.max(0, aheadBytes + assembling - FrameDecoder.FIRST_BYTES);
        if (bytes != charged && !tunnel.hold(bytes)) {
            return false;
        }
        charged = bytes;
        return true;
    }

    void log(Level level, int code, @Nullable String problem) {
        String line = "closed the WebSocket of " + tunnel.remoteAddress() + " with " + code + ": " + problem;
        WebSocket.LOG.repeated(level, "close " + code, line, null);
    }

    /** The application has closed the socket, or wants no more messages. */
    void discardMessages() {
        discarding = true;
    }

    /** Stops waiting for the peer. A read that waits ends. It does not wait itself. */
    void giveUp() {
        try {
            in.close();
        } catch (IOException _) {
            tunnel.abort();
        }
        release();
    }

    /** Counts the socket as ended, though messages may be left to receive. */
    void release() {
        over = true;
    }

    /** Whether the input has ended, though that may not be answered yet. */
    boolean hasEnded() {
        return answer != null;
    }

    boolean isOver() {
        return over;
    }

    /** Whether the peer has sent anything since the last call, or is held back so that it cannot. */
    boolean takeSignOfLife() {
        if (heard) {
            heard = false;
            return true;
        }
        return full;
    }

    @Nullable
    CloseStatus peerStatus() {
        boolean ended = over;
        CloseStatus status = peerStatus;
        return status == null && ended ? ABNORMAL : status;
    }
}
