package dev.treadle.internal.net;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Accepts connections on a loop, and deals them out to all loops. */
public final class Acceptor implements Selectable {
    /** A flood of new connections must leave the loop time for the open ones. */
    private static final int ACCEPTS_PER_TURN = 256;

    /** Takes what an acceptor produces. */
    public interface Sink {
        /** Called on a loop. The sink starts or closes the connection. */
        void accepted(Connection connection);

        /** Called on the clock's thread when accepting has failed, almost always for lack of descriptors. */
        void makeRoom();
    }

    private final Engine engine;
    private final Loop loop;
    private final ServerSocketChannel channel;
    private final SelectionKey key;
    private final ConnectionSettings settings;
    private final Sink sink;
    private final SpareDescriptors spares = new SpareDescriptors();

    /** Why accepting is paused. The connection stays queued, so retrying at once would spin. */
    private volatile @Nullable IOException pausedBy;

    /** Starts to accept on a bound channel, which it takes over. */
    public Acceptor(Engine engine, ServerSocketChannel channel, ConnectionSettings settings, Sink sink)
            throws IOException {
        this.engine = engine;
        this.loop = engine.nextLoop();
        this.channel = channel;
        this.settings = settings;
        this.sink = sink;
        key = loop.register(channel.configureBlocking(false));
        key.attach(this);
        resume();
    }

    private void resume() throws IOException {
        spares.take();
        key.interestOps(SelectionKey.OP_ACCEPT);
        loop.wake();
    }

    @Override
    public void ready(int operations, ByteBuffer scratch) {
        accept(ACCEPTS_PER_TURN);
    }

    private void accept(int most) {
        try {
            SocketChannel accepted;
            for (int i = 0; i < most && (accepted = channel.accept()) != null; i++) {
                Connection connection = SocketConnection.open(engine.nextLoop(), accepted, settings);
                if (connection != null) {
                    sink.accepted(connection);
                }
            }
        } catch (IOException e) {
            spares.free();
            if (key.isValid()) {
                key.interestOps(0);
            }
            pausedBy = e;
        }
    }

    @Override
    public void sweep(long now) {
        IOException cause = pausedBy;
        if (cause == null) {
            return;
        }
        sink.makeRoom();
        Engine.LOG.repeated(
                Level.WARNING,
                "accept",
                "accepting paused: " + cause.getMessage() + ". The oldest idle connections are being closed;"
                        + " if this goes on, raise the limit on open files (ulimit -n)",
                null);
        loop.execute(this::retry);
    }

    private void retry() {
        if (channel.isOpen()) {
            pausedBy = null;
            try {
                resume();
            } catch (IOException e) {
                pausedBy = e;
            }
        }
    }

    /** Takes the connections that the kernel has completed already, then frees the address. */
    public void close() {
        CountDownLatch done = new CountDownLatch(1);
        loop.execute(() -> {
            try {
                if (channel.isOpen()) {
                    accept(Integer.MAX_VALUE);
                }
                closeChannel();

            } finally {
                loop.afterSelect(done::countDown); // A registered channel keeps its descriptor until then.
            }
        });
        try {
            // If handlers hold every carrier, the stop must go on without the loop.
            if (!done.await(1, TimeUnit.SECONDS)) {
                Engine.LOG.log(Level.WARNING, "every carrier thread is busy; an address stays bound until one is free");
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        closeChannel();
    }

    private void closeChannel() {
        try {
            channel.close();
        } catch (IOException e) {
            Engine.LOG.survive("closing a listener failed", e);
        }
        spares.close();
    }
}
