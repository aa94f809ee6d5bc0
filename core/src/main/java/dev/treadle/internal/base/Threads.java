package dev.treadle.internal.base;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Makes threads to which no thread-local passes from their maker, which may be serving somebody's request. */
public final class Threads {
    private static final ThreadFactory VIRTUAL =
            Thread.ofVirtual().inheritInheritableThreadLocals(false).factory();

    private static final int IDLE_SECONDS = 30;

    private Threads() {}

    /** An unstarted virtual thread with no name. */
    public static Thread virtual(Runnable task) {
        return VIRTUAL.newThread(task);
    }

    /** An unstarted virtual thread. */
    public static Thread virtual(String name, Runnable task) {
        Thread thread = virtual(task);
        thread.setName(name);
        return thread;
    }

    /**
     * Starts a thread that the caller will wait for. A virtual thread in a static initialiser keeps its carrier while it
     * waits, and that may be the only one, so it gets a platform thread.
     */
    public static void startAwaited(String name, Runnable task) {
        boolean pinned = Thread.currentThread().isVirtual()
                && StackWalker.getInstance()
                        .walk(frames ->
                                frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
        (pinned ? daemon(name, task) : virtual(name, task)).start();
    }

    /** Starts what a cancellation sets off, which may be the application's code and may wait. */
    public static void startCancelling(Runnable work) {
        virtual("treadle-cancel", work).start();
    }

    /** An unstarted platform thread that does not keep the JVM alive. */
    public static Thread daemon(String name, Runnable task) {
        return daemons().name(name).unstarted(task);
    }

    /** A pool that needs no closing, since its threads end when idle. The caller bounds what it queues. */
    public static ThreadPoolExecutor pool(String name, int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                Integer.MAX_VALUE, // Never reached with an unbounded queue, and leaves the core size free to change.
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                daemons().name(name + "-", 1).factory());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** Gives a thread a context class loader, and returns the one it had. */
    @SuppressWarnings("ReferenceEquality")
    public static @Nullable ClassLoader swapLoader(Thread thread, @Nullable ClassLoader loader) {
        ClassLoader previous = thread.getContextClassLoader();
        if (previous != loader) {
            thread.setContextClassLoader(loader);
        }
        return previous;
    }

    private static Thread.Builder.OfPlatform daemons() {
        return Thread.ofPlatform().daemon().inheritInheritableThreadLocals(false);
    }
}
