package dev.treadle.client;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.Registration;
import dev.treadle.concurrent.Task;
import dev.treadle.internal.base.Clock;
import java.io.IOException;
import java.lang.ScopedValue.CallableOp;
import org.jspecify.annotations.Nullable;

/** Gives a call a signal of its own, which also fires with that of the work that makes it. */
final class CallTask extends Task implements AutoCloseable {
    private final Registration link;
    private @Nullable Registration deadline;
    private volatile boolean expired;

    CallTask() {
        super(current(), innerSignal());
        link = followParent();
    }

    void expireAfter(long nanos) {
        deadline = setDeadline(Clock.plus(Clock.exact(), nanos), () -> {
            expired = !cancellation().isCancelled();
            cancel(Reason.DEADLINE);
        });
    }

    /** Whether its own timeout, and nothing outside, has cancelled it. */
    boolean hasExpired() {
        return expired;
    }

    void endTimeout() {
        if (deadline != null) {
            deadline.close();
        }
    }

    <T> T call(CallableOp<T, IOException> work) throws IOException {
        return runAsChild(work);
    }

    @Override
    public void close() {
        link.close();
        endTimeout();
    }
}
