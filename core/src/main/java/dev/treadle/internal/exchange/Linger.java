package dev.treadle.internal.exchange;

import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Inbox;
import java.io.IOException;

/**
 * Closes in stages (RFC 9112 §9.6). Closing with input unread sends a reset, which can destroy what was written before
 * the client has read it.
 */
public final class Linger {
    /** How long a stopping server waits for input that may be on its way. */
    public static final long STOP_PATIENCE_NANOS = 250_000_000;

    private Linger() {}

    /** Shuts the output, and skips input until the client closes or a bound is reached. The caller is the reader. */
    public static void on(Connection connection, Service service) throws IOException {
        connection.shutdownOutput();
        Inbox inbox = connection.inbox();
        ByteCursor in = inbox.cursor();
        long deadline = Clock.plus(Clock.exact(), service.settings().discardTimeout());
        for (long skipped = 0; skipped <= service.settings().maxDiscardBytes(); ) {
            skipped += in.remaining();
            in.skip(in.remaining());
            in.trim();
            if (!inbox.fill(Math.min(deadline, Clock.exact() + STOP_PATIENCE_NANOS))
                    && (inbox.isExhausted()
                            || Clock.exact() >= deadline
                            || service.connections().isStopping())) {
                return;
            }
        }
    }
}
