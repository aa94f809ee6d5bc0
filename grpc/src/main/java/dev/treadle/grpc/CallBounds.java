package dev.treadle.grpc;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Deadline;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What ends a channel's call from outside: its deadline, its gRPC context, and the request that it is made for. */
final class CallBounds implements AutoCloseable {
    private static final Status LATE = Status.DEADLINE_EXCEEDED.withDescription("the call's deadline has passed");

    private final Context context;

    /** Null inside a gRPC service, whose context says it all, and can be forked to outlive its call. */
    private final @Nullable Cancellation caller;

    private final @Nullable Deadline deadline;
    private final List<Runnable> undo = new ArrayList<>(3);

    CallBounds(Context context, @Nullable Deadline own) {
        this.context = context;
        this.caller = ServiceList.isServing(context) ? null : Cancellation.current();
        Deadline ofCaller = caller == null
                ? null
                : caller.timeLeft()
                        .map(left -> Deadline.after(left.toNanos(), TimeUnit.NANOSECONDS))
                        .orElse(null);
        this.deadline = earlier(own, earlier(context.getDeadline(), ofCaller));
    }

    private static @Nullable Deadline earlier(@Nullable Deadline one, @Nullable Deadline other) {
        return one == null ? other : other == null ? one : one.minimum(other);
    }

    @Nullable
    Deadline deadline() {
        return deadline;
    }

    /** {@code abandon} must not wait. It is called at once for what has happened already. */
    void enforce(Consumer<Status> abandon) {
        Context.CancellationListener listener =
                cancelled -> abandon.accept(Objects.requireNonNull(Contexts.statusFromCancelled(cancelled)));
        context.addListener(listener, Runnable::run);
        undo.add(() -> context.removeListener(listener));
        Cancellation signal = caller;
        if (signal != null) {
            undo.add(signal.onCancel(() -> abandon.accept(of(signal.reason().orElseThrow())))::close);
        }
        if (deadline != null && deadline.isExpired()) {
            abandon.accept(LATE);
        } else if (deadline != null) {
            Future<?> alarm = deadline.runOnExpiration(() -> abandon.accept(LATE), Timeouts.TIMER);
            undo.add(() -> alarm.cancel(false));
        }
    }

    /** With the cause, a handler that lets the failure propagate is known to have been cancelled. */
    private static Status of(Reason reason) {
        return (reason == Reason.DEADLINE ? LATE : Status.CANCELLED.withDescription("the caller's work was cancelled"))
                .withCause(new CancelledException(reason));
    }

    /** A server's reset at the deadline can arrive before this side's own timer. */
    Status refine(Status status) {
        return status.getCode() == Status.Code.CANCELLED && deadline != null && deadline.isExpired() ? LATE : status;
    }

    @Override
    public void close() {
        undo.forEach(Runnable::run);
    }
}
