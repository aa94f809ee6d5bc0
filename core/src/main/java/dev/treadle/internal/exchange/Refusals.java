package dev.treadle.internal.exchange;

import dev.treadle.http.Status;
import dev.treadle.internal.base.Log;
import java.lang.System.Logger.Level;
import java.net.SocketAddress;

/** Logs the requests that a server turns away, at a rate that no peer can raise. */
public final class Refusals {
    private static final Log LOG = new Log("dev.treadle.server");

    private Refusals() {}

    /** Logs a stream that was reset for its client's fault. */
    public static void logReset(SocketAddress peer, String detail) {
        LOG.repeated(Level.INFO, "reset", "reset a stream of " + peer + ": " + detail, null);
    }

    /** Logs a connection that was closed for its client's fault. */
    public static void logClose(SocketAddress peer, String detail) {
        LOG.repeated(Level.INFO, "close", "closed " + peer + ": " + detail, null);
    }

    /** {@code detail} has any text of the peer's quoted already. */
    static void log(Arrival request, Status status, String detail) {
        // Malformed requests are the noise of any public port. A limit may need raising.
        Level level = status == Status.BAD_REQUEST ? Level.INFO : Level.WARNING;
        LOG.repeated(
                level,
                status.toString(),
                "refused a request from " + request.remoteAddress().orElseThrow() + " with " + status.code() + ": "
                        + detail + " (request " + request.id().orElseThrow() + ")",
                null);
    }
}
