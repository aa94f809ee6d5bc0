package dev.treadle.internal.net;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The loops of this process, and the thread that keeps time for them. It runs while anything holds it. */
public final class Engine {
    static final Log LOG = new Log("dev.treadle.net");
    private static final String SWEEP_FAILED = "the timeout sweep failed";

    /** A sweep visits every connection, so it is spaced out by one tick for each this many, up to a second. */
    private static final int CONNECTIONS_PER_TICK = 1000;

    private static final int MAX_TICKS_PER_SWEEP = 10;

    // Guarded by the class.
    private static @Nullable Engine shared;
    private static int holders;

    private final List<Loop> loops = new ArrayList<>();
    private final AtomicInteger turn = new AtomicInteger();
    private final Thread ticker;
    private volatile boolean running = true;

    /** Empty until a connection is dialled. */
    private volatile List<StandIn> standIns = List.of();

    private Engine(boolean platform) throws IOException {
        Clock.tick();
        int carriers = Integer.getInteger(
                "jdk.virtualThreadScheduler.parallelism", Runtime.getRuntime().availableProcessors());
        try {
            // Selecting and reading are about a third of a small request's cost, so a loop can feed two carriers.
            for (int i = 0; i < (platform ? 1 : Math.ceilDiv(carriers, 2)); i++) {
                loops.add(Loop.start("treadle-loop-" + i, platform));
            }
        } catch (IOException e) {
            loops.forEach(Loop::stop);
            throw e;
        }
        // A platform thread, so that time passes even when handlers fill every carrier.
        ticker = Threads.daemon("treadle-clock", this::keepTime);
        ticker.start();
    }

    /** Starts the engine if it is not running. Each call needs one {@link #release}. */
    public static synchronized Engine acquire() throws IOException {
        if (shared == null) {
            shared = new Engine(false);
        }
        holders++;
        return shared;
    }

    /** An engine of the caller's own, which needs no carrier. It needs one {@link #release}. */
    public static Engine onPlatformThreads() throws IOException {
        return new Engine(true);
    }

    /** The last release ends the engine's threads and closes its selectors. */
    public void release() {
        synchronized (Engine.class) {
            if (equals(shared)) {
                if (--holders > 0) {
                    return;
                }
                shared = null;
            }
        }
        running = false;
        LockSupport.unpark(ticker);
        loops.forEach(Loop::stop);
    }

    /**
     * Lets threads in every queue of the scheduler run. A yield gives way only to those in this carrier's,
     * and a park this short can be over before they have had their turn, so it takes both.
     */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void shareCarrier() {
        Thread.yield();
        LockSupport.parkNanos(1);
    }

    /** Has the loops watched from now on, since a caller can hold the carrier that they need. */
    void watchLoops() {
        if (standIns.isEmpty()) {
            standIns = loops.stream().map(StandIn::new).toList();
        }
    }

    Loop nextLoop() {
        return loops.get(Math.floorMod(turn.getAndIncrement(), loops.size()));
    }

    private void keepTime() {
        for (int ticks = 1; running; ticks++) {
            LockSupport.parkNanos(Clock.TICK_NANOS);
            try {
                long now = Clock.tick();
                standIns.forEach(StandIn::check);
                int connections = 0;
                for (Loop loop : loops) {
                    connections += loop.size();
                }
                if (ticks >= Math.min(connections / CONNECTIONS_PER_TICK, MAX_TICKS_PER_SWEEP)) {
                    ticks = 0;
                    for (Loop loop : loops) {
                        loop.sweep(now);
                    }
                }
            } catch (Throwable e) {
                LOG.survive(SWEEP_FAILED, e);
            }
        }
    }
}
