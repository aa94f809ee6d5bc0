package dev.treadle.concurrent;

import java.util.concurrent.CancellationException;

/** Ends a wait whose {@link Cancellation} fired. Let it propagate: a server does not log it as an error. */
public final class CancelledException extends CancellationException {
    private static final long serialVersionUID = 1L;

    private final Cancellation.Reason reason;

    public CancelledException(Cancellation.Reason reason) {
        super("cancelled: " + reason);
        this.reason = reason;
    }

    public Cancellation.Reason reason() {
        return reason;
    }
}
