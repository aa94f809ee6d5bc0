package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Registration;
import dev.treadle.concurrent.Task;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One exchange as a task: its options, its deadline and its completion hooks.
 *
 * @hidden
 */
public class Lifecycle extends Task implements RequestContext {
    private static final Log LOG = new Log("dev.treadle.http");

    /** As the innermost filter or handler has it. Other threads may see an earlier one. */
    @Nullable
    Request request;

    // Written under the monitor.
    private RouteOptions options = RouteOptions.NONE;
    private volatile @Nullable Deadline deadline;
    private @Nullable Registration interrupts;
    private @Nullable List<Consumer<Completion>> hooks;
    private boolean overdueLogged;
    private volatile boolean complete;

    // Written under the monitor, before complete is set.
    private @Nullable Status status;
    private long bodyBytes;
    private @Nullable Throwable failure;

    private volatile boolean overdue;
    private volatile boolean cancelAnnounced;

    private record Deadline(long from, long nanos, Registration alarm) {}

    protected Lifecycle(@Nullable Task parent, Cancellation cancellation) {
        super(parent, cancellation);
    }

    public final Request request() {
        return Objects.requireNonNull(request);
    }

    protected final void receive(Request received) {
        request = received;
    }

    @Override
    protected final String description() {
        Request seen = request;
        return seen == null ? "a request" : seen.describeRoute();
    }

    /** The deadline of a route that has none of its own. */
    protected long defaultDeadline() {
        return Clock.NEVER;
    }

    /** Where a route runs that does not say; null for the request's own thread. */
    protected @Nullable Execution defaultExecution() {
        return null;
    }

    /** Called on the alarm's thread, just before the signal fires. */
    protected void deadlinePassed() {}

    /** From now on, a client that leaves cancels the exchange, whatever its method. */
    protected void cancelOnDisconnect() {}

    /** The reply as its route has it leave. */
    protected final Response rewritten(Response response) {
        UnaryOperator<Response> rewrite = options.rewrite;
        return ProblemDocument.naming(rewrite == null ? response : rewrite.apply(response), this);
    }

    /** Takes on more options, and brings the deadline up to date. */
    protected final void adopt(RouteOptions more) {
        RouteOptions merged = options.and(more);
        long nanos = Math.min(
                merged.latestDeadline, merged.deadline == RouteOptions.UNSET ? defaultDeadline() : merged.deadline);
        if (merged.equals(options) && nanos == deadlineNanos()) {
            return;
        }
        synchronized (this) {
            if (complete) {
                return;
            }
            options = merged;
            if (nanos != deadlineNanos() && !overdue) {
                moveDeadline(nanos);
            }
            if (merged.interrupts() && interrupts == null) {
                interrupts = cancellation().interruptOnCancel();
            }
        }
        if (merged.cancelsOnDisconnect()) {
            cancelOnDisconnect();
        }
    }

    private void moveDeadline(long nanos) {
        Deadline old = deadline;
        long from = old == null ? Clock.exact() : old.from;
        if (old != null) {
            old.alarm.close();
        }
        deadline = nanos == Clock.NEVER
                ? null
                : new Deadline(from, nanos, setDeadline(Clock.plus(from, nanos), this::expire));
    }

    private void expire() {
        if (announceCancel()) {
            overdue = true;
            deadlinePassed();
            cancel(Reason.DEADLINE);
        }
    }

    /**
     * Comes before a cancellation from another thread, and returns false if it is too late for one. Either that thread
     * sees the completion, or the hooks see the announcement and are shielded.
     */
    protected final boolean announceCancel() {
        cancelAnnounced = true;
        return !complete;
    }

    /**
     * Logs the missed deadline once, unless the client chose it: that is only its way to leave. It comes after the reply,
     * which a slow log must not delay.
     */
    protected final void logOverdue() {
        synchronized (this) {
            if (overdueLogged || deadlineNanos() == options.latestDeadline) {
                return;
            }
            overdueLogged = true;
        }
        ErrorReplies.logOverdue(request());
    }

    protected final long deadlineNanos() {
        Deadline current = deadline;
        return current == null ? Clock.NEVER : current.nanos;
    }

    protected final boolean isOverdue() {
        return overdue;
    }

    /** After the deadline, only an error may be the reply, which leaves filters and mappers free to word it. */
    protected final void checkOnTime(Status chosen, Body body) {
        if (overdue && !chosen.isServerError()) {
            body.close();
            throw new CancelledException(Reason.DEADLINE);
        }
    }

    protected final boolean outlastsDisconnect() {
        return options.outlastsDisconnect();
    }

    protected final boolean isExempt() {
        return options.isExempt();
    }

    /** Where the handler's code runs; null for the request's own thread. */
    final @Nullable Execution execution() {
        return options.execution != null || options.isExempt() ? options.execution : defaultExecution();
    }

    /** Where the whole exchange runs; null for the request's own thread. */
    protected final @Nullable Execution exchangeExecution() {
        return options.returnsStage() ? null : execution();
    }

    /** Makes sure that the route's wish for an interrupt has no more effect on this thread. */
    protected final void stopInterrupts() {
        Registration registration = interrupts;
        if (registration != null) {
            registration.close();
            if (cancellation().isCancelled()) {
                Thread.interrupted();
            }
        }
    }

    @Override
    public final void onComplete(Consumer<Completion> hook) {
        Objects.requireNonNull(hook);
        synchronized (this) {
            if (!complete) {
                if (hooks == null) {
                    hooks = new ArrayList<>(4);
                }
                hooks.add(hook);
                return;
            }
        }
        run(hook);
    }

    /** The first hook that has yet to run and passes a test, which is made under the monitor. */
    final synchronized @Nullable Consumer<Completion> findHook(Predicate<Consumer<Completion>> test) {
        if (hooks != null) {
            for (Consumer<Completion> hook : hooks) {
                if (test.test(hook)) {
                    return hook;
                }
            }
        }
        return null;
    }

    protected final boolean isComplete() {
        return complete;
    }

    /** Keeps a failure for the hooks, though the exchange goes on to end in good order. */
    final synchronized void noteFailure(Throwable cause) {
        if (!complete) {
            failure = cause;
        }
    }

    /** Runs the hooks, last first, as nested {@code finally} blocks would. Later calls do nothing. */
    protected final void complete(@Nullable Status sent, long sentBytes, @Nullable Throwable cause) {
        List<Consumer<Completion>> taken;
        synchronized (this) {
            if (complete) {
                return;
            }
            status = sent;
            bodyBytes = sentBytes;
            failure = failure == null ? cause : failure;
            complete = true;
            taken = hooks;
            hooks = null;
            Deadline pending = deadline;
            if (pending != null) {
                pending.alarm.close();
            }
        }
        try {
            if (overdue) {
                logOverdue();
            }
        } finally {
            if (taken != null) {
                taken.reversed().forEach(this::run);
            }
        }
    }

    /** For an exchange that is complete. */
    protected final Completion completion() {
        return new Completion(Optional.ofNullable(status), bodyBytes, Optional.ofNullable(failure));
    }

    /** Hooks are clean-up, which the cancellation must not cut short. */
    private void run(Consumer<Completion> hook) {
        Completion completion = completion();
        try {
            if (cancelAnnounced || cancellation().isCancelled()) {
                Cancellation.<@Nullable Void, RuntimeException>shield(() -> {
                    hook.accept(completion);
                    return null;
                });
            } else {
                hook.accept(completion);
            }
        } catch (Throwable e) {
            LOG.fault("an onComplete hook failed", e);
        }
    }
}
