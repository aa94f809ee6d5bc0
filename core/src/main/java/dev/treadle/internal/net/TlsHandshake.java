package dev.treadle.internal.net;

import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.Clock;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLProtocolException;
import org.jspecify.annotations.Nullable;

/** Runs a TLS handshake, in either role, on the thread of a connection's reader.  */
public final class TlsHandshake {
    /** A loop takes a task in microseconds, unless it has stopped or has no carrier. */
    private static final long LOOP_PATIENCE_NANOS = 60_000_000_000L;

    /** On carriers, which nothing preempts, a burst of handshakes would hold up every request until its end. */
    private static final Execution ARITHMETIC =
            Execution.pool("treadle-tls", Runtime.getRuntime().availableProcessors());

    private static final byte ALERT_RECORD = 21;
    private static final int ALERT_BYTES = 7;

    private final Connection connection;
    private final SSLEngine engine;

    private TlsHandshake(Connection connection, SSLEngine engine) {
        this.connection = connection;
        this.engine = engine;
    }

    /**
     * After it returns, the connection's inbox and outbox carry plain text.
     *
     * @throws SSLException if it fails, once the peer has been sent the alert
     */
    public static void run(Connection connection, SSLEngine engine, long deadline) throws IOException {
        TlsHandshake handshake = new TlsHandshake(connection, engine);
        try {
            handshake.negotiate(deadline);
        } catch (SSLException e) {
            handshake.sendAlert();
            throw e;
        }
        CountDownLatch switched = new CountDownLatch(1);
        connection.startTls(new TlsRecords(connection, engine), switched::countDown);
        try {
            long giveUpAt = Clock.exact() + LOOP_PATIENCE_NANOS;
            while (!switched.await(Clock.TICK_NANOS, TimeUnit.NANOSECONDS)) {
                if (!connection.loop().isRunning() || Clock.exact() >= giveUpAt) {
                    throw new SocketTimeoutException("the connection's loop is not running");
                }
            }
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    private void negotiate(long deadline) throws IOException {
        engine.beginHandshake();
        for (HandshakeStatus status; (status = engine.getHandshakeStatus()) != HandshakeStatus.NOT_HANDSHAKING; ) {
            switch (status) {
                case NEED_TASK -> compute(deadline);
                case NEED_WRAP -> wrap();
                default -> {
                    if (!unwrap()) {
                        awaitInput(deadline);
                    }
                }
            }
        }
        if (engine.isInboundDone() || engine.isOutboundDone()) {
            throw new SSLException("the peer closed the session during the handshake");
        }
        connection.outbox().flush(null);
    }

    private void compute(long deadline) throws IOException {
        try {
            ARITHMETIC.<@Nullable Void, IOException>call(() -> {
                // After a wait in the queue, there may be nobody left to compute for.
                if (Clock.exact() >= deadline || isPeerGone()) {
                    throw unfinished();
                }
                for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
                    task.run();
                }
                return null;
            });
        } catch (LimitExceededException e) {
            throw new SSLException("too many handshakes are waiting", e);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    private boolean isPeerGone() {
        return connection.inbox().isExhausted() && connection.inbox().cursor().remaining() == 0;
    }

    private IOException unfinished() {
        return connection.inbox().isExhausted()
                ? new EOFException("the peer closed the connection during the TLS handshake")
                : new SocketTimeoutException("the TLS handshake timed out");
    }

    private static IOException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new IOException("interrupted during a TLS handshake", cause);
    }

    private void awaitInput(long deadline) throws IOException {
        connection.outbox().flush(null);
        if (!connection.inbox().fill(deadline)) {
            throw unfinished();
        }
    }

    private void wrap() throws SSLException {
        ByteBuffer out = TlsRecords.borrow();
        try {
            engine.wrap(ByteBuffer.allocate(0), out);
            Outbox outbox = connection.outbox();
            synchronized (outbox) {
                outbox.buffer(out.position()).append(out.array(), out.arrayOffset(), out.position());
            }
        } finally {
            TlsRecords.giveBack(out);
        }
    }

    /** Returns false if no whole record has arrived. */
    private boolean unwrap() throws SSLException {
        ByteCursor in = connection.inbox().cursor();
        if (in.remaining() == 0) {
            return false;
        }
        ByteBuffer unused = TlsRecords.borrow();
        try {
            SSLEngineResult result = engine.unwrap(ByteBuffer.wrap(in.array(), in.position(), in.remaining()), unused);
            if (result.getStatus() == SSLEngineResult.Status.CLOSED || result.bytesProduced() > 0) {
                throw new SSLException("the peer did not finish the handshake");
            }
            in.skip(result.bytesConsumed());
            return result.getStatus() != SSLEngineResult.Status.BUFFER_UNDERFLOW;
        } catch (SSLProtocolException e) {
            throw explain(e, in);
        } finally {
            TlsRecords.giveBack(unused);
        }
    }

    /** OpenSSL rejects a certificate with an alert in the clear, which the JDK calls an unexpected exception. */
    private static SSLException explain(SSLException failure, ByteCursor in) {
        if (in.remaining() < ALERT_BYTES || in.array()[in.position()] != ALERT_RECORD) {
            return failure;
        }
        int alert = in.array()[in.position() + ALERT_BYTES - 1] & 0xff;
        boolean distrust = (alert >= 42 && alert <= 46) || alert == 48; // RFC 8446 §6
        return new SSLException(
                "the peer sent alert " + alert + (distrust ? ": it does not accept the certificate" : ""), failure);
    }

    private void sendAlert() {
        try {
            engine.closeOutbound();
            for (int records = 0; records < 8 && !engine.isOutboundDone(); records++) {
                wrap();
            }
            connection.outbox().flush(null);
        } catch (IOException _) {
            // The failure of the handshake is the one to report.
        }
    }
}
