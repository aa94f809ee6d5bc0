package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.http.Tunnel;
import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.BulkOutputStream;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import dev.treadle.internal.net.Intake;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLSession;

/** Blocking streams over an {@link Intake} and whatever a subclass writes to. After {@link #reclaim}, both are dead. */
public abstract class OpenTunnel implements Tunnel {
    private final Connection connection;
    private final Intake intake;
    private final Cancellation cancellation;
    private final Input input = new Input();
    private final Output output = new Output();
    private volatile long readTimeout;

    private Holding holding;

    protected OpenTunnel(Connection connection, Intake intake, Cancellation cancellation, long readTimeout) {
        this.connection = connection;
        this.intake = intake;
        this.cancellation = cancellation;
        this.readTimeout = readTimeout;
        this.holding = new Holding(connection.settings().transit());
    }

    /** Chooses what {@link #hold} counts against, before the application has the tunnel. */
    final void drawOn(Holding other) {
        holding = other;
    }

    // These three are called one at a time.

    protected abstract void write(byte[] bytes, int offset, int count) throws IOException;

    protected abstract void flush() throws IOException;

    protected abstract void endOutput() throws IOException;

    /** Ends the output in good order, and then the application's use of the tunnel. */
    public final void finish() throws IOException {
        output.close();
        reclaim();
    }

    /** Waits for a read on another thread to end, and fails all later use. */
    public final void reclaim() {
        output.closed = true;
        input.close();
        input.awaitReader();
        holding.end();
    }

    @Override
    public final boolean hold(long bytes) {
        return holding.set(bytes);
    }

    @Override
    public final InputStream input() {
        return input;
    }

    @Override
    public final OutputStream output() {
        return output;
    }

    @Override
    public final void readTimeout(Duration timeout) {
        readTimeout = Settings.orNever("readTimeout", timeout);
    }

    @Override
    public final Cancellation cancellation() {
        return cancellation;
    }

    @Override
    public final SocketAddress remoteAddress() {
        return connection.remoteAddress();
    }

    @Override
    public final Optional<SSLSession> tlsSession() {
        return connection.tlsSession();
    }

    private final class Input extends BulkInputStream {
        private volatile boolean closed;

        @Override
        protected synchronized int readSome(byte[] into, int offset, int count) throws IOException {
            for (long deadline = 0; ; ) {
                if (closed) {
                    throw new IOException("the tunnel's input is closed");
                }
                int taken = intake.take(into, offset, count);
                if (taken != 0) {
                    return taken;
                }
                long timeout = readTimeout;
                if (deadline == 0) {
                    deadline = Clock.plus(Clock.coarse() + Clock.TICK_NANOS, timeout);
                } else if (Clock.coarse() >= deadline) {
                    throw new SocketTimeoutException("the peer sent nothing for " + Clock.describe(timeout));
                }
                await(deadline);
            }
        }

        private void await(long deadline) throws InterruptedIOException {
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("interrupted while waiting for a tunnel's input");
            }
            // After a disconnect, the end of the input is about to say so in the way that a reader expects.
            Reason reason = cancellation.reason().orElse(null); // Read once: it may be set at any moment.
            boolean disconnected = reason == Reason.DISCONNECT;
            if (reason != null && !disconnected) {
                cancellation.throwIfCancelled();
            }
            intake.await(Inbox.WAITING_FOR, deadline, disconnected ? new Cancellation() : cancellation, () -> closed);
        }

        @Override
        public synchronized int available() {
            return closed ? 0 : intake.available();
        }

        @Override
        public void close() {
            closed = true;
            intake.wake();
        }

        synchronized void awaitReader() {}
    }

    private final class Output extends BulkOutputStream {
        private volatile boolean closed;

        @Override
        protected synchronized void writeSome(byte[] bytes, int offset, int count) throws IOException {
            if (closed) {
                throw new IOException("the tunnel's output is closed");
            }
            OpenTunnel.this.write(bytes, offset, count);
        }

        @Override
        public synchronized void flush() throws IOException {
            if (!closed) {
                OpenTunnel.this.flush();
            }
        }

        @Override
        public synchronized void close() throws IOException {
            if (!closed) {
                closed = true;
                endOutput();
            }
        }
    }
}
