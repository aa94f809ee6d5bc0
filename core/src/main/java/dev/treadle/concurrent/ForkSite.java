package dev.treadle.concurrent;

/** The stack of a fork, which a subtask's failure carries as a suppressed exception. */
final class ForkSite extends Throwable {
    private static final long serialVersionUID = 1L;

    ForkSite() {
        super("the subtask was forked here");
    }

    private ForkSite(ForkSite earlier) {
        super("the subtask was forked here, or by a later fork of the same lambda or class");
        setStackTrace(earlier.getStackTrace());
    }

    /** {@code exact} is false for a subtask that shares the site of an earlier one. */
    void attachTo(Throwable failure, boolean exact) {
        for (Throwable suppressed : failure.getSuppressed()) {
            if (suppressed instanceof ForkSite) {
                return; // An exception that many subtasks throw must not collect a site from each.
            }
        }
        failure.addSuppressed(exact ? this : new ForkSite(this));
    }
}
