package dev.treadle.server;

import dev.treadle.concurrent.Registration;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.exchange.OpenConnections;
import dev.treadle.internal.exchange.Service;
import java.io.IOException;
import java.lang.System.Logger.Level;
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

    private final OpenConnections connections;
    private final List<Entrance> entrances = new ArrayList<>();
    private final List<Registration> registrations = new ArrayList<>();
    private final CountDownLatch closed = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final Thread thread;
    private final Thread exitHook;

    // Each only ever moves earlier, under the monitor.
    private volatile long closeAt = Clock.NEVER;
    private volatile long cancelAt = Clock.NEVER;

    private String announcement = "";

    Supervisor(OpenConnections connections, long exitDelay, long grace) {
        this.connections = connections;
        Thread.Builder threads = Thread.ofPlatform().daemon(false).inheritInheritableThreadLocals(false);
        thread = threads.name("treadle-server").unstarted(this::run);
        exitHook = threads.name("treadle-exit").unstarted(() -> {
            Log.jvmIsExiting();
            requestStop(exitDelay, grace);
            awaitStopUninterruptibly();
        });
    }

    /** Adds a way in to a service, which the stop closes. */
    Entrance open(Service service, Opening.Steps steps) throws IOException {
        entrances.add(new Entrance(service, steps));
        return entrances.getLast();
    }

    /** Takes something to close at the end of the stop, before what was taken earlier. */
    void hold(Registration registration) {
        registrations.add(registration);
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

    /** Waits until no connection is accepted, unless the server has yet to start. */
    void awaitClosed() {
        try {
            if (thread.isAlive() && !thread.equals(Thread.currentThread())) {
                closed.await();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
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
            entrances.forEach(Entrance::close);
            closed.countDown();
            connections.stop();
            if (!awaitNoConnections(() -> cancelAt)) {
                connections.cancel();
                LOG.log(
                        Level.WARNING,
                        "the grace period (stopGrace, or as given to stop) is over; connections to cancel: "
                                + connections.size());
                long end = Clock.exact() + OpenConnections.UNWIND_NANOS;
                if (!awaitNoConnections(() -> end)) {
                    connections.abort();
                }
            }
        } finally {
            entrances.forEach(Entrance::release);
            registrations.reversed().forEach(Supervisor::release);
            removeExitHook();
            closed.countDown();
            stopped.countDown();
        }
    }

    /** Some are the application's, and whoever waits for the stop must not depend on them. */
    private static void release(Registration registration) {
        try {
            registration.close();
        } catch (Throwable e) {
            LOG.survive("an observer or a watch failed to stop", e);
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
