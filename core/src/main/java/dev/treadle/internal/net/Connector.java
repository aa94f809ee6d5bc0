package dev.treadle.internal.net;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.Clock;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.locks.LockSupport;

/**
 * Connects to the first of a host's addresses that answers. The next is tried as soon as one fails, or beside it after a
 * quarter of a second (RFC 8305 §5), so an address that swallows packets costs no timeout.
 */
public final class Connector implements Selectable {
    private static final long STAGGER_NANOS = 250_000_000;
    private static final long BACKLOG_PAUSE_NANOS = 10_000_000;

    private final Loop loop;
    private final Thread thread = Thread.currentThread();
    private final Queue<SocketAddress> untried;
    private final Map<SocketChannel, SocketAddress> trying = new LinkedHashMap<>();
    private final List<String> failures = new ArrayList<>();
    private long nextStart;

    private Connector(Loop loop, List<SocketAddress> addresses) {
        this.loop = loop;
        this.untried = new ArrayDeque<>(addresses);
    }

    /**
     * Returns a connection that has not been started.
     *
     * @throws ConnectException with what each address said
     * @throws SocketTimeoutException at the deadline
     */
    public static Connection connect(
            Engine engine,
            List<SocketAddress> addresses,
            ConnectionSettings settings,
            long deadline,
            Cancellation signal)
            throws IOException {
        engine.watchLoops();
        Connector connector = new Connector(engine.nextLoop(), addresses);
        connector.loop.countWorkers(1);
        try {
            SocketChannel channel = connector.race(deadline, signal);
            Connection connection = new SocketConnection(connector.loop, channel, settings, true);
            connector.trying.remove(channel);
            return connection;
        } finally {
            connector.loop.countWorkers(-1);
            for (SocketChannel loser : connector.trying.keySet()) {
                loser.close();
            }
            connector.loop.wake();
        }
    }

    private SocketChannel race(long deadline, Cancellation signal) throws IOException {
        while (true) {
            signal.throwIfCancelled();
            long now = Clock.exact();
            if (!untried.isEmpty() && now >= nextStart) {
                nextStart = now + Math.min(STAGGER_NANOS, (deadline - now) / untried.size());
                start(untried.remove());
            }
            for (SocketChannel channel : List.copyOf(trying.keySet())) {
                if (isConnected(channel)) {
                    return channel;
                }
            }
            if (trying.isEmpty() && untried.isEmpty()) {
                throw new ConnectException(String.join("; ", failures));
            }
            if (now >= deadline) {
                throw new SocketTimeoutException("no answer from " + (trying.isEmpty() ? untried : trying.values()));
            }
            signal.park("a connection", (untried.isEmpty() ? deadline : Math.min(deadline, nextStart)) - now);
        }
    }

    private void start(SocketAddress address) throws IOException {
        SocketChannel channel = address instanceof InetSocketAddress
                ? SocketChannel.open()
                : SocketChannel.open(StandardProtocolFamily.UNIX);
        trying.put(channel, address);
        try {
            if (address instanceof InetSocketAddress) {
                channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
            }
            channel.configureBlocking(false);
            // On loopback it is done by now, and needs no loop.
            if (!channel.connect(address) && !channel.finishConnect()) {
                SelectionKey key = loop.register(channel);
                key.attach(this);
                key.interestOps(SelectionKey.OP_CONNECT);
                loop.wake();
            }
        } catch (IOException | UnsupportedAddressTypeException e) {
            giveUp(channel, e);
            if (isBacklogFull(address, e)) {
                failures.removeLast();
                untried.add(address);
                nextStart = Clock.exact() + BACKLOG_PAUSE_NANOS;
            }
        }
    }

    /** Where TCP would wait, a Unix socket fails with EAGAIN, which has the same type as a missing file's failure. */
    private static boolean isBacklogFull(SocketAddress address, Exception failure) {
        return address instanceof UnixDomainSocketAddress unix
                && failure.getClass() == SocketException.class
                && Files.exists(unix.getPath());
    }

    private boolean isConnected(SocketChannel channel) throws IOException {
        try {
            return channel.finishConnect();
        } catch (IOException e) {
            giveUp(channel, e);
            return false;
        }
    }

    private void giveUp(SocketChannel channel, Exception cause) throws IOException {
        failures.add(trying.remove(channel) + ": " + Objects.requireNonNullElse(cause.getMessage(), cause.toString()));
        nextStart = 0;
        channel.close();
    }

    @Override
    public void ready(int operations, ByteBuffer scratch) {
        LockSupport.unpark(thread);
    }

    @Override
    public void sweep(long now) {}

    @Override
    public boolean isOutbound() {
        return true;
    }
}
