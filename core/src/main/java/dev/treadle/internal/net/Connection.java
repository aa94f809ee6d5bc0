package dev.treadle.internal.net;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A non-blocking byte stream on a loop. The loop fills its {@link Inbox}; any thread writes through its {@link Outbox}. */
public abstract sealed class Connection implements Selectable permits SocketConnection, MemoryConnection {
    /** What is spoken on a connection. These are called on loops and on the clock's thread, and must not wait. */
    public interface Protocol {
        /** The inbox has news and had no reader. The callee is now its reader, and starts a thread for it. */
        void readable();

        /** No more input will come: the peer has closed its side, or the connection is closed. It can come twice. */
        void inputEnded();

        /** Time has passed. */
        void sweep(long now);
    }

    private final Loop loop;
    private final ConnectionSettings settings;
    private final Inbox inbox = new Inbox(this);
    private final Outbox outbox = new Outbox(this);

    // Set before the loop can find this connection, which publishes it.
    private @Nullable Protocol protocol;

    private volatile boolean closing;

    Connection(Loop loop, ConnectionSettings settings) {
        this.loop = loop;
        this.settings = settings;
    }

    /** Starts to read. */
    public abstract void start();

    public abstract SocketAddress localAddress();

    public abstract SocketAddress remoteAddress();

    /** Tells the peer that nothing more will be written. The caller has flushed. */
    public abstract void shutdownOutput() throws IOException;

    /** Chooses whether a close, even one by the death of this process, is a reset that drops unsent bytes. */
    public abstract void resetOnClose(boolean reset);

    /** Reads what has arrived, or returns -1 at the end of the input. */
    abstract int receive(ByteBuffer into) throws IOException;

    /** Writes as much as there is room for. */
    abstract long send(ByteBuffer[] parts) throws IOException;

    abstract long send(FileChannel file, long position, long count) throws IOException;

    /** Asks for calls of {@link #ready} while an operation is possible. */
    abstract void watch(int operation);

    abstract void ignore(int operation);

    abstract void closeChannel();

    /** Names the protocol. This comes before any other use. */
    public final void attach(Protocol speaker) {
        protocol = speaker;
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
            if (count < 0) {
                ignore(SelectionKey.OP_READ);
                endInput();
            } else if (count > 0 && inbox.offer(scratch, count)) {
                protocol().readable();
            }
        } catch (IOException _) {
            close();
        } catch (Throwable e) {
            close(); // Bytes may have been lost, and what follows them must not be read as a message.
            throw e;
        }
    }

    /** Runs a task on the loop, after one more read: what has reached the kernel is then in the inbox. */
    public final void afterRead(Runnable task) {
        loop.execute(() -> {
            read(loop.scratch());
            task.run();
        });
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

    final ConnectionSettings settings() {
        return settings;
    }

    private Protocol protocol() {
        return Objects.requireNonNull(protocol);
    }
}
