package dev.treadle.internal.net;

import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.WritableByteChannel;
import java.util.Objects;
import java.util.Optional;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** A non-blocking byte stream on a loop. The loop fills its {@link Inbox}; any thread writes through its {@link Outbox}. */
public abstract sealed class Connection implements Selectable permits SocketConnection, MemoryConnection {
    /** What is spoken on a connection. These are called on loops and on the clock's thread, and must not wait. */
    public interface Protocol {
        /** The inbox has news and had no reader. The callee is now its reader, and starts a thread for it. */
        void readable();

        /** No more input will come: the peer has closed its side, or the connection is closed. It can come twice. */
        void inputEnded();

        /** The outbox, whose monitor the caller holds, has tried to write, and may have room again. */
        default void drained() {}

        /** Time has passed. */
        void sweep(long now);
    }

    private final Loop loop;
    private final ConnectionSettings settings;
    private final Inbox inbox = new Inbox(this);
    private final Outbox outbox = new Outbox(this);

    // Each is set by the connection's opening, before any thread that uses it is started or woken.
    private SocketAddress localAddress;
    private SocketAddress remoteAddress;
    private @Nullable TlsRecords tls;

    private volatile @Nullable Protocol protocol;

    private volatile boolean closing;
    private volatile @Nullable IOException failure;

    Connection(Loop loop, ConnectionSettings settings, SocketAddress localAddress, SocketAddress remoteAddress) {
        this.localAddress = localAddress;
        this.remoteAddress = remoteAddress;
        this.loop = loop;
        this.settings = settings;
    }

    /** Whether this side opened it. */
    @Override
    public boolean isOutbound() {
        return false;
    }

    /** Starts to read. */
    public abstract void start();

    /** Chooses whether a close, even one by the death of this process, is a reset that drops unsent bytes. */
    public abstract void resetOnClose(boolean reset);

    /** Reads what has arrived, or returns -1 at the end of the input. */
    abstract int receive(ByteBuffer into) throws IOException;

    /** Writes as much as there is room for. */
    abstract long send(ByteBuffer[] parts) throws IOException;

    /** The socket, if the kernel can copy a file straight to it. */
    @Nullable
    WritableByteChannel fileTarget() {
        return null;
    }

    abstract void shutdownChannel() throws IOException;

    /** Asks for calls of {@link #ready} while an operation is possible. */
    abstract void watch(int operation);

    abstract void ignore(int operation);

    abstract void closeChannel();

    /** Names the protocol. This comes before any other use, and later only from the reader. */
    public final void attach(Protocol speaker) {
        protocol = speaker;
    }

    /** Starts a reader unless there is one, so that the protocol looks at what is due. */
    public final void wakeReader() {
        if (inbox.claim()) {
            protocol().readable();
        }
    }

    public final SocketAddress localAddress() {
        return localAddress;
    }

    public final SocketAddress remoteAddress() {
        return remoteAddress;
    }

    /** Takes on the addresses of the connection that a proxy is passing on. */
    public final void standFor(SocketAddress remote, SocketAddress local) {
        remoteAddress = remote;
        localAddress = local;
    }

    public final Optional<SSLSession> tlsSession() {
        return tls == null ? Optional.empty() : Optional.of(tls.session());
    }

    /** Whether {@link Outbox#transfer} can be used. */
    public final boolean takesFiles() {
        return tls == null && fileTarget() != null;
    }

    /** Tells the peer that nothing more will be written. The caller has flushed. */
    public final void shutdownOutput() throws IOException {
        if (tls == null) {
            shutdownChannel();
        } else {
            tls.close(true);
        }
    }

    /** Tells a TLS peer that the coming close cuts nothing short. The caller has flushed. */
    public final void announceClose() throws IOException {
        if (tls != null) {
            tls.close(false);
        }
    }

    /** Writes as much as there is room for, and returns how much the socket took. The caller holds the outbox. */
    final long write(ByteBuffer[] parts) throws IOException {
        return tls == null ? send(parts) : tls.write(parts);
    }

    /** Bytes that {@link #write} has consumed and the socket has not taken. */
    final int unsentBytes() {
        return tls == null ? 0 : tls.unsentBytes();
    }

    /** Switches to TLS on the loop, between two reads. The caller is the reader, and waits for {@code done}. */
    final void startTls(TlsRecords records, Runnable done) {
        loop.execute(() -> {
            try {
                tls = records;
                ByteBuffer early = inbox.takeAll();
                for (int end = early.limit(); early.position() < end; ) {
                    decrypt(records, early.limit(Math.min(end, early.position() + Loop.READ_BYTES)));
                }
                if (inbox.hasEnded() && records.isInRecord()) {
                    close();
                }
            } catch (IOException e) {
                failure = e;
                close();
            } catch (RuntimeException _) {
                close();
            } finally {
                done.run();
            }
        });
    }

    public final Inbox inbox() {
        return inbox;
    }

    public final Outbox outbox() {
        return outbox;
    }

    public final boolean isClosed() {
        return closing;
    }

    /** What broke the input, if anything did. */
    public final @Nullable IOException failure() {
        return failure;
    }

    /** Whether the input ended with no {@code close_notify}, so that a third party could have cut it short. */
    public final boolean mayBeTruncated() {
        return tls != null && !tls.peerClosed();
    }

    /**
     * Asks the kernel whether nothing has arrived, not even the end. It can consume a byte, so the caller closes a
     * connection that is not quiet.
     */
    public final boolean isQuiet() {
        try {
            return receive(ByteBuffer.allocate(1)) == 0;
        } catch (IOException _) {
            return false;
        }
    }

    /** Whether the loop will take another turn without being woken. */
    public final boolean isLoopAwake() {
        return loop.isAwake();
    }

    @Override
    public final void ready(int operations, ByteBuffer scratch) {
        if ((operations & SelectionKey.OP_WRITE) != 0) {
            ignore(SelectionKey.OP_WRITE);
            outbox.writable();
        }
        if ((operations & SelectionKey.OP_READ) != 0) {
            read(scratch);
        }
    }

    private void read(ByteBuffer scratch) {
        int room = inbox.room();
        if (room == 0) {
            return;
        }
        try {
            int count = receive(scratch.clear().limit(room));
            if (count < 0 && tls != null && tls.isInRecord()) {
                close(); // Bytes were lost, so a reader must not see an orderly end.
            } else if (count < 0) {
                ignore(SelectionKey.OP_READ);
                endInput();
            } else if (count > 0 && tls != null) {
                decrypt(tls, scratch.flip());
            } else {
                deliver(scratch);
            }
        } catch (IOException e) {
            if (!closing) {
                failure = e;
            }
            close();
        } catch (Throwable e) {
            close(); // Bytes may have been lost, and what follows them must not be read as a message.
            throw e;
        }
    }

    private void decrypt(TlsRecords records, ByteBuffer arrived) throws IOException {
        try {
            deliver(records.decrypt(arrived, loop.tlsWorkspace()));
        } catch (SSLException e) {
            logClose("tls", "TLS failed: " + Log.quote(String.valueOf(e.getMessage())));
            throw e;
        }
        if (records.peerClosed()) {
            ignore(SelectionKey.OP_READ);
            endInput();
        }
    }

    /** On a thread of its own: the caller may be the loop or the clock's thread, and a log handler can block. */
    final void logClose(String kind, String reason) {
        if (isOutbound()) {
            return; // Its caller gets an exception.
        }
        String line = "closed " + remoteAddress + ": " + reason;
        Threads.virtual("treadle-log", () -> Engine.LOG.repeated(Level.INFO, kind, line, null))
                .start();
    }

    private void deliver(ByteBuffer filled) {
        if (filled.position() > 0 && inbox.offer(filled, filled.position())) {
            protocol().readable();
        }
    }

    /** Runs a task on the loop, after one more read: what has reached the kernel is then in the inbox. */
    public final void afterRead(Runnable task) {
        loop.execute(() -> {
            read(loop.scratch());
            task.run();
        });
    }

    /** Tells the loop that threads other than the reader have begun, or ceased, to work for this connection. */
    public final void setBusy(boolean busy) {
        loop.countWorkers(busy ? 1 : -1);
    }

    /** Whether a run of work on this connection should {@link Engine#shareCarrier} before it goes on. */
    public final boolean isStarvingOthers() {
        return loop.isOverdue();
    }

    @Override
    public final void sweep(long now) {
        inbox.sweep(now);
        outbox.sweep(now);
        protocol().sweep(now);
    }

    /** Closes with a reset, which no peer takes for the end of a message. */
    public final void abort() {
        resetOnClose(true);
        close();
    }

    /** {@link #abort()}, with what its reader then finds as the {@link #failure}. */
    final void abort(IOException cause) {
        if (!closing && isOutbound()) {
            failure = cause;
        }
        abort();
    }

    /** Closes at once, from any thread, and ends every wait on this connection. Unflushed output is dropped. */
    public final void close() {
        // The JDK closes the channel by itself when a file transfer is interrupted, so its state does not say.
        if (closing) {
            return;
        }
        closing = true;
        closeChannel();
        outbox.closed();
        endInput();
    }

    private void endInput() {
        boolean reader = inbox.end();
        protocol().inputEnded();
        if (reader) {
            protocol().readable();
        }
    }

    final Loop loop() {
        return loop;
    }

    public final ConnectionSettings settings() {
        return settings;
    }

    public final Protocol protocol() {
        return Objects.requireNonNull(protocol);
    }
}
