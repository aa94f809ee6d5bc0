package dev.treadle.concurrent;

import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Threads;
import java.lang.ScopedValue.CallableOp;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Where code runs: on a virtual thread, a bounded pool of platform threads, or the application's executor. A server or
 * a route can be given one, and a handler can hand it a single step.
 *
 * {@snippet :
 * Execution images = Execution.pool("images", 4);
 * byte[] thumbnail = images.call(() -> resize(photo));
 * }
 */
public final class Execution {
    private static final Execution VIRTUAL = new Execution(
            "a virtual thread", step -> Threads.virtual("treadle-step", step).start(), null);

    /** Work that is cancelled already may still be worth its answer, if the executor takes it up this promptly. */
    private static final long START_PATIENCE_NANOS = 20_000_000;

    private final String label;
    private final Executor executor;
    private final @Nullable Limit limit;

    private Execution(String label, Executor executor, @Nullable Limit limit) {
        this.label = label;
        this.executor = executor;
        this.limit = limit;
    }

    /** A virtual thread for each piece of work, which is the default. */
    public static Execution virtual() {
        return VIRTUAL;
    }

    /**
     * Platform threads, for work that computes or calls native code and would hold a carrier. Up to 10,000 wait for a
     * thread, for up to 30 s. The threads are daemons that end when idle, so a pool needs no closing.
     */
    public static Execution pool(String name, int threads) {
        return pool(Limit.builder(name)
                .concurrency(threads)
                .queue(10_000)
                .maxWait(Duration.ofSeconds(30))
                .build());
    }

    /** A pool with a thread for each of a limit's permits, and that limit's name and queue. */
    public static Execution pool(Limit limit) {
        ThreadPoolExecutor pool = Threads.pool(limit.name(), limit.concurrency());
        Executor following = step -> {
            if (pool.getCorePoolSize() != limit.concurrency()) {
                pool.setCorePoolSize(limit.concurrency());
            }
            pool.execute(step);
        };
        return new Execution("pool '" + limit.name() + "'", following, limit);
    }

    /**
     * The application's executor, which stays the application's to bound and to close. A rejection is a 503. If
     * it drops a step without a word, the caller waits until it is cancelled or interrupted.
     */
    public static Execution on(Executor executor) {
        return new Execution("an executor", Objects.requireNonNull(executor), null);
    }

    /**
     * Runs a step here, in the caller's {@link TaskContext}, and waits for it as for a plain call: its result or
     * exception is the caller's, and an interrupt passes on to it. A caller that is here already runs it itself.
     *
     * @throws LimitExceededException if there is no room
     * @throws CancelledException if the caller's work is cancelled while the step waits to start
     */
    public <T extends @Nullable Object, X extends Throwable> T call(CallableOp<? extends T, X> step)
            throws X, InterruptedException {
        if (isHere()) {
            return step.call();
        }
        Step<T, X> handed = new Step<>(Task.ofThisThread(), step);
        if (limit == null) {
            return handed.call();
        }
        try (Limit.Permit _ = limit.acquire()) {
            return handed.call();
        }
    }

    private boolean isHere() {
        return equals(VIRTUAL)
                ? Thread.currentThread().isVirtual()
                : Task.ofThisThread().base() instanceof Step<?, ?> step && step.runsOn(this);
    }

    @Override
    public String toString() {
        return label;
    }

    private final class Step<T extends @Nullable Object, X extends Throwable> extends Task.Branch implements Runnable {
        private final Thread caller = Thread.currentThread();
        private final TaskContext context = TaskContext.capture();
        private final CallableOp<? extends T, X> work;

        /** Set by the worker to run it, or by the caller to take it back. */
        private final AtomicBoolean claimed = new AtomicBoolean();

        // Published by done.
        private @Nullable T result;
        private @Nullable Throwable failure;
        private volatile boolean done;

        Step(Task caller, CallableOp<? extends T, X> work) {
            super(caller, caller.cancellation());
            this.work = work;
        }

        boolean runsOn(Execution execution) {
            return execution.equals(Execution.this);
        }

        @Override
        public void run() {
            if (!claimed.compareAndSet(false, true)) {
                return;
            }
            if (caller.equals(Thread.currentThread())) {
                perform(work); // The executor ran it in place.
                done = true;
                return;
            }
            try {
                perform(() -> {
                    assign(Thread.currentThread());
                    enlist();
                    return this.<T, X>bind(() -> context.withValues(work));
                });
                delist();
            } finally {
                release();
                done = true;
                LockSupport.unpark(caller);
            }
        }

        private void perform(CallableOp<? extends T, X> operation) {
            try {
                result = operation.call();
            } catch (Throwable e) {
                failure = e;
            }
        }

        @SuppressWarnings({"unchecked", "NullAway"}) // The step throws only X or unchecked, and returns a T.
        T call() throws X, InterruptedException {
            try {
                executor.execute(this);
            } catch (RuntimeException | Error e) {
                // An executor can queue a step and then throw, as a pool does that fails to start a thread.
                if (claimed.compareAndSet(false, true)) {
                    if (e instanceof RejectedExecutionException) {
                        throw (LimitExceededException)
                                new LimitExceededException("executor", "rejected a task", Duration.ofSeconds(1))
                                        .initCause(e);
                    }
                    throw e;
                }
            }
            await();
            assign(caller); // An interrupt that the step did not consume is the caller's again.
            if (failure != null) {
                throw (X) failure;
            }
            return result;
        }

        /** A step that has started is awaited whatever happens, so that it never outlives what its caller holds. */
        private void await() throws InterruptedException {
            Cancellation signal = cancellation();
            long giveUpAt = Clock.NEVER;
            while (!done) {
                if (Thread.interrupted()) {
                    if (claimed.compareAndSet(false, true)) {
                        throw new InterruptedException();
                    }
                    interrupt();
                } else if (!signal.isCancelled()) {
                    signal.park(label, Clock.NEVER);
                } else if (claimed.get()) {
                    LockSupport.park(label);
                } else {
                    long now = Clock.exact();
                    giveUpAt = Math.min(giveUpAt, now + START_PATIENCE_NANOS);
                    if (now >= giveUpAt && claimed.compareAndSet(false, true)) {
                        signal.throwIfCancelled();
                    }
                    LockSupport.parkNanos(label, giveUpAt - now);
                }
            }
        }
    }
}
