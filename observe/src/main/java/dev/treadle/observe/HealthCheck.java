package dev.treadle.observe;

/**
 * Looks at one thing that a service needs. It runs on a platform thread, one call at a time, and may block. At its timeout
 * its {@link dev.treadle.concurrent.Cancellation} fires, which ends a wait for a client or a limit.
 */
@FunctionalInterface
public interface HealthCheck {
    /** An exception counts as false, and goes to the log, never to the caller. */
    boolean isUp() throws Exception;
}
