package dev.treadle.observe;

import dev.treadle.client.Client;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.http.Filter;
import dev.treadle.http.Headers;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.opentelemetry.context.propagation.TextMapPropagator;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Spans for served requests and for calls, by OpenTelemetry's semantic conventions for HTTP and for RPC. */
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
        propagator = own.fields().isEmpty() ? W3CTraceContextPropagator.getInstance() : own;
    }

    @Override
    @SuppressWarnings("MustBeClosedChecker") // The observation closes the scope, on this thread.
    public Observation begin(Request request) {
        if (request.path().startsWith("/observe/")) {
            return _ -> {};
        }
        boolean grpc = Result.isGrpc(request);
        Context parent = propagator.extract(Context.root(), request.headers(), GETTER);
        SpanBuilder builder = tracer.spanBuilder(grpc ? "grpc" : name(request))
                .setSpanKind(SpanKind.SERVER)
                .setParent(parent);
        describe(builder, request, grpc);
        if (!grpc) {
            builder.setAttribute("url.path", request.rawPath()).setAttribute("url.scheme", request.scheme());
            builder.setAttribute(
                    "network.protocol.version", request.version().toString().substring("HTTP/".length()));
            request.header("User-Agent").ifPresent(agent -> builder.setAttribute("user_agent.original", agent));
        }
        request.authority()
                .ifPresent(authority -> describeServer(builder, Target.parse(request.scheme() + "://" + authority)));
        if (request.remoteAddress().orElse(null) instanceof InetSocketAddress client) {
            builder.setAttribute("client.address", client.getAddress().getHostAddress());
        }
        Span span = builder.startSpan();
        Scope scope = parent.with(span).makeCurrent();
        return outcome -> {
            scope.close();
            outcome.request().route().ifPresent(route -> nameAfter(span, request, route, grpc));
            Result result = Result.ofServed(outcome);
            boolean cutShort = result.failure() != null
                    && result.status() < 400
                    && !grpc
                    && !request.cancellation().isCancelled();
            end(span, result, result.isServerFault() || cutShort);
        };
    }

    /** By the route and never the path, which has no end of values. */
    private static void nameAfter(Span span, Request request, String route, boolean grpc) {
        if (!grpc) {
            span.updateName(name(request) + " " + route).setAttribute("http.route", route);
        } else if (route.contains("{") || route.contains("*")) {
            span.setAttribute("rpc.method", "_OTHER");
        } else {
            span.updateName(rpcMethod(route)).setAttribute("rpc.method", rpcMethod(route));
        }
    }

    Filter filter(Client client) {
        return (request, next) -> {
            boolean grpc = Result.isGrpc(request);
            Target target = Target.of(client, request);
            SpanBuilder builder = tracer.spanBuilder(grpc ? rpcMethod(target.path()) : name(request))
                    .setSpanKind(SpanKind.CLIENT);
            describe(builder, request, grpc);
            describeServer(builder, target);
            builder.setAttribute(
                    grpc ? "rpc.method" : "url.full",
                    grpc ? rpcMethod(target.path()) : target.origin() + target.path());
            Span span = builder.startSpan();
            try (Scope _ = span.makeCurrent()) {
                return Result.ofCall(
                        request,
                        plain -> next.handle(inject(plain)),
                        result -> end(
                                span,
                                result,
                                grpc ? result.grpcStatus() != 0 : result.status() >= 400 || result.failure() != null));
            }
        };
    }

    /** A forwarded request has its caller's, which must give way whole. */
    private Request inject(Request request) {
        Headers kept = request.headers();
        for (String field : propagator.fields()) {
            kept = kept.without(field);
        }
        Headers.Builder headers = Headers.builder().addAll(kept);
        propagator.inject(Context.current(), headers, (_, name, value) -> headers.add(name, value));
        return request.withHeaders(headers.build());
    }

    private static String name(Request request) {
        return Timers.known(request.method()).replace("_OTHER", "HTTP");
    }

    /** The service and the method, without a prefix that they are mounted under. */
    private static String rpcMethod(String path) {
        return path.substring(path.lastIndexOf('/', path.lastIndexOf('/') - 1) + 1);
    }

    private static void describe(SpanBuilder span, Request request, boolean grpc) {
        String method = Timers.known(request.method());
        span.setAttribute(grpc ? "rpc.system.name" : "http.request.method", grpc ? "grpc" : method);
        if (!method.equals(request.method())) {
            span.setAttribute("http.request.method_original", request.method());
        }
    }

    private static void describeServer(SpanBuilder span, Target target) {
        if (target.port() > 0) {
            span.setAttribute("server.address", target.host().replaceAll("^\\[|]$", ""))
                    .setAttribute("server.port", target.port());
        }
    }

    private static void end(Span span, Result result, boolean error) {
        String code = result.grpcStatus() < 0 ? null : Result.GRPC_CODES.get(result.grpcStatus());
        if (code != null) {
            span.setAttribute("rpc.response.status_code", code);
        } else if (result.status() > 0) {
            span.setAttribute("http.response.status_code", result.status());
        }
        if (error) {
            Throwable failure = result.failure();
            span.setStatus(StatusCode.ERROR)
                    .setAttribute(
                            "error.type",
                            code != null
                                    ? code
                                    : failure != null
                                            ? failure.getClass().getName()
                                            : Integer.toString(result.status()));
            if (failure != null) {
                span.recordException(failure);
            }
        }
        span.end();
    }
}
