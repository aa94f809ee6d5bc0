package dev.treadle.microprofile;

import jakarta.enterprise.event.Observes;
import jakarta.enterprise.event.TransactionPhase;
import jakarta.enterprise.inject.spi.Extension;
import jakarta.enterprise.inject.spi.ObserverMethod;
import jakarta.enterprise.inject.spi.ProcessObserverMethod;
import jakarta.transaction.InvalidTransactionException;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.SystemException;
import jakarta.transaction.Transaction;

/** Puts off an observer with {@code during} until that phase (CDI 4.1, 9.4.5). Weld SE alone would call it at once. */
class TransactionalObservers implements Extension {
    private record Deferred(TransactionPhase phase, Runnable observer) implements Synchronization {
        @Override
        public void beforeCompletion() {
            if (phase == TransactionPhase.BEFORE_COMPLETION) {
                tell();
            }
        }

        @Override
        public void afterCompletion(int status) {
            boolean due = switch (phase) {
                case AFTER_SUCCESS -> status == Status.STATUS_COMMITTED;
                case AFTER_FAILURE -> status != Status.STATUS_COMMITTED;
                case AFTER_COMPLETION -> true;
                case IN_PROGRESS, BEFORE_COMPLETION -> false;
            };
            if (due) {
                tellOutside();
            }
        }

        /** The thread still has the transaction that is over, which the observer's own work must not join. */
        private void tellOutside() {
            try {
                Transaction over = Transactions.manager().suspend();
                try {
                    tell();
                } finally {
                    Transactions.manager().resume(over);
                }
            } catch (SystemException | InvalidTransactionException e) {
                throw new IllegalStateException("a transaction cannot be set aside", e);
            }
        }

        private void tell() {
            try {
                observer.run();
            } catch (RuntimeException e) {
                MicroProfile.LOG.log(System.Logger.Level.ERROR, "an observer of " + phase + " failed", e);
            }
        }
    }

    <T> void defer(@Observes ProcessObserverMethod<T, ?> found) {
        ObserverMethod<T> observer = found.getObserverMethod();
        TransactionPhase phase = observer.getTransactionPhase();
        if (phase != TransactionPhase.IN_PROGRESS) {
            found.configureObserverMethod()
                    .notifyWith(event -> schedule(new Deferred(phase, () -> observer.notify(event))));
        }
    }

    private static void schedule(Deferred deferred) throws SystemException {
        if (!Transactions.isPresent()) {
            deferred.tell();
            return;
        }
        try {
            // Not interposed, so that it comes after the connection has gone back to the pool.
            Transactions.manager().getTransaction().registerSynchronization(deferred);
        } catch (RollbackException | IllegalStateException _) {
            deferred.beforeCompletion();
            deferred.afterCompletion(Status.STATUS_ROLLEDBACK);
        }
    }
}
