package dev.treadle.concurrent;

import dev.treadle.internal.base.Alarm;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Settings;
import java.lang.ScopedValue.CallableOp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A bound on how many threads do something at once. The rest wait their turn, first come first served, in a queue of
 * exact size and for a bounded time. Whoever does not fit gets a {@link LimitExceededException}.
 *
 * {@snippet :
 * Limit db = Limit.builder("orders-db").concurrency(20).queue(200).maxWait(Duration.ofSeconds(1)).build();
 * try (var _ = db.acquire()) {
 *     orders.insert(order);
 * }
 * }
 */
public final class Limit {
    private static final long MIN_RETRY_NANOS = 1_000_000_000;
    private static final long MAX_RETRY_NANOS = 30 * MIN_RETRY_NANOS;

    /** Its own monitor guards it. */
    private static final Set<Limit> ALL = Collections.newSetFromMap(new WeakHashMap<>());

    private final String name;
    private final String label;
    private final SettingNames settings;
    private final long maxWait;
    private final @Nullable AdaptiveBound adaptive;
    private final AtomicInteger running = new AtomicInteger();
    private final LongAdder refused = new LongAdder();

    /** Its monitor guards the fields below, which are volatile so that a limit with room needs no lock. */
    private final SequencedSet<Waiter> waiters = new LinkedHashSet<>();

    private volatile int concurrency;
    private volatile int queue;
    private volatile int waiting;
    private boolean alarmSet;

    private record SettingNames(String concurrency, String queue, String maxWait) {}

    private enum Outcome {
        ADMITTED,
        EXPIRED
    }

    private static final class Waiter {
        final Thread thread = Thread.currentThread();
        long expiry;
        volatile @Nullable Outcome outcome;
    }

    private Limit(Builder builder, int concurrency, @Nullable AdaptiveBound adaptive) {
        this.name = builder.name;
        this.label = "limit '" + name + "'";
        this.settings = builder.settings;
        this.maxWait = builder.maxWait;
        this.queue = builder.queue;
        this.concurrency = concurrency;
        this.adaptive = adaptive;
        synchronized (ALL) {
            ALL.add(this);
        }
    }

    /** Every limit of this process, those of servers, pools and clients included, until it is collected. For metrics. */
    public static List<Limit> all() {
        synchronized (ALL) {
            return new ArrayList<>(ALL);
        }
    }

    /** The name is for logs, snapshots and metrics. */
    public static Builder builder(String name) {
        return new Builder(name);
    }

    /**
     * Takes a permit, waiting in the queue if none is free. Only a wait is ended by an interrupt.
     *
     * @throws LimitExceededException if the queue is full, or the longest wait has passed
     * @throws CancelledException if it has to wait and the {@linkplain Cancellation#current current work} is cancelled
     */
    public Permit acquire() throws InterruptedException {
        if (waiting > 0 || !take()) {
            await();
        }
        return new Permit();
    }

    /** Takes a permit if one is free and nobody is waiting for it. */
    public Optional<Permit> tryAcquire() {
        return waiting == 0 && take() ? Optional.of(new Permit()) : Optional.empty();
    }

    /** Runs work under a permit. An exception counts as a {@linkplain Permit#fail failure}. */
    public <T extends @Nullable Object, X extends Throwable> T call(CallableOp<? extends T, X> work)
            throws X, InterruptedException {
        try (Permit permit = acquire()) {
            try {
                return work.call();
            } catch (Throwable e) {
                permit.fail();
                throw e;
            }
        }
    }

    private boolean take() {
        for (int now; (now = running.get()) < concurrency; ) {
            if (running.compareAndSet(now, now + 1)) {
                return true;
            }
        }
        return false;
    }

    /** A waiter announces itself and then looks at {@code running}; this does the reverse. So one sees the other. */
    private void give() {
        running.decrementAndGet();
        if (waiting > 0) {
            synchronized (waiters) {
                admit();
            }
        }
    }

    private void await() throws InterruptedException {
        Cancellation signal = Cancellation.current();
        if (queue > 0) {
            signal.throwIfCancelled();
        }
        Waiter waiter = enqueue();
        try {
            while (waiter.outcome == null) {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                signal.park(label, Clock.NEVER);
                signal.throwIfCancelled();
            }
        } catch (Throwable e) {
            leave(waiter);
            throw e;
        }
        if (waiter.outcome == Outcome.EXPIRED) {
            throw refusal("had no room after " + Clock.describe(maxWait) + " (" + settings.maxWait + ")", waiting);
        }
    }

    private Waiter enqueue() {
        Waiter waiter = new Waiter();
        int ahead;
        synchronized (waiters) {
            waiter.expiry = Clock.plus(Clock.exact(), maxWait);
            admit();
            ahead = waiting;
            if (ahead == 0 && take()) {
                waiter.outcome = Outcome.ADMITTED;
                return waiter;
            }
            if (ahead < queue && maxWait > 0) {
                // First, since it can fail, and a waiter that is left behind would be given a permit for good.
                setAlarm(waiter.expiry);
                waiters.add(waiter);
                waiting = waiters.size();
                admit();
                return waiter;
            }
        }
        throw refusal("is full", ahead);
    }

    private void leave(Waiter waiter) {
        synchronized (waiters) {
            waiters.remove(waiter);
            waiting = waiters.size();
        }
        if (waiter.outcome == Outcome.ADMITTED) {
            give();
        }
    }

    private void admit() {
        while (!waiters.isEmpty() && take()) {
            endFirstWait(Outcome.ADMITTED);
        }
    }

    private void endFirstWait(Outcome outcome) {
        Waiter waiter = waiters.removeFirst();
        waiting = waiters.size();
        waiter.outcome = outcome;
        LockSupport.unpark(waiter.thread);
    }

    /** Waiters expire in the order they came, so one alarm serves them all and none parks with a timer. */
    private void setAlarm(long time) {
        if (!alarmSet && time != Clock.NEVER) {
            Alarm.at(time, this::expire);
            alarmSet = true;
        }
    }

    private void expire() {
        synchronized (waiters) {
            alarmSet = false;
            for (long now = Clock.exact(); !waiters.isEmpty() && waiters.getFirst().expiry <= now; ) {
                endFirstWait(Outcome.EXPIRED);
            }
            if (!waiters.isEmpty()) {
                setAlarm(waiters.getFirst().expiry);
            }
        }
    }

    private LimitExceededException refusal(String problem, int ahead) {
        refused.increment();
        return new LimitExceededException(
                name,
                problem + ": " + running.get() + " of " + concurrency + " running (" + settings.concurrency + ")"
                        + (queue == 0 ? "" : ", " + ahead + " of " + queue + " waiting (" + settings.queue + ")"),
                Duration.ofNanos(Math.clamp(queue == 0 ? 0 : maxWait, MIN_RETRY_NANOS, MAX_RETRY_NANOS)));
    }

    /**
     * Changes the bound while in use. A smaller one takes no permit away, and takes effect as they come back. For an
     * adaptive limit this is the most it may choose.
     */
    public void resize(int newConcurrency) {
        Settings.atLeast("concurrency", newConcurrency, 1);
        if (adaptive != null) {
            adaptive.cap(newConcurrency, this::setConcurrency);
        } else {
            setConcurrency(newConcurrency);
        }
    }

    /** {@link #resize(int)}, and the size of the queue. A smaller queue turns away nobody who is in it. */
    public void resize(int newConcurrency, int newQueue) {
        Settings.atLeast("queue", newQueue, 0);
        resize(newConcurrency);
        queue = newQueue;
    }

    private void setConcurrency(int permits) {
        synchronized (waiters) {
            concurrency = permits;
            admit();
        }
    }

    public String name() {
        return name;
    }

    /** The bound as it is now. */
    public int concurrency() {
        return concurrency;
    }

    /** The most that can wait. */
    public int queue() {
        return queue;
    }

    /** The number of permits that are out. */
    public int running() {
        return running.get();
    }

    public int waiting() {
        return waiting;
    }

    /** How many have found the queue full or waited too long, since the limit was built. */
    public long refused() {
        return refused.sum();
    }

    @Override
    public String toString() {
        return label;
    }

    /** A place among those who are running. Any thread may close it, and only the first close counts. */
    public final class Permit implements AutoCloseable {
        private final long start = adaptive == null ? 0 : Clock.exact();

        // Guarded by this, a lock that the compiler removes for a permit that stays in one method.
        private boolean failed;
        private boolean closed;

        private Permit() {}

        /** Tells an adaptive limit, at the close, that the work failed in a way that overload can cause. */
        public synchronized void fail() {
            failed = true;
        }

        @Override
        public void close() {
            boolean success;
            synchronized (this) {
                if (closed) {
                    return;
                }
                closed = true;
                success = !failed;
            }
            try {
                if (adaptive != null) {
                    adaptive.record(start, Clock.exact(), success, running.get(), Limit.this::setConcurrency);
                }
            } finally {
                give();
            }
        }
    }

    /** The settings of a limit. It needs {@link #concurrency}, {@link #adaptive} or both. */
    public static final class Builder {
        private final String name;
        private SettingNames settings = new SettingNames("concurrency", "queue", "maxWait");
        private int concurrency;
        private int queue = 1000;
        private long maxWait = 5_000_000_000L;
        private int min;
        private int max;

        private Builder(String name) {
            if (name.isBlank()) {
                throw new IllegalArgumentException("a limit's name is blank");
            }
            this.name = name;
        }

        /** How many run at once. For an adaptive limit, the number to start from. */
        public Builder concurrency(int permits) {
            concurrency = Settings.atLeast("concurrency", permits, 1);
            return this;
        }

        /** How many can wait; 0 refuses at once. The default is 1,000. */
        public Builder queue(int size) {
            queue = Settings.atLeast("queue", size, 0);
            return this;
        }

        /** The longest wait in the queue. The default is 5 s. */
        public Builder maxWait(Duration wait) {
            maxWait = Settings.notNegative("maxWait", wait);
            return this;
        }

        /**
         * Lets the limit find its own bound, within a range, from how long permits are held and how many
         * {@linkplain Permit#fail fail}. It settles somewhat above the number that the resource serves at once.
         */
        public Builder adaptive(int minConcurrency, int maxConcurrency) {
            min = Settings.atLeast("minConcurrency", minConcurrency, 1);
            max = Settings.atLeast("maxConcurrency", maxConcurrency, minConcurrency);
            return this;
        }

        /**
         * Names the settings in refusals, for a limit that is set up through another builder.
         *
         * @hidden
         */
        public Builder settingNames(String forConcurrency, String forQueue, String forMaxWait) {
            settings = new SettingNames(Objects.requireNonNull(forConcurrency), forQueue, forMaxWait);
            return this;
        }

        public Limit build() {
            if (max > 0) {
                int start = concurrency == 0
                        ? Math.clamp(AdaptiveBound.USUAL_START, min, max)
                        : (int) Settings.between("concurrency", concurrency, min, max);
                return new Limit(this, start, new AdaptiveBound(min, start, max));
            }
            if (concurrency == 0) {
                throw new IllegalStateException("limit '" + name + "' has no bound: call concurrency or adaptive");
            }
            return new Limit(this, concurrency, null);
        }
    }
}
