package dev.treadle.microprofile;

import jakarta.annotation.Priority;
import jakarta.inject.Inject;
import jakarta.interceptor.AroundInvoke;
import jakarta.interceptor.Interceptor;
import jakarta.interceptor.InvocationContext;
import org.jspecify.annotations.Nullable;

/** See {@link RunOn}. It comes before the transaction's, so that a transaction begins on the thread that uses it. */
@Interceptor
@RunOn("")
@Priority(Interceptor.Priority.PLATFORM_BEFORE + 150)
class RunOnInterceptor {
    private final Bounds bounds;

    @Inject
    RunOnInterceptor(Bounds bounds) {
        this.bounds = bounds;
    }

    @AroundInvoke
    @Nullable
    Object around(InvocationContext call) throws Exception {
        return bounds.pool(call.getInterceptorBinding(RunOn.class)).call(call::proceed);
    }
}
