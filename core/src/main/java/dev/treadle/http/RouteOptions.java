package dev.treadle.http;

import dev.treadle.concurrent.Execution;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Settings;
import java.time.Duration;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * How a server runs a route, where that differs from its own settings. Immutable. Give them to one handler with
 * {@link #around}, or to a router or group with {@link Router.Builder#options}. The innermost wins. They cover the whole
 * exchange: filters, handler, body and hooks.
 *
 * {@snippet :
 * .get("/health", RouteOptions.exempt().around(health))
 * .group("/images", routes -> routes.options(RouteOptions.on(pool).and(RouteOptions.deadline(timeout))))
 * }
 */
public final class RouteOptions {
    static final long UNSET = 0;

    private static final int EXEMPT = 1;
    private static final int INTERRUPTING = 2;
    private static final int ASYNC = 4;
    private static final int ABANDONABLE = 8;
    private static final int OUTLASTING = 16;

    /** Leaves everything to the server. */
    public static final RouteOptions NONE = new RouteOptions(UNSET, null, 0);

    static final RouteOptions RETURNS_STAGE = new RouteOptions(UNSET, null, ASYNC);

    final long deadline;
    final long latestDeadline;
    final @Nullable Execution execution;
    final @Nullable UnaryOperator<Response> rewrite;
    private final int flags;

    private RouteOptions(long deadline, @Nullable Execution execution, int flags) {
        this(deadline, Clock.NEVER, execution, null, flags);
    }

    private RouteOptions(
            long deadline,
            long latestDeadline,
            @Nullable Execution execution,
            @Nullable UnaryOperator<Response> rewrite,
            int flags) {
        this.deadline = deadline;
        this.latestDeadline = latestDeadline;
        this.rewrite = rewrite;
        this.execution = execution;
        this.flags = flags;
    }

    /** A deadline in place of the server's, longer or shorter, counted from the arrival of the request's head. */
    public static RouteOptions deadline(Duration time) {
        return new RouteOptions(Settings.positive("deadline", time), null, 0);
    }

    /** A deadline that a client has asked for. It can only shorten any other, and missing it is not logged. */
    public static RouteOptions deadlineAtMost(Duration time) {
        return new RouteOptions(UNSET, Settings.positive("deadline", time), null, null, 0);
    }

    /** No deadline, even if the server has one. */
    public static RouteOptions noDeadline() {
        return new RouteOptions(Clock.NEVER, null, 0);
    }

    /** Runs the route somewhere other than the server's choice. */
    public static RouteOptions on(Execution execution) {
        return new RouteOptions(UNSET, Objects.requireNonNull(execution), 0);
    }

    /**
     * Leaves the route outside the server's bounds on requests, streams and buffered bodies, and off the server's pool
     * if it has one. It is for health probes and the like, which must answer during overload.
     */
    public static RouteOptions exempt() {
        return new RouteOptions(UNSET, null, EXEMPT);
    }

    /** Interrupts the handler and its subtasks when the request is cancelled. That closes a JDBC socket in use. */
    public static RouteOptions interruptOnCancel() {
        return new RouteOptions(UNSET, null, INTERRUPTING);
    }

    /** Cancels a request of any method when its client leaves, as only a GET and the like are by default. */
    public static RouteOptions cancelOnDisconnect() {
        return new RouteOptions(UNSET, null, ABANDONABLE);
    }

    /**
     * Never cancels a request because its client has left, unless it has become a {@link Tunnel}. Its reads and writes
     * simply fail. It is for code that was not written to be cancelled, such as a servlet.
     */
    public static RouteOptions outlastDisconnect() {
        return new RouteOptions(UNSET, null, OUTLASTING);
    }

    /**
     * Has the last word on each reply that is not pushed through an {@link Exchange}'s stream, those that skip the filters
     * included: a refusal for overload, or the answer to a deadline. It is for a protocol with its own way of saying no.
     * The function must not wait, and may see its own result again. A route's comes first, and then those of its filters
     * from the inside out. Completion hooks see the status from before them.
     */
    public static RouteOptions rewriteReplies(UnaryOperator<Response> rewrite) {
        return new RouteOptions(UNSET, Clock.NEVER, null, Objects.requireNonNull(rewrite), 0);
    }

    /** These options and some more, which win where both say something. */
    @SuppressWarnings("ReferenceEquality")
    public RouteOptions and(RouteOptions more) {
        if (more == NONE || this == NONE) {
            return more == NONE ? this : more;
        }
        RouteOptions both = new RouteOptions(
                more.deadline == UNSET ? deadline : more.deadline,
                Math.min(latestDeadline, more.latestDeadline),
                more.execution == null ? execution : more.execution,
                compose(rewrite, more.rewrite),
                flags | more.flags);
        return is(both) ? this : both;
    }

    private static @Nullable UnaryOperator<Response> compose(
            @Nullable UnaryOperator<Response> outer, @Nullable UnaryOperator<Response> inner) {
        if (outer == null || inner == null || outer.equals(inner)) {
            return outer == null ? inner : outer;
        }
        return response -> outer.apply(inner.apply(response));
    }

    private boolean is(RouteOptions other) {
        return deadline == other.deadline
                && latestDeadline == other.latestDeadline
                && Objects.equals(execution, other.execution)
                && Objects.equals(rewrite, other.rewrite)
                && flags == other.flags;
    }

    /** A handler that runs with these options. */
    public Handler around(Handler handler) {
        return new Configured(this, Objects.requireNonNull(handler));
    }

    /** Goes around a route's filters too, but leaves a rewrite inside them, so that it cannot undo theirs. */
    Handler around(FilterChain filters, Handler handler) {
        return rewrite == null
                ? around(filters.around(handler))
                : new RouteOptions(deadline, latestDeadline, execution, null, flags)
                        .around(filters.around(new Declaring(rewriteReplies(rewrite), handler)));
    }

    boolean isExempt() {
        return (flags & EXEMPT) != 0;
    }

    boolean interrupts() {
        return (flags & INTERRUPTING) != 0;
    }

    boolean cancelsOnDisconnect() {
        return (flags & ABANDONABLE) != 0;
    }

    boolean outlastsDisconnect() {
        return (flags & OUTLASTING) != 0;
    }

    boolean returnsStage() {
        return (flags & ASYNC) != 0;
    }

    /** Only answers the question. A {@link Configured} further out applies the answer. */
    private record Declaring(RouteOptions own, Handler handler) implements Handler {
        @Override
        public RouteOptions options(Request request) {
            return own.and(handler.options(request));
        }

        @Override
        public Response handle(Request request) throws Exception {
            return handler.handle(request);
        }
    }

    record Configured(RouteOptions own, Handler handler) implements Handler {
        @Override
        public RouteOptions options(Request request) {
            return own.and(handler.options(request));
        }

        /** A server has applied the options already, unless something in front of the route hid it. */
        @Override
        public Response handle(Request request) throws Exception {
            if (!request.hasContext()) {
                return LocalCall.handle(request, this);
            }
            Lifecycle exchange = request.lifecycle();
            if (exchange == null) {
                return handler.handle(request);
            }
            RouteOptions options = options(request);
            exchange.adopt(options);
            return options.execution == null || options.returnsStage()
                    ? handler.handle(request)
                    : options.execution.call(() -> handler.handle(request));
        }
    }
}
