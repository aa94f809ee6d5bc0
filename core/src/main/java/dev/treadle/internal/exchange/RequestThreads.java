package dev.treadle.internal.exchange;

import dev.treadle.internal.base.Threads;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** Starts the threads of one listener, with the context class loader that its server was started with. */
public final class RequestThreads {
    private static final String NAME = "treadle-request";

    /** How many requests a listener on platform threads serves at once. The rest queue, as many as are open. */
    private static final int PLATFORM_THREADS = 32;

    /** Names a thread as it makes it, which saves the lock that renaming takes. */
    private static final ThreadFactory VIRTUAL =
            Thread.ofVirtual().name(NAME).inheritInheritableThreadLocals(false).factory();

    private final ClassLoader loader;
    private final @Nullable Executor pool;

    public RequestThreads(ClassLoader loader, boolean platform) {
        this.loader = loader;
        this.pool = platform ? Threads.pool(NAME, PLATFORM_THREADS) : null;
    }

    public boolean arePlatform() {
        return pool != null;
    }

    /** Runs a request: on a fresh virtual thread, to which nothing has passed from another, or on the pool. */
    public void start(Runnable request) {
        if (pool == null) {
            startAside(request);
        } else {
            pool.execute(() -> {
                Threads.swapLoader(Thread.currentThread(), loader);
                request.run();
            });
        }
    }

    /** Runs something beside a request, such as its cancellation, which must never queue behind that request. */
    public void startAside(Runnable task) {
        Thread thread = pool == null ? VIRTUAL.newThread(task) : Threads.daemon(NAME, task);
        Threads.swapLoader(thread, loader);
        thread.start();
    }
}
