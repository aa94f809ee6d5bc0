package dev.treadle.server;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.exchange.OpenConnections;
import dev.treadle.internal.exchange.Service;
import dev.treadle.internal.http1.ServerConnection;
import dev.treadle.internal.net.Acceptor;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Engine;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Holds a running server's resources and takes it through its stop. It has a platform thread, which keeps the JVM alive
 * and keeps the stop's deadline even when handlers fill every carrier.
 */
final class Supervisor {
    private static final Log LOG = new Log("dev.treadle.server");

    /** How long cancelled handlers get to answer and clean up. */
    private static final long UNWIND_NANOS = 1_000_000_000;

    private final Engine engine;
    private final OpenConnections connections;
    private final List<ListenSocket> sockets = new ArrayList<>();
    private final List<Acceptor> acceptors = new ArrayList<>();
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final Thread thread;
    private final Thread exitHook;

    // Each only ever moves earlier, under the monitor.
    private volatile long closeAt = Clock.NEVER;
    private volatile long cancelAt = Clock.NEVER;

    private String announcement = "";

    private record Admission(Service service) implements Acceptor.Sink {
        @Override
        public void accepted(Connection connection) {
            ServerConnection.start(service, connection);
        }

        @Override
        public void makeRoom() {
            service.connections().evictOldest();
        }
    }

    Supervisor(OpenConnections connections, long exitDelay, long grace) throws IOException {
        this.connections = connections;
        this.engine = Engine.acquire();
        Thread.Builder threads = Thread.ofPlatform().daemon(false).inheritInheritableThreadLocals(false);
        thread = threads.name("treadle-server").unstarted(this::run);
        exitHook = threads.name("treadle-exit").unstarted(() -> {
            Log.jvmIsExiting();
            requestStop(exitDelay, grace);
            awaitStopUninterruptibly();
        });
    }

    /** Binds one more listener, and returns its address. */
    SocketAddress bind(SocketAddress address) throws IOException {
        sockets.add(ListenSocket.bind(address));
        return sockets.getLast().address();
    }

    /** Starts to accept on each listener, for the service at the same index. */
    void serve(List<Service> services) throws IOException {
        for (int i = 0; i < sockets.size(); i++) {
            Service service = services.get(i);
            long writeTimeout = service.settings().writeTimeout();
            acceptors.add(new Acceptor(engine, sockets.get(i).channel(), writeTimeout, new Admission(service)));
        }
    }

    void start(String line, boolean stopOnExit) {
        announcement = line;
        if (stopOnExit) {
            Runtime.getRuntime().addShutdownHook(exitHook);
        }
        thread.start();
    }

    /** Goes on serving for {@code delay}, then gives running requests {@code grace}. A second call can only hurry. */
    synchronized void requestStop(long delay, long grace) {
        connections.drain();
        closeAt = Math.min(closeAt, Math.min(Clock.plus(Clock.exact(), delay), Clock.NEVER - 1));
        cancelAt = Math.min(cancelAt, Clock.plus(Math.max(closeAt, Clock.exact()), grace));
        LockSupport.unpark(thread);
    }

    void awaitStop() throws InterruptedException {
        stopped.await();
    }

    /** An interrupt ends the grace period, as in {@code ExecutorService.close}. */
    void awaitStopUninterruptibly() {
        boolean interrupted = false;
        while (stopped.getCount() > 0) {
            try {
                awaitStop();
            } catch (InterruptedException _) {
                interrupted = true;
                requestStop(0, 0);
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try {
            LOG.log(Level.INFO, announcement);
            for (long left; (left = closeAt - Clock.exact()) > 0; Thread.interrupted()) {
                LockSupport.parkNanos(this, left);
            }
        } finally {
            stop();
        }
    }

    /** Also undoes a start that failed half-way. */
    void stop() {
        try {
            closeListeners();
            connections.stop();
            if (!awaitNoConnections(() -> cancelAt)) {
                connections.cancel();
                LOG.log(
                        Level.WARNING,
                        "the grace period (stopGrace, or as given to stop) is over; connections to cancel: "
                                + connections.size());
                long end = Clock.exact() + UNWIND_NANOS;
                if (!awaitNoConnections(() -> end)) {
                    connections.abort();
                }
            }
        } finally {
            engine.release();
            removeExitHook();
            stopped.countDown();
        }
    }

    private void closeListeners() {
        for (int i = 0; i < sockets.size(); i++) {
            try {
                // First, while the socket still answers: after that, a successor may have put its own file there.
                sockets.get(i).unlink();
            } catch (IOException e) {
                LOG.fault("removing a socket file failed", e);
            }
            if (i < acceptors.size()) {
                acceptors.get(i).close();
            } else {
                sockets.get(i).closeUnused();
            }
        }
    }

    private boolean awaitNoConnections(LongSupplier deadline) {
        for (long left; connections.size() > 0 && (left = deadline.getAsLong() - Clock.exact()) > 0; ) {
            Thread.interrupted();
            LockSupport.parkNanos(this, left);
        }
        return connections.size() == 0;
    }

    private void removeExitHook() {
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException _) {
            // The JVM is exiting, and the hook is waiting for this stop.
        }
    }
}
