package dev.treadle.client;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.call.Terms;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;

/** Waits for another thread's result, in a way that a cancellation ends. */
final class Awaited {
    private Awaited() {}

    static <T> T get(CompletableFuture<T> future, String waitingFor, long deadline, Cancellation signal)
            throws InterruptedIOException, ExecutionException {
        Thread thread = Thread.currentThread();
        var _ = future.whenComplete((_, _) -> LockSupport.unpark(thread));
        while (!future.isDone()) {
            Terms.checkWanted(signal, waitingFor);
            long left = deadline == Clock.NEVER ? Clock.NEVER : deadline - Clock.exact();
            if (left <= 0) {
                throw new SocketTimeoutException("still waiting for " + waitingFor);
            }
            signal.park(waitingFor, left);
        }
        if (future.isCompletedExceptionally()) {
            // Not exceptionNow, which throws if the other thread was cancelled.
            throw new ExecutionException(future.handle((_, failure) -> failure).resultNow());
        }
        return future.resultNow();
    }
}
