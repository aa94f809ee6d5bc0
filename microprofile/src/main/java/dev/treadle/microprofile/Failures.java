package dev.treadle.microprofile;

import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.BodyException;
import dev.treadle.http.HttpException;
import dev.treadle.http.Status;
import jakarta.ws.rs.ForbiddenException;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.ext.ExceptionMapper;
import org.glassfish.jersey.message.internal.HeaderValueException;
import org.glassfish.jersey.server.ResourceConfig;
import org.glassfish.jersey.server.spi.ResponseErrorMapper;
import org.jspecify.annotations.Nullable;

/** Answers what the application has not mapped as any Treadle route would, but through the response filters. */
abstract class Failures<E extends Throwable> implements ExceptionMapper<E> {
    private static final int MAX_CAUSES = 16;

    private static final class Any extends Failures<Throwable> implements ResponseErrorMapper {}

    // These are nearer than an application's mapper for Exception, which would hide their status.
    private static final class Busy extends Failures<LimitExceededException> {}

    private static final class Cancelled extends Failures<CancelledException> {}

    private static final class Late extends Failures<TaskScope.TimeoutException> {}

    private static final class Unread extends Failures<BodyException> {}

    private static final class Described extends Failures<HttpException> {}

    private static final class Left extends Failures<Reply.Gone> {
        @Override
        public Response toResponse(Reply.Gone failure) {
            return Response.status(Response.Status.SERVICE_UNAVAILABLE).build();
        }
    }

    static void addTo(ResourceConfig config) {
        addTo(config, new Any(), new Busy(), new Cancelled(), new Late(), new Unread(), new Described(), new Left());
    }

    /** An application's own mapper for the same class wins. */
    static void addTo(ResourceConfig config, Failures<?>... mappers) {
        for (Failures<?> mapper : mappers) {
            config.register(mapper, Integer.MAX_VALUE);
        }
    }

    /** The failure in Treadle's terms. */
    Throwable meaning(E failure) {
        return failure;
    }

    @Override
    public Response toResponse(E failure) {
        // Not through Jersey's scope, which a closed event sink takes with it.
        RequestBeans request = RequestBeans.current();
        Reply reply = request == null ? null : request.reply;
        if (reply == null) {
            return Response.serverError().build(); // It was resumed after its request had ended.
        }
        if (failure instanceof WebApplicationException described && cause(failure, BodyException.class) == null) {
            Response own = described.getResponse();
            if (own.getStatus() == 500 && !own.hasEntity()) {
                return reply.problem(Response.fromResponse(own), reply.errorReply(failure));
            }
            // Jersey's check of roles says 403 even to a caller who has not said who they are.
            String challenge = reply.challenge();
            if (failure instanceof ForbiddenException && challenge != null) {
                return reply.problem(Response.serverError().header("WWW-Authenticate", challenge), problem(401));
            }
            return own.getStatus() < 400 || own.hasEntity()
                    ? own
                    : reply.problem(Response.fromResponse(own), problem(own.getStatus()));
        }
        return reply.problem(
                Response.serverError(),
                failure instanceof HeaderValueException header
                                && header.getContext() == HeaderValueException.Context.INBOUND
                        ? problem(400)
                        : reply.errorReply(meaning(failure)));
    }

    private static dev.treadle.http.Response problem(int status) {
        return dev.treadle.http.Response.problem(Status.of(status));
    }

    static <T> @Nullable T cause(Throwable failure, Class<T> type) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (type.isInstance(cause)) {
                return type.cast(cause);
            }
        }
        return null;
    }
}
