package dev.treadle.internal.net;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import org.jspecify.annotations.Nullable;

/** A connection over TCP or a Unix socket, registered once with its loop's selector. */
final class SocketConnection extends Connection {
    private final SocketChannel channel;
    private final SelectionKey key;
    private final boolean tcp;
    private final boolean outbound;

    SocketConnection(Loop loop, SocketChannel channel, ConnectionSettings settings, boolean outbound)
            throws IOException {
        super(loop, settings, channel.getLocalAddress(), channel.getRemoteAddress());
        this.channel = channel;
        this.outbound = outbound;
        this.tcp = localAddress() instanceof InetSocketAddress;
        if (tcp) {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        }
        this.key = loop.register(channel.configureBlocking(false));
    }

    /** Returns null, having closed the channel, if the peer has gone already. */
    static @Nullable Connection open(Loop loop, SocketChannel channel, ConnectionSettings settings) throws IOException {
        Connection connection = null;
        try {
            connection = new SocketConnection(loop, channel, settings, false);
        } catch (IOException _) {
            // Some systems refuse options on a socket that was reset.
        } finally {
            if (connection == null) {
                channel.close();
            }
        }
        return connection;
    }

    @Override
    public boolean isOutbound() {
        return outbound;
    }

    @Override
    public void start() {
        key.attach(this);
        watch(SelectionKey.OP_READ);
    }

    @Override
    int receive(ByteBuffer into) throws IOException {
        return channel.read(into);
    }

    @Override
    long send(ByteBuffer[] parts) throws IOException {
        return parts.length == 1 ? channel.write(parts[0]) : channel.write(parts);
    }

    @Override
    WritableByteChannel fileTarget() {
        return channel;
    }

    @Override
    void shutdownChannel() throws IOException {
        channel.shutdownOutput();
    }

    @Override
    public void resetOnClose(boolean reset) {
        try {
            if (tcp) {
                channel.setOption(StandardSocketOptions.SO_LINGER, reset ? 0 : -1);
            }
        } catch (IOException _) {
            // It is closed already.
        }
    }

    @Override
    void closeChannel() {
        try {
            channel.close();
        } catch (IOException e) {
            Engine.LOG.survive("closing a socket failed", e);
        }
        loop().wake();
    }

    @Override
    void watch(int operation) {
        try {
            key.interestOpsOr(operation);
            loop().wake();
        } catch (CancelledKeyException _) {
            // close() ends the wait instead.
        }
    }

    @Override
    void ignore(int operation) {
        try {
            key.interestOpsAnd(~operation);
        } catch (CancelledKeyException _) {
            // A closed channel reports nothing anyway.
        }
    }
}
