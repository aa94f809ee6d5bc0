package dev.treadle.microprofile;

import dev.treadle.concurrent.Registration;
import dev.treadle.concurrent.TaskContext;
import org.glassfish.jersey.inject.hk2.Hk2RequestScope;
import org.glassfish.jersey.internal.inject.InjectionManager;
import org.glassfish.jersey.process.internal.RequestContext;
import org.glassfish.jersey.server.internal.process.RequestProcessingContext;
import org.glassfish.jersey.server.internal.process.RequestProcessingContextReference;
import org.jspecify.annotations.Nullable;

/** Jersey's request scope, which backs every {@code @Context} field, in a form that can follow work to other threads. */
final class JerseyScope extends Hk2RequestScope {
    /** Jersey's store is not safe to share, so each thread gets one of its own that leads to the same request. */
    Registration carry(InjectionManager services) {
        return TaskContext.carryInScope(() -> request(services), request -> enter(services, request));
    }

    private @Nullable RequestContext peek() {
        RequestContext context = isActive() ? suspendCurrent() : null;
        if (context != null) {
            context.release();
        }
        return context;
    }

    private @Nullable RequestProcessingContext request(InjectionManager services) {
        return peek() == null
                ? null
                : services.getInstance(RequestProcessingContextReference.class).get();
    }

    private Registration enter(InjectionManager services, RequestProcessingContext request) {
        if (!isActive()) {
            return () -> {};
        }
        RequestContext previous = peek();
        RequestContext own = createContext();
        activate(own, previous);
        services.getInstance(RequestProcessingContextReference.class).set(request);
        return () -> {
            release(own);
            resume(previous);
        };
    }
}
