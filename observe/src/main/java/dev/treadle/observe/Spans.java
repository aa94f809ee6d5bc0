package dev.treadle.observe;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Request;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The names and attributes of spans, by OpenTelemetry's semantic conventions for HTTP and for gRPC. */
final class Spans {
    private static final String OTHER = "_OTHER";

    private Spans() {}

    /** A request's span as it begins, before there is a route to name it after. */
    static SpanBuilder served(Tracer tracer, Request request) {
        SpanBuilder span;
        if (Result.isServedGrpc(request)) {
            span = tracer.spanBuilder("grpc").setAttribute("rpc.system.name", "grpc");
        } else {
            span = http(tracer, request)
                    .setAttribute("url.scheme", request.scheme())
                    .setAttribute("url.path", request.rawPath())
                    .setAttribute(
                            "network.protocol.version",
                            request.version().toString().substring("HTTP/".length()));
            query(request).ifPresent(query -> span.setAttribute("url.query", query));
            request.header("User-Agent").ifPresent(agent -> span.setAttribute("user_agent.original", agent));
        }
        request.authority()
                .ifPresent(authority -> describeServer(span, Target.parse(request.scheme() + "://" + authority)));
        if (request.remoteAddress().orElse(null) instanceof InetSocketAddress client) {
            span.setAttribute("client.address", client.getHostString());
        }
        return span.setSpanKind(SpanKind.SERVER);
    }

    static SpanBuilder call(Tracer tracer, Request request, Target target) {
        SpanBuilder span;
        if (Result.isGrpcCall(request)) {
            String method = rpcMethod(target.path());
            span = tracer.spanBuilder(method)
                    .setAttribute("rpc.system.name", "grpc")
                    .setAttribute("rpc.method", method);
        } else {
            String query = query(request).map("?"::concat).orElse("");
            span = http(tracer, request).setAttribute("url.full", target.origin() + target.path() + query);
        }
        describeServer(span, target);
        return span.setSpanKind(SpanKind.CLIENT);
    }

    private static SpanBuilder http(Tracer tracer, Request request) {
        String method = Timers.known(request.method());
        SpanBuilder span = tracer.spanBuilder(name(request)).setAttribute("http.request.method", method);
        return method.equals(request.method())
                ? span
                : span.setAttribute("http.request.method_original", request.method());
    }

    private static String name(Request request) {
        return Timers.known(request.method()).replace(OTHER, "HTTP");
    }

    /** With only its names, since any value may be a secret, and so may a part that has no name. */
    private static Optional<String> query(Request request) {
        return request.rawQuery()
                .filter(query -> !query.isEmpty())
                .map(query -> Stream.of(query.split("&", 100))
                        .map(pair -> pair.substring(0, pair.indexOf('=') + 1) + "REDACTED")
                        .collect(Collectors.joining("&")));
    }

    /** The service and the method, without a prefix that they are mounted under. */
    private static String rpcMethod(String path) {
        return path.substring(path.lastIndexOf('/', path.lastIndexOf('/') - 1) + 1);
    }

    private static void describeServer(SpanBuilder span, Target target) {
        if (target.port() > 0) {
            span.setAttribute("server.address", target.host().replace("[", "").replace("]", ""))
                    .setAttribute("server.port", target.port());
        }
    }

    /** Never by the path, which has no end of values. */
    static void nameByRoute(Span span, Request request, Result result) {
        if (result.grpc() == null) {
            request.route()
                    .ifPresent(route ->
                            span.updateName(name(request) + " " + route).setAttribute("http.route", route));
            return;
        }
        String method = rpcMethod(request.path());
        if (request.route().map(Spans::rpcMethod).filter(method::equals).isPresent()) {
            span.updateName(method).setAttribute("rpc.method", method);
        } else {
            span.setAttribute("rpc.method", OTHER).setAttribute("rpc.method_original", method);
        }
    }

    static void end(Span span, Result result, boolean error) {
        if (result.grpc() != null) {
            span.setAttribute("rpc.status_code", result.grpc().name());
        } else if (result.status() > 0) {
            span.setAttribute("http.response.status_code", result.status());
        }
        if (error) {
            span.setStatus(StatusCode.ERROR).setAttribute("error.type", errorType(result));
            // The stack of a cancellation or a refusal says nothing, and they come by the thousand.
            Throwable failure = result.failure();
            if (failure != null && result.cancelled() == null && !(failure instanceof LimitExceededException)) {
                span.recordException(failure);
            }
        }
        span.end();
    }

    private static String errorType(Result result) {
        if (result.grpc() != null) {
            return result.grpc().name();
        }
        if (result.cancelled() != null) {
            return result.cancelled() == Reason.DEADLINE
                    ? "timeout"
                    : result.cancelled().name().toLowerCase(Locale.ROOT);
        }
        return result.failure() == null
                ? Integer.toString(result.status())
                : result.failure().getClass().getName();
    }
}
