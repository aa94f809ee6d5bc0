package dev.treadle.microprofile;

import dev.treadle.concurrent.Limit;
import dev.treadle.http.Request;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.inject.Inject;
import jakarta.interceptor.AroundInvoke;
import jakarta.interceptor.Interceptor;
import jakarta.interceptor.InvocationContext;
import jakarta.ws.rs.ClientErrorException;
import jakarta.ws.rs.container.AsyncResponse;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.sse.SseEventSink;
import java.util.Arrays;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** See {@link Limited}. It comes before the transaction's, so that those who wait hold no connection. */
@Interceptor
@Limited("")
@Priority(Interceptor.Priority.PLATFORM_BEFORE + 100)
class LimitedInterceptor {
    private final Bounds bounds;

    @Inject
    LimitedInterceptor(Bounds bounds) {
        this.bounds = bounds;
    }

    @AroundInvoke
    @Nullable
    Object around(InvocationContext call) throws Exception {
        Limit.Permit permit =
                bounds.limit(call.getInterceptorBinding(Limited.class)).acquire();
        Object result;
        try {
            result = call.proceed();
        } catch (Throwable failure) {
            end(permit, failure);
            throw failure;
        }
        Request request = goesOn(call, result) ? Request.current().orElse(null) : null;
        if (result instanceof CompletionStage<?> stage) {
            var _ = stage.whenComplete((_, failure) -> end(permit, failure));
            return result;
        }
        if (request != null) {
            request.onComplete(completion -> end(permit, completion.failure().orElse(null)));
        }
        if (result instanceof Uni<?> uni) {
            return uni.onTermination().invoke((_, failure, _) -> end(permit, failure));
        }
        if (request == null) {
            permit.close();
        }
        return result;
    }

    private static boolean goesOn(InvocationContext call, @Nullable Object result) {
        return result instanceof Uni
                || Reply.isStreamed(result instanceof Response reply ? reply.getEntity() : result)
                || Arrays.stream(call.getParameters())
                        .anyMatch(argument -> argument instanceof SseEventSink || argument instanceof AsyncResponse);
    }

    /** A 404 and the like say nothing to an adaptive limit about what it guards. */
    private static void end(Limit.Permit permit, @Nullable Throwable failure) {
        if (failure != null && !(failure instanceof ClientErrorException)) {
            permit.fail();
        }
        permit.close();
    }
}
