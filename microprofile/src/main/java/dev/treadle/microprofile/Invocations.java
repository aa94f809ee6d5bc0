package dev.treadle.microprofile;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.TaskScope;
import dev.treadle.http.Status;
import jakarta.ws.rs.ServerErrorException;
import jakarta.ws.rs.ServiceUnavailableException;
import jakarta.ws.rs.WebApplicationException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import org.glassfish.jersey.message.internal.OutboundJaxrsResponse;
import org.glassfish.jersey.server.model.Invocable;
import org.glassfish.jersey.server.spi.internal.ResourceMethodInvocationHandlerProvider;
import org.jspecify.annotations.Nullable;

/** Calls resource methods. A stage is awaited here, so filters and writers stay on the request's thread, in its scopes. */
final class Invocations implements ResourceMethodInvocationHandlerProvider, InvocationHandler {
    @Override
    public InvocationHandler create(Invocable method) {
        return this;
    }

    @Override
    public @Nullable Object invoke(Object resource, Method method, Object[] arguments)
            throws ReflectiveOperationException {
        try {
            Object result = method.invoke(resource, arguments);
            for (CompletionStage<?> stage; (stage = Stages.of(result)) != null; ) {
                result = await(stage);
            }
            return result;
        } catch (InvocationTargetException e) {
            throw new InvocationTargetException(ours(unwrapped(e.getTargetException())));
        }
    }

    private static @Nullable Object await(CompletionStage<?> stage) throws InvocationTargetException {
        CompletableFuture<@Nullable Object> own = Stages.follow(stage);
        try {
            return own.get();
        } catch (CancellationException _) {
            throw new InvocationTargetException(Cancellation.current()
                    .reason()
                    .<Exception>map(CancelledException::new)
                    .orElseGet(ServiceUnavailableException::new));
        } catch (ExecutionException | InterruptedException e) {
            own.completeExceptionally(e);
            throw new InvocationTargetException(e);
        }
    }

    /** Jersey would pass the reply in a client's exception on to our own caller, with its cookies and its text. */
    private static Throwable ours(Throwable failure) {
        if (failure instanceof WebApplicationException e && !(e.getResponse() instanceof OutboundJaxrsResponse)) {
            MicroProfile.LOG.log(System.Logger.Level.WARNING, "another server's refusal was not handled", e);
            return new ServerErrorException(Status.BAD_GATEWAY.code(), e);
        }
        return failure;
    }

    /** What a subtask or a stage threw is mapped as if the method had thrown it. */
    private static Throwable unwrapped(Throwable failure) {
        boolean wrapper = failure instanceof TaskScope.FailedException
                || failure instanceof CompletionException
                || failure instanceof ExecutionException;
        return wrapper && failure.getCause() != null ? unwrapped(failure.getCause()) : failure;
    }
}
