package dev.treadle.microprofile.bank;

import jakarta.enterprise.context.ApplicationScoped;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Transactional;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;

@ApplicationScoped
public class Ledger {
    @PersistenceContext
    EntityManager entities;

    EntityManager entities() {
        return entities;
    }

    @Transactional
    public <T> T inTransaction(Callable<T> work) throws Exception {
        return work.call();
    }

    @Transactional
    public String open(String name) {
        entities.persist(new Account(name));
        return name;
    }

    public List<String> names(String prefix) {
        return entities.createQuery("select name from Account where name like :prefix order by name", String.class)
                .setParameter("prefix", prefix + "%")
                .getResultList();
    }

    @Transactional
    public CompletionStage<String> openLater(String name, CompletionStage<String> stage) {
        open(name);
        entities.flush();
        return stage;
    }
}
