package dev.treadle.websocket;

import dev.treadle.internal.base.Settings;
import dev.treadle.internal.base.StreamClosedException;
import dev.treadle.internal.codec.websocket.DeflateTerms;
import dev.treadle.internal.codec.websocket.Frames;
import dev.treadle.internal.codec.websocket.Role;
import java.io.IOException;
import java.io.OutputStream;
import java.security.SecureRandom;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The output of a socket: whole frames from any thread, at most one close frame, and nothing after it. */
final class Sender {
    private static final byte[] NOTHING = {};

    private final OutputStream out;
    private final Role role;
    private final @Nullable DeflateTerms deflate;

    /** Held while a write waits for the peer. */
    private final ReentrantLock lock = new ReentrantLock();

    private final byte[] header = new byte[Frames.MAX_HEADER_BYTES];
    private final AtomicReference<byte @Nullable []> pongDue = new AtomicReference<>();

    private final AtomicReference<@Nullable CloseStatus> cause = new AtomicReference<>();

    /** The opcode of a message that is being sent in parts. Guarded by the lock. */
    private int unfinished = Frames.CONTINUATION;

    /** Raised by traffic in either direction, other than our keep-alive, and lowered by the sweep. */
    private volatile boolean used;

    /** Whether a keep-alive ping has yet to be answered. */
    private volatile boolean probing;

    /** Set before a close waits for the lock, so that a stream of sends cannot keep it out. */
    private volatile boolean closing;

    // Written under the lock.
    private volatile boolean closed;

    /** RFC 6455 §10.3: a key must not be predictable. A server never loads this. */
    private static final class Keys {
        static final SecureRandom SOURCE = new SecureRandom();
    }

    @FunctionalInterface
    private interface Writing {
        void run() throws IOException;
    }

    Sender(OutputStream out, Role role, @Nullable DeflateTerms deflate) {
        this.out = out;
        this.role = role;
        this.deflate = deflate;
    }

    boolean isOpen() {
        return !closing;
    }

    /** Whether the close frame has been written, or never can be. */
    boolean isClosed() {
        return closed;
    }

    void send(List<? extends Message> messages) throws IOException {
        send(() -> {
            checkNoneUnfinished();
            for (int i = 0; i < messages.size(); i++) {
                write(messages.get(i));
            }
        });
    }

    /** RFC 6455 §5.4. Fragments are not compressed. */
    void sendPart(Message part, boolean last) throws IOException {
        send(() -> {
            if (part.opcode != unfinished) {
                checkNoneUnfinished();
            }
            boolean first = unfinished == Frames.CONTINUATION;
            if (part.isPong() || (first && last)) {
                write(part);
            } else {
                unfinished = last ? Frames.CONTINUATION : part.opcode;
                write((last ? Frames.FIN : 0) | (first ? part.opcode : Frames.CONTINUATION), part.bytes());
            }
        });
    }

    private void checkNoneUnfinished() {
        if (unfinished != Frames.CONTINUATION) {
            throw new IllegalStateException("another message is being sent in parts, and its last has not been sent");
        }
    }

    void sendControl(int opcode, byte[] payload) throws IOException {
        Settings.between("the size of a ping or pong", payload.length, 0, Frames.MAX_CONTROL_BYTES);
        send(() -> write(Frames.FIN | opcode, payload));
    }

    private void send(Writing writing) throws IOException {
        lock.lock();
        try {
            if (closing) {
                throw new StreamClosedException(this, "the WebSocket is closed", null);
            }
            try {
                writing.run();
                out.flush();
                noteUse();
            } catch (IOException | CancellationException e) {
                broken();
                throw new StreamClosedException(this, "the WebSocket is closed: " + e.getMessage(), e);
            }
        } finally {
            unlock();
        }
    }

    private void write(Message message) throws IOException {
        byte[] packed = deflate != null && deflate.compresses(message.size()) ? message.compressed() : null;
        if (packed != null && packed.length < message.size()) {
            write(Frames.FIN | Frames.COMPRESSED | message.opcode, packed);
        } else {
            write(Frames.FIN | message.opcode, message.bytes());
        }
    }

    /** {@code first} is the flags and the opcode. */
    private void write(int first, byte[] payload) throws IOException {
        if (role == Role.CLIENT) {
            out.write(Frames.masked(first, payload, Keys.SOURCE.nextInt()));
        } else {
            // The tunnel gathers the two into one system call.
            out.write(header, 0, Frames.header(header, first, payload.length));
            out.write(payload);
        }
    }

    void noteUse() {
        if (!used) {
            used = true;
        }
    }

    /** Whether there has been traffic since the last call. */
    boolean takeUse() {
        boolean was = used;
        if (was) {
            used = false;
        }
        return was;
    }

    /** Whether a pong is the one that {@link #ping} asked for. */
    boolean answersPing(byte[] payload) {
        boolean answers = probing && payload.length == 0;
        if (answers) {
            probing = false;
        }
        return answers;
    }

    /** The keep-alive. */
    void ping() {
        probing = true;
        lock.lock();
        try {
            control(Frames.PING, NOTHING);
        } finally {
            unlock();
        }
    }

    /**
     * Answers a ping. If a send is under way, that answers when it is done, and only the latest (RFC 6455 §5.5.3): a
     * reader that waited for it could deadlock with a peer that reads only once it has finished writing.
     */
    void pong(byte[] payload) {
        pongDue.set(payload);
        sendPongs();
    }

    private void unlock() {
        lock.unlock();
        sendPongs();
    }

    private void sendPongs() {
        while (pongDue.get() != null && lock.tryLock()) {
            try {
                byte[] payload = pongDue.getAndSet(null);
                if (payload != null) {
                    control(Frames.PONG, payload);
                }
            } finally {
                lock.unlock();
            }
        }
    }

    /** Only the first counts. */
    void noteCause(CloseStatus status) {
        cause.compareAndSet(null, status);
    }

    @Nullable
    CloseStatus cause() {
        return cause.get();
    }

    /** Sends the close frame, unless one was sent. */
    void close(int code, String reason) {
        noteCause(new CloseStatus(code, reason));
        closing = true;
        lock.lock();
        try {
            control(Frames.CLOSE, Frames.closePayload(code, reason));
            closed = true;
        } finally {
            lock.unlock();
        }
    }

    /** {@link #close}, and then ends the output. A client leaves that to the server: RFC 6455 §7.1.1. */
    void end(int code, String reason) {
        close(code, reason);
        try {
            if (role == Role.SERVER) {
                out.close();
            }
        } catch (IOException | CancellationException _) {
            // The connection has ended already.
        }
    }

    private void control(int opcode, byte[] payload) {
        try {
            if (!closed) {
                write(Frames.FIN | opcode, payload);
                out.flush();
            }
        } catch (IOException | CancellationException _) {
            broken(); // The reader finds the connection closed.
        }
    }

    /** Part of a frame may have left, so nothing can follow it. */
    private void broken() {
        closing = true;
        closed = true;
    }
}
