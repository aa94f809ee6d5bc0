package dev.treadle.benchmarks.common;

import java.util.concurrent.CompletableFuture;

/** Makes calls through one client, and checks each reply. */
public interface Caller {
    /** Starts a chain of at least one call, which stops at that {@link System#nanoTime}, and gives their number. */
    CompletableFuture<Long> callUntil(long end);

    /** Runs each chain on a virtual thread. */
    static Caller blocking(BlockingCall call) {
        return end -> {
            CompletableFuture<Long> result = new CompletableFuture<>();
            Thread.startVirtualThread(() -> {
                try {
                    long count = 0;
                    do {
                        call.make();
                        count++;
                    } while (System.nanoTime() - end < 0);
                    result.complete(count);
                } catch (Throwable e) {
                    result.completeExceptionally(e);
                }
            });
            return result;
        };
    }

    interface BlockingCall {
        void make() throws Exception;
    }
}
