package dev.treadle.microprofile;

import com.arjuna.ats.arjuna.common.CoordinatorEnvironmentBean;
import com.arjuna.ats.arjuna.common.CoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.jta.common.jtaPropertyManager;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Registration;
import dev.treadle.concurrent.TaskContext;
import jakarta.enterprise.context.Dependent;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.SystemException;
import jakarta.transaction.Transaction;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import jakarta.transaction.UserTransaction;
import java.util.List;
import org.jboss.weld.environment.se.ContainerLifecycleObserver;
import org.jboss.weld.environment.se.Weld;
import org.jspecify.annotations.Nullable;

/** Narayana, for transactions over one database. Those commit in one phase, so it needs no log, folder or socket. */
final class Transactions implements Part {
    private static final String IN_MEMORY = "com.arjuna.ats.internal.arjuna.objectstore.VolatileStore";

    private Registration watch = () -> {};

    Transactions() {
        BeanPopulator.getDefaultInstance(ObjectStoreEnvironmentBean.class).setObjectStoreType(IN_MEMORY);
        for (String store : List.of("communicationStore", "stateStore")) {
            BeanPopulator.getNamedInstance(ObjectStoreEnvironmentBean.class, store)
                    .setObjectStoreType(IN_MEMORY);
        }
        BeanPopulator.getDefaultInstance(CoordinatorEnvironmentBean.class).setTransactionStatusManagerEnable(false);
        BeanPopulator.getDefaultInstance(CoreEnvironmentBean.class)
                .setProcessImplementationClassName("com.arjuna.ats.internal.arjuna.utils.UuidProcessId");
    }

    @Override
    public void addTo(Weld cdi) {
        // Nothing is carried: this only runs around each subtask, and each step on a pool.
        watch = TaskContext.carryInScope(() -> this, _ -> {
            Transaction before = current();
            return () -> rollBackAllBut(before);
        });
        cdi.addExtension(new TransactionalObservers());
        cdi.addBeanClasses(RollbackOnCancel.Required.class, RollbackOnCancel.RequiresNew.class);
        cdi.addContainerLifecycleObserver(ContainerLifecycleObserver.afterBeanDiscovery(event -> event.addBean()
                .types(UserTransaction.class)
                .scope(Dependent.class)
                .createWith(_ -> com.arjuna.ats.jta.UserTransaction.userTransaction())));
    }

    @Override
    public void afterRequest() {
        rollBackAllBut(null);
    }

    @Override
    public void close() {
        watch.close();
    }

    private static @Nullable Transaction current() {
        try {
            return manager().getTransaction();
        } catch (SystemException e) {
            throw new IllegalStateException("this thread's transaction cannot be found", e);
        }
    }

    /** One that is left open would keep its locks, and swallow the writes of whoever has the thread next. */
    private static void rollBackAllBut(@Nullable Transaction kept) {
        Transaction left = current();
        if (left != null && !left.equals(kept)) {
            RuntimeException failure = new IllegalStateException("a transaction was left open, and is rolled back");
            try {
                manager().rollback();
            } catch (SystemException | IllegalStateException e) {
                failure.addSuppressed(e);
            }
            throw failure;
        }
    }

    static TransactionManager manager() {
        return com.arjuna.ats.jta.TransactionManager.transactionManager();
    }

    static TransactionSynchronizationRegistry registry() {
        return jtaPropertyManager.getJTAEnvironmentBean().getTransactionSynchronizationRegistry();
    }

    /** Whether this thread has a transaction that has not ended. One that has timed out counts, so its work fails. */
    static boolean isPresent() {
        int status = registry().getTransactionStatus();
        return status != Status.STATUS_NO_TRANSACTION && status != Status.STATUS_COMMITTED;
    }

    /**
     * Ties a resource to this thread's transaction, and closes it when that ends, or now if it has. The transaction then
     * cannot commit after this thread's deadline, since its caller has been told that it failed.
     */
    static void attach(Object key, Object resource, Registration end) {
        Cancellation cancellation = Cancellation.current();
        try {
            registry().registerInterposedSynchronization(new Synchronization() {
                @Override
                public void beforeCompletion() {
                    if (cancellation.reason().orElse(null) == Cancellation.Reason.DEADLINE) {
                        cancellation.throwIfCancelled();
                    }
                }

                @Override
                public void afterCompletion(int status) {
                    end.close();
                }
            });
            registry().putResource(key, resource);
        } catch (RuntimeException e) {
            end.close();
            throw e;
        }
    }
}
