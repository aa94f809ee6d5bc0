package dev.treadle.microprofile;

import dev.treadle.concurrent.Registration;
import jakarta.enterprise.context.spi.Contextual;
import jakarta.enterprise.context.spi.CreationalContext;
import jakarta.ws.rs.container.ContainerRequestContext;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The request-scoped beans of one request. Its subtasks share them, so any thread may ask. */
final class RequestBeans {
    private static final ThreadLocal<@Nullable RequestBeans> CURRENT = new ThreadLocal<>();

    // Guarded by this, which is never held while a bean is made.
    private @Nullable Map<Contextual<?>, Slot<?>> slots;
    private @Nullable List<Registration> cleanUps;
    private int threads;

    private volatile boolean ended;

    /** Set before the request is handled. A health check has none. */
    @Nullable
    Reply reply;

    /** Set with the reply. */
    @Nullable
    ContainerRequestContext request;

    /** It has a lock of its own, so a bean that forks while it is made does not keep its subtasks from other beans. */
    private static final class Slot<T> {
        final Contextual<T> bean;
        volatile @Nullable T instance;
        private @Nullable CreationalContext<T> dependents;

        Slot(Contextual<T> bean) {
            this.bean = bean;
        }

        synchronized T make(CreationalContext<T> context) {
            T made = instance;
            if (made == null) {
                made = bean.create(context);
                dependents = context;
                instance = made;
            }
            return made;
        }

        synchronized void destroy() {
            if (instance != null) {
                bean.destroy(instance, dependents);
                instance = null;
            }
        }
    }

    /** Those of this thread's request, unless that has ended. */
    static @Nullable RequestBeans current() {
        RequestBeans beans = CURRENT.get();
        return beans == null || beans.ended ? null : beans;
    }

    /** Makes these the beans of this thread, until the result is closed. */
    Registration enter() {
        RequestBeans previous = CURRENT.get();
        CURRENT.set(this);
        synchronized (this) {
            threads++;
        }
        return () -> {
            CURRENT.set(previous);
            leave().forEach(Registration::close);
        };
    }

    /** Runs a clean-up once the request has ended and no thread works for it any more. It must not throw. */
    synchronized void atEnd(Registration cleanUp) {
        if (cleanUps == null) {
            cleanUps = new ArrayList<>();
        }
        cleanUps.add(cleanUp);
    }

    private synchronized List<Registration> leave() {
        List<Registration> due = cleanUps;
        if (--threads > 0 || due == null) {
            return List.of();
        }
        cleanUps = null;
        return due;
    }

    <T> @Nullable T find(Contextual<T> bean) {
        Slot<T> slot = slot(bean, false);
        return slot == null ? null : slot.instance;
    }

    <T> T make(Contextual<T> bean, CreationalContext<T> context) {
        return Objects.requireNonNull(slot(bean, true)).make(context);
    }

    void destroy(Contextual<?> bean) {
        Slot<?> slot = slot(bean, false);
        if (slot != null) {
            slot.destroy();
        }
    }

    @SuppressWarnings("unchecked") // A slot is stored under its own bean.
    private synchronized <T> @Nullable Slot<T> slot(Contextual<T> bean, boolean add) {
        if (slots == null) {
            if (!add) {
                return null;
            }
            slots = new LinkedHashMap<>(4);
        }
        return (Slot<T>) (add ? slots.computeIfAbsent(bean, Slot::new) : slots.get(bean));
    }

    /** Destroys the beans, oldest first, since a bean is older than those that it uses. Those may be made even now. */
    void end() {
        try {
            Slot<?> last;
            for (int done = 0; (last = slotAt(done)) != null; done++) {
                last.destroy();
            }
        } finally {
            ended = true;
        }
    }

    private synchronized @Nullable Slot<?> slotAt(int index) {
        if (slots == null || index >= slots.size()) {
            return null;
        }
        Iterator<Slot<?>> all = slots.values().iterator();
        for (int skipped = 0; skipped < index; skipped++) {
            all.next();
        }
        return all.next();
    }
}
