package dev.treadle.internal.exchange;

import dev.treadle.http.Handler;
import java.util.concurrent.ThreadFactory;

/** What the connections of one listener share. */
public record Service(Handler handler, ServerSettings settings, OpenConnections connections, ClassLoader loader) {
    private static final ThreadFactory THREADS = Thread.ofVirtual()
            .name("treadle-request")
            .inheritInheritableThreadLocals(false)
            .factory();

    /** Runs a task on a fresh virtual thread, to which nothing has passed from another request. */
    public void startThread(Runnable task) {
        Thread thread = THREADS.newThread(task);
        if (!loader.equals(thread.getContextClassLoader())) {
            thread.setContextClassLoader(loader);
        }
        thread.start();
    }
}
