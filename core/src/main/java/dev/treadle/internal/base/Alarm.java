package dev.treadle.internal.base;

import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An action at an exact time, on a platform thread, so that it comes even when handlers fill every carrier.
 *
 * <p>Nearly every alarm is cancelled. So the thread sleeps on until the earliest time it was ever given, and setting or
 * cancelling a later alarm wakes nothing. The JDK's timers wake their thread for each new first entry.
 */
public final class Alarm implements Comparable<Alarm> {
    private static final Log LOG = new Log("dev.treadle.concurrent");
    private static final String FAILED = "a timeout failed";
    private static final long IDLE_NANOS = 1_000_000_000;

    // Lock-free, because a virtual thread that is next in line for a lock may not get a carrier.
    private static final ConcurrentSkipListSet<Alarm> SET = new ConcurrentSkipListSet<>();
    private static final AtomicLong SEQUENCE = new AtomicLong();
    private static final AtomicLong WAKE_AT = new AtomicLong(Clock.NEVER);
    private static final AtomicReference<@Nullable Thread> RINGER = new AtomicReference<>();

    private final long time;
    private final long sequence = SEQUENCE.getAndIncrement();
    private final Runnable action;

    private Alarm(long time, Runnable action) {
        this.time = time;
        this.action = action;
    }

    /** {@code time} is on the scale of {@link Clock}. The action must not wait, or run the application's code. */
    public static Alarm at(long time, Runnable action) {
        Alarm alarm = new Alarm(time, action);
        SET.add(alarm);
        if (time < WAKE_AT.get() || RINGER.get() == null) {
            WAKE_AT.accumulateAndGet(time, Math::min);
            try {
                wake();
            } catch (Throwable e) {
                alarm.cancel();
                throw e;
            }
        }
        return alarm;
    }

    /** Makes sure that the action does not begin from now on. */
    public void cancel() {
        SET.remove(this);
    }

    private static void wake() {
        Thread ringer = RINGER.get();
        if (ringer == null) {
            Thread fresh = Threads.daemon("treadle-alarm", Alarm::ring);
            fresh.setContextClassLoader(Alarm.class.getClassLoader()); // Or it would keep an application's alive.
            ringer = RINGER.compareAndExchange(null, fresh);
            if (ringer == null) {
                start(fresh);
                return;
            }
        }
        LockSupport.unpark(ringer);
    }

    private static void start(Thread ringer) {
        try {
            ringer.start();
        } catch (Throwable e) {
            RINGER.set(null); // The next alarm tries again.
            throw e;
        }
    }

    /** Steps down and then looks for work; {@link #at} does the reverse. So one sees the other. */
    private static boolean retire() {
        RINGER.set(null);
        return WAKE_AT.get() == Clock.NEVER || !RINGER.compareAndSet(null, Thread.currentThread());
    }

    private static void ring() {
        while (true) {
            Thread.interrupted();
            long wakeAt = WAKE_AT.get();
            long now = Clock.exact();
            if (wakeAt <= now) {
                WAKE_AT.set(Clock.NEVER);
                try {
                    ringDue(now);
                } catch (Throwable e) {
                    LOG.survive(FAILED, e);
                    WAKE_AT.set(now); // Others may be due.
                    LockSupport.parkNanos(Clock.TICK_NANOS);
                }
            } else if (wakeAt != Clock.NEVER) {
                LockSupport.parkNanos(wakeAt - now);
            } else {
                LockSupport.parkNanos(IDLE_NANOS);
                if (WAKE_AT.get() == Clock.NEVER && retire()) {
                    return;
                }
            }
        }
    }

    private static void ringDue(long now) {
        for (Alarm alarm : SET) {
            if (alarm.time > now) {
                WAKE_AT.accumulateAndGet(alarm.time, Math::min);
                return;
            }
            if (SET.remove(alarm)) {
                try {
                    alarm.action.run();
                } catch (Throwable e) {
                    LOG.survive(FAILED, e);
                }
            }
        }
    }

    @Override
    public int compareTo(Alarm other) {
        return time != other.time ? Long.compare(time, other.time) : Long.compare(sequence, other.sequence);
    }
}
