package dev.treadle.internal.net;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A non-blocking socket on a loop. The loop fills its {@link Inbox}; any thread writes through its {@link Outbox}. */
public final class Connection implements Selectable {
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
    private final SocketChannel channel;
    private final SelectionKey key;
    private final SocketAddress localAddress;
    private final SocketAddress remoteAddress;
    private final Inbox inbox = new Inbox(this);
    private final Outbox outbox;

    // Set before the key has an attachment or an interest, which publishes it.
    private @Nullable Protocol protocol;

    private volatile boolean closing;

    private Connection(Loop loop, SocketChannel channel, long writeTimeout) throws IOException {
        this.loop = loop;
        this.channel = channel;
        this.localAddress = channel.getLocalAddress();
        this.remoteAddress = channel.getRemoteAddress();
        this.outbox = new Outbox(this, writeTimeout);
        if (isTcp()) {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        }
        this.key = loop.register(channel.configureBlocking(false));
    }

    /** Returns null, having closed the channel, if the peer has gone already. */
    static @Nullable Connection open(Loop loop, SocketChannel channel, long writeTimeout) throws IOException {
        Connection connection = null;
        try {
            connection = new Connection(loop, channel, writeTimeout);
        } catch (IOException _) {
            // Some systems refuse options on a socket that was reset.
        } finally {
            if (connection == null) {
                channel.close();
            }
        }
        return connection;
    }

    /** Names the protocol. This comes before any other use. */
    public void attach(Protocol speaker) {
        protocol = speaker;
    }

    /** Starts to read. */
    public void start() {
        key.attach(this);
        watch(SelectionKey.OP_READ);
    }

    public Inbox inbox() {
        return inbox;
    }

    public Outbox outbox() {
        return outbox;
    }

    public SocketAddress localAddress() {
        return localAddress;
    }

    public SocketAddress remoteAddress() {
        return remoteAddress;
    }

    public boolean isClosed() {
        return closing;
    }

    @Override
    public void ready(int operations, ByteBuffer scratch) {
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
            int count = channel.read(scratch.clear().limit(room));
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
    public void afterRead(Runnable task) {
        loop.execute(() -> {
            read(loop.scratch());
            task.run();
        });
    }

    /** Whether a run of work on this connection should {@link Engine#shareCarrier} before it goes on. */
    public boolean isStarvingOthers() {
        return loop.isOverdue();
    }

    @Override
    public void sweep(long now) {
        inbox.sweep(now);
        outbox.sweep(now);
        protocol().sweep(now);
    }

    /** Tells the peer that nothing more will be written. The caller has flushed. */
    public void shutdownOutput() throws IOException {
        channel.shutdownOutput();
    }

    /** Chooses whether a close, even one by the death of this process, is a reset that drops unsent bytes. */
    public void resetOnClose(boolean reset) {
        try {
            if (isTcp()) {
                channel.setOption(StandardSocketOptions.SO_LINGER, reset ? 0 : -1);
            }
        } catch (IOException _) {
            // It is closed already.
        }
    }

    /** Closes with a reset, which no peer takes for the end of a message. */
    public void abort() {
        resetOnClose(true);
        close();
    }

    /** Closes at once, from any thread, and ends every wait on this connection. Unflushed output is dropped. */
    public void close() {
        // The JDK closes the channel by itself when a file transfer is interrupted, so its state does not say.
        if (closing) {
            return;
        }
        closing = true;
        try {
            channel.close();
        } catch (IOException e) {
            Engine.survive("closing a socket failed", e);
        }
        loop.wake();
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

    void watch(int operation) {
        try {
            key.interestOpsOr(operation);
            loop.wake();
        } catch (CancelledKeyException _) {
            // close() ends the wait instead.
        }
    }

    void ignore(int operation) {
        try {
            key.interestOpsAnd(~operation);
        } catch (CancelledKeyException _) {
            // A closed channel reports nothing anyway.
        }
    }

    Loop loop() {
        return loop;
    }

    SocketChannel channel() {
        return channel;
    }

    private Protocol protocol() {
        return Objects.requireNonNull(protocol);
    }

    private boolean isTcp() {
        return localAddress instanceof InetSocketAddress;
    }
}
