package dev.treadle.grpc;

import dev.treadle.http.Exchange;
import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Version;
import io.grpc.Context;
import io.grpc.Decompressor;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import io.grpc.StatusException;
import java.time.Duration;

/** The route of one method. It checks that a request is a call, and leaves the rest to {@link ServedCall}. */
record MethodRoute<I, O>(ServerMethodDefinition<I, O> method, Context root, int maxMessageBytes) implements Handler {
    static final RouteOptions OPTIONS =
            RouteOptions.cancelOnDisconnect().and(RouteOptions.rewriteReplies(Statuses::rewrite));

    @Override
    public RouteOptions options(Request request) {
        return isCall(request) ? optionsFor(timeout(request)) : RouteOptions.NONE;
    }

    private static boolean isCall(Request request) {
        return request.version() == Version.HTTP_2 && Fields.isGrpc(request.headers());
    }

    /** In nanoseconds, and negative if it is malformed. */
    private static long timeout(Request request) {
        String text = request.header(Timeouts.HEADER).orElse(null);
        return text == null ? Long.MAX_VALUE : Timeouts.parse(text);
    }

    private static RouteOptions optionsFor(long nanos) {
        return nanos < 0 || nanos == Long.MAX_VALUE
                ? OPTIONS
                : OPTIONS.and(RouteOptions.deadlineAtMost(Duration.ofNanos(Math.max(1, nanos))));
    }

    @Override
    public Response handle(Request request) throws Exception {
        if (!isCall(request)) {
            return Fields.isGrpc(request.headers())
                    ? Response.problem(dev.treadle.http.Status.HTTP_VERSION_NOT_SUPPORTED, "gRPC needs HTTP/2")
                    : Response.problem(
                            dev.treadle.http.Status.UNSUPPORTED_MEDIA_TYPE,
                            "this route takes only " + Fields.CONTENT_TYPE);
        }
        long timeout = timeout(request);
        if (timeout < 0) {
            return Statuses.reply(
                    Status.INTERNAL.withDescription(Timeouts.HEADER + " is not up to 8 digits and a unit"),
                    Headers.EMPTY);
        }
        // The server has applied these already, unless a lambda in front of the router hid them.
        return optionsFor(timeout).around(this::accept).handle(request);
    }

    private Response accept(Request request) {
        Metadata metadata;
        Decompressor decompressor;
        try {

            decompressor = Fields.decompressor(request.headers(), Status.UNIMPLEMENTED);
            metadata = Fields.metadata(request.headers());
        } catch (StatusException e) {
            return Statuses.reply(e.getStatus(), Headers.EMPTY);
        }
        if (method.getMethodDescriptor().getType() != MethodDescriptor.MethodType.UNARY) {
            request.markLongLived();
        }
        return Response.deferred(exchange -> new ServedCall<>(method.getMethodDescriptor(), exchange, root)
                .run(
                        method.getServerCallHandler(),
                        metadata,
                        new MessageReader(
                                request.body().stream(),
                                decompressor,
                                maxMessageBytes,
                                "maxMessageBytes",
                                bytes -> hold(exchange, bytes))));
    }

    /** A call's only message is counted to the end, since the service starts work on it after the last read. */
    private boolean hold(Exchange exchange, long bytes) {
        return (bytes == 0 && method.getMethodDescriptor().getType().clientSendsOneMessage()) || exchange.hold(bytes);
    }
}
