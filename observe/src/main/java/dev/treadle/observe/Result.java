package dev.treadle.observe;

import dev.treadle.client.ClientException;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Completion;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Version;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How an exchange ended, on a server or a client.
 *
 * @param status 0 if there was no reply
 * @param grpc null if it was no gRPC call
 * @param cancelled why the exchange was cancelled, if it was and has failed
 */
record Result(
        int status,
        @Nullable GrpcCode grpc,
        @Nullable Throwable failure,
        @Nullable Reason cancelled) {
    static boolean isGrpcCall(Request request) {
        return request.method().equals("POST") && isGrpc(request.headers());
    }

    static boolean isServedGrpc(Request request) {
        return request.version() == Version.HTTP_2 && isGrpcCall(request);
    }

    private static boolean isGrpc(Headers headers) {
        String type = headers.first("Content-Type").orElse("");
        return type.startsWith("application/grpc") && !type.startsWith("application/grpc-");
    }

    /** Whether this was a WebSocket or an event stream, which lasts until one side leaves. */
    static boolean isOpenEnded(Observer.Outcome outcome) {
        int status = status(outcome.completion());
        return status == 101
                || (status == 200 && outcome.request().method().equals("CONNECT"))
                || outcome.headers().first("Content-Type").orElse("").startsWith("text/event-stream");
    }

    static Result ofServed(Observer.Outcome outcome) {
        Result result = of(outcome.request(), outcome.completion());
        return isServedGrpc(outcome.request()) ? result.asGrpc(outcome.headers(), outcome.trailers()) : result;
    }

    /** Makes a client's call, and reports its result when its reply's body has ended. */
    static Response ofCall(Request request, Handler next, Consumer<Result> report) throws Exception {
        AtomicReference<@Nullable Response> reply = new AtomicReference<>();
        request.onComplete(end -> {
            Result result = of(request, end);
            Response response = reply.get();
            Headers headers = response == null ? Headers.EMPTY : response.headers();
            if (isGrpcCall(request)) {
                report.accept(result.asGrpc(headers, response == null ? Headers.EMPTY : trailers(response)));
            } else if (result.status == 200 && headers.contains("Sec-WebSocket-Accept")) {
                // A client's filters see a 101 as a 200.
                report.accept(new Result(101, null, result.failure, result.cancelled));
            } else {
                report.accept(result);
            }
        });
        Response response = next.handle(request);
        reply.set(response);
        return response;
    }

    private static Headers trailers(Response response) {
        try {
            return response.body().trailers();
        } catch (IllegalStateException _) {
            return Headers.EMPTY; // It was closed before its end.
        }
    }

    private static Result of(Request request, Completion end) {
        Throwable failure = end.failure().orElse(null);
        Reason cancelled =
                failure == null ? null : request.cancellation().reason().orElse(null);
        return new Result(status(end), null, failure, cancelled);
    }

    private static int status(Completion end) {
        return end.status().isPresent() ? end.status().get().code() : 0;
    }

    private Result asGrpc(Headers headers, Headers trailers) {
        Optional<String> sent = trailers.first("grpc-status").or(() -> headers.first("grpc-status"));
        return new Result(status, sent.map(GrpcCode::parse).orElseGet(() -> implied(headers)), failure, cancelled);
    }

    private GrpcCode implied(Headers headers) {
        if (cancelled != null) {
            return cancelled == Reason.DEADLINE ? GrpcCode.DEADLINE_EXCEEDED : GrpcCode.CANCELLED;
        }
        if (status > 0 && !isGrpc(headers)) {
            return GrpcCode.ofHttp(status);
        }
        return switch (failure) {
            case ClientException e when e.kind() == ClientException.Kind.TIMEOUT -> GrpcCode.DEADLINE_EXCEEDED;
            case ClientException _ -> GrpcCode.UNAVAILABLE;
            case LimitExceededException _ -> GrpcCode.RESOURCE_EXHAUSTED;
            case null, default -> GrpcCode.CANCELLED;
        };
    }

    boolean isServerFault() {
        return grpc != null ? grpc.isServerFault() : status >= 500;
    }
}
