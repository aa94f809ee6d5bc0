package dev.treadle.internal.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicReferenceArray;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts and decrypts a connection whose handshake is done. The loop decrypts, and writers encrypt under the outbox's
 * monitor. Both work in borrowed buffers, so a connection holds only part of a record, or what a full socket refused.
 */
final class TlsRecords {
    /** The room that the JDK wants for any one record. */
    static final int RECORD_BYTES = 17 * 1024;

    private static final int RECORDS_PER_WRITE = 8;

    /** Key updates and empty records cost the loop time and bring nothing. */
    private static final int MAX_EMPTY_RECORDS_PER_READ = 32;

    private static final ByteBuffer[] NOTHING = {};

    /** The engine wants room for a whole record even for a short reply, and clearing that much costs a microsecond. */
    private static final AtomicReferenceArray<@Nullable ByteBuffer> SPARE =
            new AtomicReferenceArray<>(Runtime.getRuntime().availableProcessors());

    private final Connection connection;
    private final SSLEngine engine;

    // Owned by the loop.
    private byte @Nullable [] partial;
    private boolean peerClosed;

    // Guarded by the outbox.
    private @Nullable ByteBuffer unsent;
    private boolean shutsWhenSent;

    /** A loop's buffers for decrypting. On the heap, where the JDK's ciphers are fastest. */
    static final class Workspace {
        final ByteBuffer cipher = ByteBuffer.allocate(Loop.READ_BYTES + 2 * RECORD_BYTES);
        final ByteBuffer plain = ByteBuffer.allocate(Loop.READ_BYTES + 3 * RECORD_BYTES);
    }

    TlsRecords(Connection connection, SSLEngine engine) {
        this.connection = connection;
        this.engine = engine;
    }

    /** A buffer that must be given back before anything waits. */
    static ByteBuffer borrow() {
        for (int i = 0; i < SPARE.length(); i++) {
            ByteBuffer buffer = SPARE.get(i) == null ? null : SPARE.getAndSet(i, null);
            if (buffer != null) {
                return buffer.clear();
            }
        }
        return ByteBuffer.allocate(RECORDS_PER_WRITE * RECORD_BYTES);
    }

    static void giveBack(ByteBuffer buffer) {
        for (int i = 0; i < SPARE.length(); i++) {
            if (SPARE.compareAndSet(i, null, buffer)) {
                return;
            }
        }
    }

    SSLSession session() {
        return engine.getSession();
    }

    /** Whether the peer has said {@code close_notify}. */
    boolean peerClosed() {
        return peerClosed;
    }

    /** Whether an end of the input here would cut a record short. */
    boolean isInRecord() {
        return partial != null;
    }

    /** Returns a buffer of the workspace, with the content of every record that is now whole before its position. */
    ByteBuffer decrypt(ByteBuffer arrived, Workspace workspace) throws IOException {
        ByteBuffer cipher = workspace.cipher.clear();
        ByteBuffer plain = workspace.plain.clear();
        if (partial != null) {
            cipher.put(partial);
            partial = null;
        }
        cipher.put(arrived).flip();
        for (int empty = 0; cipher.hasRemaining() && !peerClosed; ) {
            SSLEngineResult result = engine.unwrap(cipher, plain);
            if (result.getStatus() == Status.BUFFER_UNDERFLOW) {
                partial = new byte[cipher.remaining()];
                cipher.get(partial);
            } else if (result.getStatus() == Status.CLOSED) {
                peerClosed = true;
            } else if (result.getHandshakeStatus() == HandshakeStatus.NEED_TASK) {
                throw new SSLException("renegotiation is not supported");
            } else if (result.bytesProduced() == 0 && ++empty > MAX_EMPTY_RECORDS_PER_READ) {
                throw new SSLException("too many records with no content");
            } else if (result.getHandshakeStatus() == HandshakeStatus.NEED_WRAP) {
                sendOwnRecords();
            }
        }
        return plain;
    }

    /** Encrypts and writes until the socket is full. Returns how many bytes the socket took. */
    long write(ByteBuffer[] parts) throws IOException {
        long sent = 0;
        if (unsent != null) {
            sent = connection.send(new ByteBuffer[] {unsent});
            if (unsent.hasRemaining()) {
                return sent;
            }
            unsent = null;
            if (shutsWhenSent) {
                connection.shutdownChannel();
            }
        }
        boolean lean = connection.settings().transit().isSpent();
        ByteBuffer out = borrow();
        try {
            while (unsent == null && hasRemaining(parts)) {
                encrypt(parts, out.clear(), lean);
                sent += connection.send(new ByteBuffer[] {out.flip()});
                keep(out);
            }
            return sent;
        } finally {
            giveBack(out);
        }
    }

    private void encrypt(ByteBuffer[] parts, ByteBuffer out, boolean oneRecord) throws SSLException {
        do {
            SSLEngineResult result = engine.wrap(parts, out);
            if (result.getStatus() == Status.BUFFER_OVERFLOW && out.position() > 0) {
                return; // Once a peer has announced an oversized record, the JDK wants twice the room.
            }
            // A TLS 1.2 engine answers close_notify with its own, which must not follow part of a reply.
            if (result.getStatus() != Status.OK || result.bytesProduced() == 0) {
                throw new SSLException("the TLS session is closed");
            }
        } while (!oneRecord && out.remaining() >= RECORD_BYTES && hasRemaining(parts));
    }

    private static boolean hasRemaining(ByteBuffer[] parts) {
        for (int i = parts.length - 1; i >= 0; i--) {
            if (parts[i].hasRemaining()) {
                return true;
            }
        }
        return false;
    }

    private void keep(ByteBuffer records) {
        if (records.hasRemaining()) {
            ByteBuffer all = ByteBuffer.allocate(unsentBytes() + records.remaining());
            unsent = (unsent == null ? all : all.put(unsent)).put(records).flip();
        }
    }

    int unsentBytes() {
        return unsent == null ? 0 : unsent.remaining();
    }

    /** Says {@code close_notify}, and if asked shuts the socket's output behind it. It does not wait. */
    void close(boolean shutOutput) throws IOException {
        synchronized (connection.outbox()) {
            if (!engine.isOutboundDone()) {
                engine.closeOutbound();
                sendOwnRecords();
            }
            shutsWhenSent |= shutOutput;
            if (shutOutput && unsent == null) {
                connection.shutdownChannel();
            }
        }
    }

    /** Sends what the engine has to say for itself, such as its answer to a key update. */
    private void sendOwnRecords() throws IOException {
        synchronized (connection.outbox()) {
            if (unsentBytes() > (RECORDS_PER_WRITE + 1) * RECORD_BYTES) {
                throw new SSLException("the peer asks for key updates and does not read them");
            }
            ByteBuffer out = borrow();
            try {
                // One call makes one record, and close_notify can be queued behind a key update.
                SSLEngineResult result;
                do {
                    result = engine.wrap(NOTHING, out);
                } while (result.bytesProduced() > 0 && engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP);
                keep(out.flip());
            } finally {
                giveBack(out);
            }
            connection.outbox().push();
        }
    }
}
