package dev.treadle.microprofile;

import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Query;
import jakarta.persistence.TransactionRequiredException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What {@code @PersistenceContext} injects. Each transaction has an entity manager of its own behind it, and outside one
 * each call or query has. A transaction belongs to one thread, so no two threads share an entity manager.
 */
record ManagedEntityManager(Supplier<EntityManagerFactory> factory) implements InvocationHandler {
    /** What {@code unwrap} gives would be closed at once. */
    private static final Set<String> NEED_A_TRANSACTION = Set.of(
            "persist",
            "merge",
            "remove",
            "refresh",
            "flush",
            "lock",
            "joinTransaction",
            "unwrap",
            "getDelegate",
            "createStoredProcedureQuery",
            "createNamedStoredProcedureQuery");

    private static final Set<String> RUN_A_QUERY =
            Set.of("getResultList", "getSingleResult", "getSingleResultOrNull", "executeUpdate");

    static EntityManager of(Supplier<EntityManagerFactory> factory) {
        return Proxies.of(EntityManager.class, new ManagedEntityManager(factory));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        if (name.equals("close") || name.equals("getTransaction")) {
            throw new IllegalStateException(name + " is not for an injected EntityManager; use @Transactional");
        }
        if (Transactions.isPresent()) {
            return Proxies.call(ofTransaction(), method, arguments);
        }
        if (NEED_A_TRANSACTION.contains(name)) {
            throw new TransactionRequiredException(
                    name + " needs a transaction, and this thread has none; a subtask does not share its parent's");
        }
        EntityManager own = factory.get().createEntityManager();
        Object result = null;
        try {
            result = Proxies.call(own, method, arguments);
            return result instanceof Query query ? detaching(own, query, method.getReturnType()) : result;
        } finally {
            if (!(result instanceof Query)) {
                own.close();
            }
        }
    }

    private EntityManager ofTransaction() {
        if (Transactions.registry().getResource(this) instanceof EntityManager known) {
            return known;
        }
        EntityManager made = factory.get().createEntityManager();
        Transactions.attach(this, made, made::close);
        return made;
    }

    /** A query whose results are detached once they are read. It can run again, so its entity manager stays open, with no connection. */
    @SuppressWarnings("ReferenceEquality")
    private static Object detaching(EntityManager own, Query query, Class<?> type) {
        return Proxies.of(type, (proxy, method, arguments) -> {
            boolean streams = method.getName().equals("getResultStream");
            try {
                Object result =
                        streams ? ((List<?>) query.getResultList()).stream() : Proxies.call(query, method, arguments);
                return result == query && !method.getName().equals("unwrap") ? proxy : result;
            } finally {
                if (streams || RUN_A_QUERY.contains(method.getName())) {
                    own.clear();
                }
            }
        });
    }
}
