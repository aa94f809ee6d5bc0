package dev.treadle.grpc;

import dev.treadle.http.Handler;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import io.grpc.Status;

/** Answers for the methods that a service does not have. */
record MissingMethod(String service) implements Handler {
    @Override
    public Response handle(Request request) {
        return Fields.isGrpc(request.headers())
                ? Statuses.reply(Status.UNIMPLEMENTED.withDescription(service + " has no such method"), Headers.EMPTY)
                : Response.problem(dev.treadle.http.Status.NOT_FOUND);
    }

    @Override
    public RouteOptions options(Request request) {
        return Fields.isGrpc(request.headers()) ? MethodRoute.OPTIONS : RouteOptions.NONE;
    }
}
