package dev.treadle.observe;

import dev.treadle.client.ClientException;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.http.Completion;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How an exchange ended, on a server or a client.
 *
 * @param status 0 if there was no reply
 * @param grpcStatus -1 if it was no gRPC call
 */
record Result(int status, int grpcStatus, @Nullable Throwable failure) {
    static final List<String> GRPC_CODES = List.of(
            "OK",
            "CANCELLED",
            "UNKNOWN",
            "INVALID_ARGUMENT",
            "DEADLINE_EXCEEDED",
            "NOT_FOUND",
            "ALREADY_EXISTS",
            "PERMISSION_DENIED",
            "RESOURCE_EXHAUSTED",
            "FAILED_PRECONDITION",
            "ABORTED",
            "OUT_OF_RANGE",
            "UNIMPLEMENTED",
            "INTERNAL",
            "UNAVAILABLE",
            "DATA_LOSS",
            "UNAUTHENTICATED");

    /** Those that OpenTelemetry counts against a server. */
    private static final Set<String> GRPC_FAULTS =
            Set.of("UNKNOWN", "DEADLINE_EXCEEDED", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS");

    static boolean isGrpc(Request request) {
        return request.method().equals("POST")
                && request.header("Content-Type")
                        .filter(type -> type.startsWith("application/grpc") && !type.startsWith("application/grpc-"))
                        .isPresent();
    }

    static Result ofServed(Observer.Outcome outcome) {
        return of(outcome.request(), outcome.completion(), outcome.headers(), outcome.trailers());
    }

    /** Makes a client's call, and reports its result when its reply's body has ended. */
    static Response ofCall(Request request, Handler next, Consumer<Result> report) throws Exception {
        AtomicReference<@Nullable Response> reply = new AtomicReference<>();
        request.onComplete(end -> {
            Response response = reply.get();
            report.accept(
                    response == null
                            ? of(request, end, Headers.EMPTY, Headers.EMPTY)
                            : of(request, end, response.headers(), trailers(response)));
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

    private static Result of(Request request, Completion end, Headers headers, Headers trailers) {
        int status = end.status().map(Status::code).orElse(0);
        return new Result(
                status,
                isGrpc(request)
                        ? grpcStatus(
                                request,
                                status,
                                end,
                                trailers.first("grpc-status").or(() -> headers.first("grpc-status")))
                        : -1,
                end.failure().orElse(null));
    }

    private static int grpcStatus(Request request, int status, Completion end, Optional<String> sent) {
        if (sent.isPresent()) {
            return sent.get().matches("\\d|1[0-6]") ? Integer.parseInt(sent.get()) : GRPC_CODES.indexOf("UNKNOWN");
        }
        boolean late = request.cancellation().reason().orElse(null) == Reason.DEADLINE;
        return GRPC_CODES.indexOf(
                late
                        ? "DEADLINE_EXCEEDED"
                        : end.failure().orElse(null) instanceof ClientException
                                        && !request.cancellation().isCancelled()
                                ? "UNAVAILABLE"
                                : status > 200 ? "UNKNOWN" : "CANCELLED");
    }

    boolean isServerFault() {
        return grpcStatus >= 0 ? GRPC_FAULTS.contains(GRPC_CODES.get(grpcStatus)) : status >= 500;
    }
}
