package dev.treadle.microprofile;

import dev.treadle.concurrent.Registration;
import jakarta.enterprise.context.BeforeDestroyed;
import jakarta.enterprise.context.ContextNotActiveException;
import jakarta.enterprise.context.Destroyed;
import jakarta.enterprise.context.Initialized;
import jakarta.enterprise.context.RequestScoped;
import jakarta.enterprise.context.spi.AlterableContext;
import jakarta.enterprise.context.spi.Contextual;
import jakarta.enterprise.context.spi.CreationalContext;
import jakarta.enterprise.event.Event;
import jakarta.enterprise.inject.spi.BeanManager;
import java.lang.annotation.Annotation;
import org.jspecify.annotations.Nullable;

/** CDI's request scope. Weld's own belong to one thread, and cost several thread-locals even when no bean is used. */
final class RequestScope implements AlterableContext {
    static final RequestScope INSTANCE = new RequestScope();

    /** Opens the scope around requests. It fires only the events that have an observer. */
    static final class Opener {
        private final @Nullable Event<Object> initialized;
        private final @Nullable Event<Object> beforeDestroyed;
        private final @Nullable Event<Object> destroyed;

        Opener(BeanManager beans) {
            initialized = observed(beans, Initialized.Literal.REQUEST);
            beforeDestroyed = observed(beans, BeforeDestroyed.Literal.REQUEST);
            destroyed = observed(beans, Destroyed.Literal.REQUEST);
        }

        private static @Nullable Event<Object> observed(BeanManager beans, Annotation qualifier) {
            return beans.resolveObserverMethods(new Object(), qualifier).isEmpty()
                    ? null
                    : beans.getEvent().select(qualifier);
        }

        <T extends @Nullable Object, X extends Throwable> T call(ScopedValue.CallableOp<T, X> work) throws X {
            RequestBeans beans = new RequestBeans();
            try (Registration _ = beans.enter()) {
                try {
                    fire(initialized);
                    return work.call();
                } finally {
                    try {
                        fire(beforeDestroyed);
                    } finally {
                        beans.end();
                    }
                }
            } finally {
                fire(destroyed);
            }
        }

        private static void fire(@Nullable Event<Object> event) {
            if (event != null) {
                event.fire(new Object());
            }
        }
    }

    @Override
    public Class<? extends Annotation> getScope() {
        return RequestScoped.class;
    }

    @Override
    public boolean isActive() {
        return RequestBeans.current() != null;
    }

    @Override
    public <T> @Nullable T get(Contextual<T> bean) {
        return beans().find(bean);
    }

    @Override
    public <T> @Nullable T get(Contextual<T> bean, @Nullable CreationalContext<T> context) {
        return context == null ? get(bean) : beans().make(bean, context);
    }

    @Override
    public void destroy(Contextual<?> bean) {
        beans().destroy(bean);
    }

    private static RequestBeans beans() {
        RequestBeans beans = RequestBeans.current();
        if (beans == null) {
            throw new ContextNotActiveException("this thread works for no request");
        }
        return beans;
    }
}
