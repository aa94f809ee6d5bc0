package dev.treadle.testing;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.InvocationInterceptor.Invocation;

/** Runs a test's body on a virtual thread, where it can pin, with interrupts and failures as in a direct call. */
final class VirtualInvocation {
    private final Invocation<@Nullable Void> invocation;

    // Written by the body's thread, and read after joining it.
    private @Nullable Throwable failure;
    private boolean endedInterrupted;

    private VirtualInvocation(Invocation<@Nullable Void> invocation) {
        this.invocation = invocation;
    }

    static void proceed(Invocation<@Nullable Void> invocation) throws Throwable {
        new VirtualInvocation(invocation).startAndJoin();
    }

    private void startAndJoin() throws Throwable {
        // The thread inherits the context class loader, along with the inheritable thread-locals.
        Thread body = Thread.ofVirtual().name("treadle-test").start(this::run);
        while (body.isAlive()) {
            try {
                body.join();
            } catch (InterruptedException _) {
                body.interrupt(); // This is how @Timeout ends a test.
            }
        }
        if (endedInterrupted) {
            Thread.currentThread().interrupt();
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void run() {
        try {
            invocation.proceed();
        } catch (Throwable e) {
            failure = e;
        }
        endedInterrupted = Thread.currentThread().isInterrupted();
    }
}
