package dev.treadle.observe;

import dev.treadle.client.Client;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.http.Filter;
import dev.treadle.http.Headers;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.baggage.propagation.W3CBaggagePropagator;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.context.propagation.TextMapPropagator;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Gives served requests and calls their spans, and passes the trace from one to the next. */
final class Tracing implements Observer {
    private static final TextMapGetter<Headers> GETTER = new TextMapGetter<>() {
        @Override
        @SuppressWarnings("deprecation") // It is still abstract.
        public Iterable<String> keys(Headers headers) {
            return headers.toMap().keySet();
        }

        @Override
        public @Nullable String get(@Nullable Headers headers, String name) {
            return headers == null || !headers.contains(name) ? null : String.join(",", headers.all(name));
        }
    };

    static {
        // Once for the process, like the context that it carries.
        var _ = TaskContext.carryInScope(Context::current, context -> context.makeCurrent()::close);
    }

    private final Tracer tracer;
    private final TextMapPropagator propagator;

    Tracing(OpenTelemetry telemetry) {
        TextMapPropagator own = telemetry.getPropagators().getTextMapPropagator();
        tracer = telemetry.getTracer("dev.treadle");
        propagator = own.fields().isEmpty()
                ? TextMapPropagator.composite(
                        W3CTraceContextPropagator.getInstance(), W3CBaggagePropagator.getInstance())
                : own;
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // The observation closes the scope, on this thread.
    public Observation begin(Request request) {
        Context parent = propagator.extract(Context.root(), request.headers(), GETTER);
        SpanBuilder builder = Spans.served(tracer, request).setParent(parent);
        if (Endpoints.isOwnPath(request.path())) {
            return unlessOwn(builder, parent);
        }
        Span span = builder.startSpan();
        Scope scope = parent.with(span).makeCurrent();
        return outcome -> {
            scope.close();
            endServed(span, outcome);
        };
    }

    /** Only routing tells a probe from an application's route of the same path, and a span cannot be taken back. */
    @SuppressWarnings("MustBeClosedChecker") // As above.
    private static Observation unlessOwn(SpanBuilder builder, Context parent) {
        Instant start = Instant.now();
        Scope scope = parent.makeCurrent();
        return outcome -> {
            scope.close();
            if (!Endpoints.isOwn(outcome.request())) {
                endServed(builder.setStartTimestamp(start).startSpan(), outcome);
            }
        };
    }

    private static void endServed(Span span, Outcome outcome) {
        Result result = Result.ofServed(outcome);
        Spans.nameByRoute(span, outcome.request(), result);
        Spans.end(span, result, result.isServerFault() || isCutShort(outcome, result));
    }

    /** A failure that comes with any other status has been mapped to that reply. */
    private static boolean isCutShort(Outcome outcome, Result result) {
        if (result.failure() == null || result.grpc() != null || result.status() >= 300) {
            return false;
        }
        boolean left = result.cancelled() == Reason.DISCONNECT || result.cancelled() == Reason.SHUTDOWN;
        return !left || !Result.isOpenEnded(outcome);
    }

    Filter filter(Client client) {
        return (request, next) -> {
            Span span = Spans.call(tracer, request, Target.of(client, request)).startSpan();
            try (Scope _ = span.makeCurrent()) {
                return Result.ofCall(
                        request,
                        plain -> next.handle(inject(plain)),
                        result -> Spans.end(span, result, hasFailed(result)));
            }
        };
    }

    /** An HTTP call that its caller gives up has not failed, unless that was for lack of time. */
    private static boolean hasFailed(Result call) {
        if (call.grpc() != null) {
            return call.grpc() != GrpcCode.OK;
        }
        return call.status() >= 400
                || (call.failure() != null && (call.cancelled() == null || call.cancelled() == Reason.DEADLINE));
    }

    /** A forwarded request has its caller's fields, which must give way whole. */
    private Request inject(Request request) {
        Headers kept = request.headers();
        for (String field : propagator.fields()) {
            kept = kept.without(field);
        }
        Headers.Builder headers = Headers.builder().addAll(kept);
        propagator.inject(Context.current(), headers, (_, name, value) -> headers.add(name, value));
        return request.withHeaders(headers.build());
    }
}
