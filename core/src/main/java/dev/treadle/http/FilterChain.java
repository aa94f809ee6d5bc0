package dev.treadle.http;

import dev.treadle.concurrent.TaskScope;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The filters and exception mappers of one router or group, inside those of its parent. */
final class FilterChain {
    private final @Nullable FilterChain parent;
    private final List<Filter> filters;
    private final Map<Class<?>, ExceptionMapper<Throwable>> mappers;

    FilterChain(@Nullable FilterChain parent, List<Filter> filters, Map<Class<?>, ExceptionMapper<Throwable>> mappers) {
        this.parent = parent;
        this.filters = filters;
        this.mappers = mappers;
    }

    /** The innermost chain that holds both this one and another of the same router. */
    FilterChain sharedWith(FilterChain other) {
        for (FilterChain outer = other; outer != null; outer = outer.parent) {
            if (outer == this) {
                return this;
            }
        }
        return Objects.requireNonNull(parent).sharedWith(other);
    }

    /** Whether any filter may have options. A lambda cannot. */
    boolean mayHaveOptions() {
        return filters.stream()
                        .anyMatch(filter -> !(filter instanceof LimitFilter)
                                && !Router.isPlainLambda(filter.getClass(), Filter.class))
                || (parent != null && parent.mayHaveOptions());
    }

    /** Builds the whole chain once, so that a request walks it with no allocation. */
    Handler around(Handler handler) {
        Handler next = new Link(this, null, handler);
        for (FilterChain chain = this; chain != null; chain = chain.parent) {
            for (Filter filter : chain.filters.reversed()) {
                next = new Link(chain, filter, next);
            }
        }
        return next;
    }

    /** One filter, or the handler at the end. Failures turn into replies here, so that the filters outside see them. */
    private record Link(FilterChain chain, @Nullable Filter filter, Handler next) implements Handler {
        @Override
        public Response handle(Request request) throws Exception {
            Lifecycle exchange = request.lifecycle();
            Response response;
            try {
                if (exchange != null) {
                    exchange.request = request;
                }
                response = Objects.requireNonNull(
                        filter == null ? next.handle(request) : filter.filter(request, next),
                        "a handler or filter returned null");
                if (exchange != null) {
                    exchange.checkOnTime(response.status(), response.body());
                }
            } catch (Throwable failure) {
                if (ErrorReplies.isAbandoned(request, failure)) {
                    throw failure;
                }
                response = chain.replyTo(request, failure).causedBy(failure);
            }
            if (response.body() instanceof StreamedBody body) {
                request.onComplete(body::close); // A filter further out may drop this reply.
            }
            return response.answering(request, chain);
        }

        @Override
        public RouteOptions options(Request request) {
            return filter == null
                    ? next.options(request)
                    : filter.options(request).and(next.options(request));
        }
    }

    /** See {@link Filter#around}. A router takes it apart, so that the route's exception mappers apply inside it. */
    record Filtered(Filter filter, Handler handler, Handler linked) implements Handler {
        static Handler of(Filter filter, Handler handler) {
            return new Filtered(filter, handler, new FilterChain(null, List.of(filter), Map.of()).around(handler));
        }

        @Override
        public Response handle(Request request) throws Exception {
            return LocalCall.handle(request, linked);
        }

        @Override
        public RouteOptions options(Request request) {
            return linked.options(request);
        }
    }

    Response replyTo(Request request, Throwable failure) {
        Throwable known = ErrorReplies.knownCause(request, failure);
        try {
            Response mapped = map(request, unwrap(failure), known != null);
            if (mapped == null && known != null && !known.equals(failure)) {
                mapped = map(request, known, true);
            }
            if (mapped != null) {
                return mapped;
            }
        } catch (Throwable second) {
            if (!second.equals(failure)) {
                second.addSuppressed(failure);
            }
            return ErrorReplies.replyTo(request, second);
        }
        return ErrorReplies.replyTo(request, failure);
    }

    /** A subtask's failure is mapped as if the handler had thrown it, unless there is a mapper for the wrapper. */
    private Throwable unwrap(Throwable failure) {
        for (FilterChain chain = this; chain != null; chain = chain.parent) {
            if (chain.mappers.containsKey(TaskScope.FailedException.class)) {
                return failure;
            }
        }
        return failure instanceof TaskScope.FailedException && failure.getCause() != null
                ? unwrap(failure.getCause())
                : failure;
    }

    /** The mapper for the nearest class wins, then the innermost. A catch-all does not take what has its own reply. */
    private @Nullable Response map(Request request, Throwable failure, boolean hasOwnReply) throws Exception {
        for (Class<?> type = failure.getClass(); type != null; type = type.getSuperclass()) {
            if (hasOwnReply && type.getName().startsWith("java.")) {
                return null;
            }
            for (FilterChain chain = this; chain != null; chain = chain.parent) {
                ExceptionMapper<Throwable> mapper = chain.mappers.get(type);
                if (mapper != null) {
                    return Objects.requireNonNull(mapper.map(request, failure), "an exception mapper returned null");
                }
            }
        }
        return null;
    }
}
