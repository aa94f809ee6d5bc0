package dev.treadle.concurrent;

import dev.treadle.concurrent.TaskScope.Subtask;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** One fork of a scope: the task that its thread runs, and the outcome that the owner reads. */
final class ScopeChild<U extends @Nullable Object> extends Task.Branch implements Subtask<U>, Runnable {
    private final OpenScope<? super U, ?> scope;
    private final Callable<? extends U> work;
    private final TaskContext context = TaskContext.capture();
    private final ForkSite site;

    private final long number;

    /** The next in its {@link Brood}. */
    @Nullable
    ScopeChild<?> earlier;

    // Published by state.
    private @Nullable U result;
    private @Nullable Throwable failure;
    private volatile State state = State.UNAVAILABLE;

    // Guarded by this.
    private boolean interrupted;

    ScopeChild(OpenScope<? super U, ?> scope, Callable<? extends U> work, ForkSite site, long number) {
        super(scope.owner, scope.signal);
        this.scope = scope;
        this.work = work;
        this.site = site;

        this.number = number;
    }

    @Override
    public void run() {
        try {
            U value = null;
            Throwable thrown = null;
            try {
                scope.name(number);
                value = this.<U, Exception>bind(() -> context.withValues(work::call));
            } catch (Throwable e) {
                thrown = e;
            }
            scope.complete(this, value, thrown);
        } finally {
            scope.finish();
        }
    }

    boolean isAlive() {
        Thread thread = thread();
        return thread != null && thread.isAlive();
    }

    /** Several threads can stop a scope at once, and a second interrupt would hit the child's clean-up. */
    synchronized void interruptOnce() {
        if (!interrupted) {
            interrupted = true;
            interrupt();
        }
    }

    void settle(@Nullable U value, @Nullable Throwable thrown) {
        if (thrown != null) {
            site.attachTo(thrown);
        }
        result = value;
        failure = thrown;
        state = thrown == null ? State.SUCCESS : State.FAILED;
    }

    @Override
    public State state() {
        return state;
    }

    @Override
    @SuppressWarnings("NullAway") // It is null only if the task returned that.
    public U get() {
        expect(State.SUCCESS, "a result");
        return result;
    }

    @Override
    public Throwable exception() {
        expect(State.FAILED, "an exception");
        return Objects.requireNonNull(failure);
    }

    private void expect(State needed, String what) {
        if (scope.isOwnerBeforeJoin()) {
            throw new IllegalStateException("call join before asking a subtask for " + what);
        }
        if (state != needed) {
            throw new IllegalStateException(this + " does not have " + what, failure);
        }
    }

    @Override
    public String toString() {
        return "subtask " + number + " (" + state + ")";
    }
}
