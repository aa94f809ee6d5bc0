package dev.treadle.microprofile;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.http.BodyException;
import jakarta.annotation.Priority;
import jakarta.interceptor.AroundInvoke;
import jakarta.interceptor.Interceptor;
import jakarta.interceptor.InvocationContext;
import jakarta.transaction.Status;
import jakarta.transaction.Transactional;
import java.io.Serializable;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * {@code @Transactional} commits on a checked exception, and an interrupt or a body that breaks off is one. Work that was
 * stopped would then store its first half. These run just inside Narayana's interceptors, and doom such a transaction.
 */
abstract class RollbackOnCancel {
    private static final int INSIDE = Interceptor.Priority.PLATFORM_BEFORE + 201;

    @Interceptor
    @Priority(INSIDE)
    @Transactional(Transactional.TxType.REQUIRED)
    static class Required extends RollbackOnCancel implements Serializable {
        private static final long serialVersionUID = 1L;
    }

    @Interceptor
    @Priority(INSIDE)
    @Transactional(Transactional.TxType.REQUIRES_NEW)
    static class RequiresNew extends RollbackOnCancel implements Serializable {
        private static final long serialVersionUID = 1L;
    }

    @AroundInvoke
    @Nullable
    Object around(InvocationContext call) throws Exception {
        try {
            Object result = call.proceed();
            // Narayana ends the transaction when the stage does, which a cancelled request must not wait for.
            return result instanceof CompletionStage<?> stage
                            && call.getMethod().getReturnType().isAssignableFrom(CompletableFuture.class)
                    ? Stages.follow(stage)
                    : result;
        } catch (Exception e) {
            if (wasStopped(e)
                    && Transactions.registry().getTransactionStatus() == Status.STATUS_ACTIVE
                    && Arrays.stream(call.getInterceptorBinding(Transactional.class)
                                    .dontRollbackOn())
                            .noneMatch(kept -> kept.isInstance(e))) {
                Transactions.registry().setRollbackOnly();
            }
            throw e;
        }
    }

    private static boolean wasStopped(Exception failure) {
        return Thread.currentThread().isInterrupted()
                || Cancellation.current().isCancelled()
                || Failures.cause(failure, InterruptedException.class) != null
                || Failures.cause(failure, BodyException.class) != null;
    }
}
