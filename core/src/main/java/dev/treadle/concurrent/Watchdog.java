package dev.treadle.concurrent;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.base.Threads;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Notices when no virtual thread can run because every carrier is held, and logs who holds them and what to do about
 * it, once for each such stall. A server starts it; all servers of a process share it.
 *
 * <p>It starts an empty virtual thread a few times a second, and sees how long that takes to run.
 */
public final class Watchdog {
    private static final Log LOG = new Log("dev.treadle.watchdog");
    private static final String FAILED = "the watchdog failed, and goes on";
    private static final long TICK_NANOS = 200_000_000;

    // Guarded by the class.
    private static final List<AtomicLong> PATIENCES = new ArrayList<>();

    private static volatile @Nullable Watchdog running;

    private final Thread thread = Threads.daemon("treadle-watchdog", this::watch);
    private volatile long patience;
    private volatile long stalledNanos;

    private Watchdog() {}

    /** Watches until the registration is closed, and reports a stall once it has lasted this long. */
    public static synchronized Registration start(Duration patience) {
        AtomicLong wanted = new AtomicLong(Settings.positive("patience", patience));
        PATIENCES.add(wanted);
        adjust();
        return () -> {
            synchronized (Watchdog.class) {
                PATIENCES.remove(wanted);
                adjust();
            }
        };
    }

    /** How long no virtual thread has been able to start: zero when all is well, or no watchdog is running. */
    public static Duration stalledFor() {
        Watchdog watchdog = running;
        return Duration.ofNanos(watchdog == null ? 0 : watchdog.stalledNanos);
    }

    private static void adjust() {
        Watchdog current = running;
        if (PATIENCES.isEmpty()) {
            running = null;
            LockSupport.unpark(current == null ? null : current.thread);
            return;
        }
        Watchdog watchdog = current == null ? new Watchdog() : current;
        watchdog.patience = Clock.NEVER;
        for (AtomicLong wanted : PATIENCES) {
            watchdog.patience = Math.min(watchdog.patience, wanted.get());
        }
        if (current == null) {
            running = watchdog;
            watchdog.thread.start();
        }
    }

    private void watch() {
        while (tick()) {
            try {
                probe();
            } catch (Throwable e) {
                LOG.survive(FAILED, e);
            }
        }
    }

    private boolean tick() {
        Thread.interrupted();
        LockSupport.parkNanos(TICK_NANOS);
        return equals(running);
    }

    /** Counts its own ticks and not the time, so that a pause of the whole JVM is not taken for a stall. */
    private void probe() {
        Thread canary = Threads.virtual("treadle-canary", () -> {});
        canary.start();
        boolean reported = false;
        try {
            for (long stalled = TICK_NANOS; tick() && canary.isAlive(); stalled += TICK_NANOS) {
                stalledNanos = stalled;
                if (!reported && stalled >= patience) {
                    reported = true;
                    LOG.repeated(Level.WARNING, "stall", StallReport.describe(stalled), null);
                }
            }
        } finally {
            stalledNanos = 0;
        }
    }
}
