package example.bar;

import io.smallrye.mutiny.Uni;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.inject.Inject;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Transactional;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Pours and stores in two steps. A pour has no transaction, so it holds no connection while it waits, and any thread can
 * run it. A transaction belongs to one thread, which stores the whole round once every pour has succeeded.
 */
@ApplicationScoped
class Bartender {
    private final AtomicInteger cancelled = new AtomicInteger();

    @Inject
    Tap tap;

    @PersistenceContext
    @SuppressWarnings("NullAway.Init")
    EntityManager entities;

    @Transactional(Transactional.TxType.NEVER)
    Drink pour(String name) throws InterruptedException {
        try {
            return tap.draw(name);
        } catch (InterruptedException e) {
            cancelled.incrementAndGet();
            throw e;
        }
    }

    Uni<Drink> pourLater(String name) {
        return tap.drawLater(name).onCancellation().invoke(cancelled::incrementAndGet);
    }

    @Transactional
    List<Drink> store(List<Drink> round) {
        round.forEach(entities::persist);
        return round;
    }

    long stored() {
        return entities.createQuery("select count(*) from Drink", Long.class).getSingleResult();
    }

    /** How many pours were stopped before their end. */
    int cancelled() {
        return cancelled.get();
    }
}
