package dev.treadle.grpc;

import dev.treadle.concurrent.TaskContext;
import io.grpc.Context;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the callbacks of one call's listener, one at a time and in order, and holds its reader back until the listener asks
 * for a message. Whoever adds to an empty queue drains it, so a unary call never leaves its thread. The monitor guards the
 * state, and is never held across a callback.
 */
final class Callbacks {
    /** However much was asked for, the reader runs no further ahead of the listener. */
    private static final int MAX_BACKLOG = 4;

    private static final ThreadFactory THREADS = Thread.ofVirtual()
            .name("treadle-grpc")
            .inheritInheritableThreadLocals(false)
            .factory();

    private final Executor executor;
    private final Context context;
    private final Consumer<Throwable> onFailure;
    private final Queue<Runnable> queue = new ArrayDeque<>(2);
    private boolean draining;
    private boolean sealed;
    private boolean stopped;
    private long demand;
    private int waiters;

    // Only the thread that runs a callback finds itself here.
    private @Nullable Thread runner;

    Callbacks(Executor executor, Context context, Consumer<Throwable> onFailure) {
        this.executor = executor;
        this.context = context;
        this.onFailure = onFailure;
    }

    /** Starts a virtual thread that works for what this one does. */
    static void startThread(Runnable work) {
        startThread(TaskContext.capture(), work);
    }

    static void startThread(TaskContext context, Runnable work) {
        THREADS.newThread(context.wrap(work)).start();
    }

    /** For a thread that could otherwise spin on the carrier which its call's reader needs. */
    static void giveWay() {
        if (Thread.currentThread().isVirtual()) {
            LockSupport.parkNanos(1);
        }
    }

    void add(Runnable callback) {
        add(callback, false);
    }

    /** Adds the callback after which no other runs. */
    void addLast(Runnable callback) {
        add(callback, true);
    }

    private void add(Runnable callback, boolean last) {
        synchronized (this) {
            if (sealed) {
                return;
            }
            sealed = last;
            queue.add(callback);
            if (draining) {
                return;
            }
            draining = true;
        }
        try {
            executor.execute(this::drain);
        } catch (RejectedExecutionException _) {
            drain(); // Or the listener would never hear that its call has ended.
        }
    }

    private void drain() {
        Context previous = context.attach();
        try {
            for (Runnable callback; (callback = next()) != null; ) {
                try {
                    callback.run();
                } catch (Throwable e) {
                    onFailure.accept(e);
                }
            }
        } finally {
            context.detach(previous);
        }
    }

    private synchronized @Nullable Runnable next() {
        Runnable callback = queue.poll();
        draining = callback != null;
        runner = draining ? Thread.currentThread() : null;
        changed();
        return callback;
    }

    boolean isRunningHere() {
        return Thread.currentThread().equals(runner);
    }

    synchronized void request(int messages) {
        if (messages < 0) {
            throw new IllegalArgumentException("cannot ask for " + messages + " messages");
        }
        demand += messages;
        changed();
    }

    /** Waits until the listener wants a message. Returns false if it never will. */
    synchronized boolean awaitDemand() {
        awaitUntil(() -> stopped || (demand > 0 && queue.size() < MAX_BACKLOG));
        demand--;
        return !stopped;
    }

    /** No more messages are wanted. */
    synchronized void stop() {
        stopped = true;
        changed();
    }

    synchronized void awaitStop() {
        awaitUntil(() -> stopped);
    }

    synchronized void awaitIdle() {
        awaitUntil(() -> !draining);
    }

    private void changed() {
        if (waiters > 0) {
            notifyAll();
        }
    }

    /** An interrupt is kept for later. Whatever cancels a call stops it too. */
    private void awaitUntil(BooleanSupplier condition) {
        boolean interrupted = false;
        while (!condition.getAsBoolean()) {
            waiters++;
            try {
                wait();
            } catch (InterruptedException _) {
                interrupted = true;
            } finally {
                waiters--;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
