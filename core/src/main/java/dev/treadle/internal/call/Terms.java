package dev.treadle.internal.call;

import dev.treadle.concurrent.Cancellation;
import java.io.InterruptedIOException;

/**
 * How an attempt waits.
 *
 * @param waitingFor what a snapshot says of a thread that waits for the reply
 * @param readTimeout in nanoseconds
 * @param longLived whether the reply's content may pause for any time, and its end ends the request too
 */
public record Terms(Cancellation signal, String waitingFor, long readTimeout, boolean longLived) {
    /** Throws if the caller no longer wants to wait. */
    public void checkWanted() throws InterruptedIOException {
        checkWanted(signal, waitingFor);
    }

    public static void checkWanted(Cancellation signal, String waitingFor) throws InterruptedIOException {
        signal.throwIfCancelled();
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("interrupted while waiting for " + waitingFor);
        }
    }
}
