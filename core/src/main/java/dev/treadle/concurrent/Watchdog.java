package dev.treadle.concurrent;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.base.Threads;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
    private static final long TICK_NANOS = 200_000_000;
    private static final int MAX_REPORTED = 4;

    // Guarded by the class.
    private static final List<AtomicLong> PATIENCES = new ArrayList<>();

    private static volatile @Nullable Watchdog running;

    private final Thread thread = Threads.daemon("treadle-watchdog", this::watch);
    private volatile long patience;
    private volatile long stalledNanos;

    private enum Cause {
        COMPUTING(
                "is computing",
                "Run that work on platform threads: give the route Execution.pool, or wrap the step in its call."),
        INITIALISING(
                "is in a static initialiser",
                "A class initialiser pins its carrier, and so does every thread that waits for it."
                        + " Initialise the class before the server starts."),
        PINNED("is waiting while pinned by a native frame", "Make that call on platform threads, with Execution.pool."),
        NATIVE("is in a native call, such as file I/O", "Make that call on platform threads, with Execution.pool."),
        HELD_BY_JVM(
                "is waiting inside the JVM, most likely for another thread to initialise a class",
                "Initialise the class before the server starts.");

        final String doing;
        final String remedy;

        Cause(String doing, String remedy) {
            this.doing = doing;
            this.remedy = remedy;
        }
    }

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
                LOG.survive("the watchdog failed, and goes on", e);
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
        Duration cpuBefore = null;
        boolean reported = false;
        try {
            for (long stalled = TICK_NANOS; tick() && canary.isAlive(); stalled += TICK_NANOS) {
                stalledNanos = stalled;
                if (cpuBefore == null) {
                    cpuBefore = processCpu();
                } else if (!reported && stalled >= patience) {
                    reported = true;
                    report(stalled, processCpu().minus(cpuBefore).toNanos() > stalled / 10);
                }
            }
        } finally {
            stalledNanos = 0;
        }
    }

    private static Duration processCpu() {
        // Where the system does not say, the time that has passed stands in, which reads as a busy process.
        return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ofNanos(Clock.exact()));
    }

    private static void report(long stalled, boolean busy) {
        Map<String, Integer> holders = new LinkedHashMap<>();
        Roots.forEach(root -> findHolders(root, root, busy, holders));
        StringBuilder text = new StringBuilder(
                "no virtual thread could start for " + Clock.describe(stalled) + ", because every carrier is held");
        holders.entrySet().stream()
                .limit(MAX_REPORTED)
                .forEach(holder -> text.append("\n" + holder.getValue() + " by " + holder.getKey()));
        if (holders.isEmpty()) {
            text.append(" by threads that are not requests. `jcmd "
                    + ProcessHandle.current().pid()
                    + " Thread.print` shows them; run that work on platform threads.");
        }
        LOG.repeated(Level.WARNING, "stall", text.toString(), null);
    }

    private static void findHolders(Task root, Task task, boolean busy, Map<String, Integer> holders) {
        Thread thread = task.thread();
        if (thread != null && task.equals(task.base()) && Stacks.hasCarrier(thread)) {
            List<StackTraceElement> stack = List.of(thread.getStackTrace());
            Cause cause = cause(thread, stack, busy);
            String holder = root.description() + ", which " + cause.doing + ". " + cause.remedy + Stacks.format(stack);
            holders.merge(holder, 1, Integer::sum);
        }
        task.children().forEach(child -> findHolders(root, child, busy, holders));
    }

    private static Cause cause(Thread thread, List<StackTraceElement> stack, boolean busy) {
        if (stack.stream().anyMatch(frame -> frame.getMethodName().equals("<clinit>"))) {
            return Cause.INITIALISING;
        }
        if (thread.getState() != Thread.State.RUNNABLE) {
            return Cause.PINNED;
        }
        if (busy) {
            return Cause.COMPUTING;
        }
        boolean inNative = !stack.isEmpty()
                && (stack.getFirst().isNativeMethod()
                        || stack.getFirst().getClassName().startsWith("java.lang.invoke."));
        return inNative ? Cause.NATIVE : Cause.HELD_BY_JVM;
    }
}
