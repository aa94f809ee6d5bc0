package dev.treadle.microprofile;

import jakarta.annotation.Priority;
import jakarta.interceptor.AroundInvoke;
import jakarta.interceptor.Interceptor;
import jakarta.interceptor.InvocationContext;
import jakarta.transaction.Status;
import jakarta.transaction.Transactional;
import java.io.Serializable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * {@code @Transactional} commits on a checked exception, and an interrupt is one. A subtask that its scope has stopped
 * would then store half of its work. These run just inside Narayana's interceptors, and doom such a transaction.
 */
abstract class RollbackOnInterrupt {
    private static final int INSIDE = Interceptor.Priority.PLATFORM_BEFORE + 201;

    @Interceptor
    @Priority(INSIDE)
    @Transactional(Transactional.TxType.REQUIRED)
    static class Required extends RollbackOnInterrupt implements Serializable {
        private static final long serialVersionUID = 1L;
    }

    @Interceptor
    @Priority(INSIDE)
    @Transactional(Transactional.TxType.REQUIRES_NEW)
    static class RequiresNew extends RollbackOnInterrupt implements Serializable {
        private static final long serialVersionUID = 1L;
    }

    @AroundInvoke
    @Nullable
    Object around(InvocationContext call) throws Exception {
        try {
            return call.proceed();
        } catch (Exception e) {
            boolean interrupted =
                    Thread.currentThread().isInterrupted() || Failures.cause(e, InterruptedException.class) != null;
            if (interrupted
                    && Transactions.registry().getTransactionStatus() == Status.STATUS_ACTIVE
                    && Arrays.stream(call.getInterceptorBinding(Transactional.class)
                                    .dontRollbackOn())
                            .noneMatch(kept -> kept.isInstance(e))) {
                Transactions.registry().setRollbackOnly();
            }
            throw e;
        }
    }
}
