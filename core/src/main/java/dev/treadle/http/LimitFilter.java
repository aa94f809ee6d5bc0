package dev.treadle.http;

import dev.treadle.concurrent.Limit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** See {@link Filter#limit}. */
record LimitFilter(Limit limit) implements Filter {
    @Override
    public Response filter(Request request, Handler next) throws Exception {
        if (!request.hasContext()) {
            return LocalCall.handle(request, local -> filter(local, next));
        }
        Hold hold = idleHold(request);
        if (hold == null) {
            hold = new Hold(limit, limit.acquire());
            request.onComplete(hold);
        }
        try {
            return next.handle(request);
        } finally {
            hold.leave();
        }
    }

    /** The permit of an earlier attempt. Requests that each held one and waited for a second would block each other. */
    private @Nullable Hold idleHold(Request request) {
        Lifecycle exchange = request.lifecycle();
        return exchange == null ? null : (Hold) exchange.findHook(hook -> hook instanceof Hold h && h.enter(limit));
    }

    /** A permit, as the hook that gives it back. */
    private static final class Hold implements Consumer<Completion> {
        private final Limit limit;
        private final Limit.Permit permit;
        private volatile boolean inUse = true;

        Hold(Limit limit, Limit.Permit permit) {
            this.limit = limit;
            this.permit = permit;
        }

        /** Called under the exchange's monitor, so two attempts never both get it. */
        boolean enter(Limit wanted) {
            if (inUse || !limit.equals(wanted)) {
                return false;
            }
            inUse = true;
            return true;
        }

        void leave() {
            inUse = false;
        }

        @Override
        public void accept(Completion end) {
            Status status = end.status().orElse(Status.OK);
            if (status.isServerError()
                    || status == Status.TOO_MANY_REQUESTS
                    || end.failure().orElse(null) instanceof ErrorReplies.Upstream) {
                permit.fail();
            }
            permit.close();
        }
    }
}
