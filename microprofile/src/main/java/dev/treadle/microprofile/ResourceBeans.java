package dev.treadle.microprofile;

import jakarta.annotation.Priority;
import jakarta.enterprise.context.Dependent;
import jakarta.enterprise.context.RequestScoped;
import jakarta.enterprise.inject.spi.Bean;
import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.ws.rs.Priorities;
import java.lang.reflect.Type;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.glassfish.jersey.inject.hk2.AbstractBinder;
import org.glassfish.jersey.internal.inject.ForeignRequestScopeBridge;
import org.glassfish.jersey.internal.inject.InjectionManager;
import org.glassfish.jersey.server.spi.ComponentProvider;
import org.jspecify.annotations.Nullable;

/**
 * Gives Jersey the resources that are beans. Its own bridge, which serves all else, never destroys one that has no scope,
 * and has a proxy class generated for one that has.
 *
 * @hidden
 */
@Priority(Priorities.USER + 1)
public final class ResourceBeans implements ComponentProvider {
    private final Set<Class<?>> perRequest = new HashSet<>();
    private @Nullable InjectionManager services;

    @Override
    public void initialize(InjectionManager manager) {
        services = manager;
    }

    @Override
    public boolean bind(Class<?> type, Set<Class<?>> providerContracts) {
        if (services == null || !providerContracts.isEmpty() || !Resources.isRoot(type)) {
            return false;
        }
        BeanManager beans = services.getInstance(BeanManager.class);
        Bean<?> bean = beans == null ? null : beans.resolve(beans.getBeans(type));
        // A proxy puts off the making of a request-scoped one until the filters have run, which it may count on.
        if (beans == null || bean == null || bean.getScope() == RequestScoped.class) {
            return false;
        }
        if (bean.getScope() == Dependent.class) {
            perRequest.add(type);
        }
        services.register(new AbstractBinder() {
            @Override
            protected void configure() {
                Supplier<Object> instances = () -> instance(beans, bean);
                bindFactory(instances).to((Type) type);
            }
        });
        return true;
    }

    private static <T> T instance(BeanManager beans, Bean<T> bean) {
        var scope = bean.getScope() == Dependent.class ? RequestScope.INSTANCE : beans.getContext(bean.getScope());
        T known = scope.get(bean);
        return known != null ? known : Objects.requireNonNull(scope.get(bean, beans.createCreationalContext(bean)));
    }

    /** Such resources get the real {@code @Context} objects, which work on any thread, in place of proxies. */
    @Override
    public void done() {
        if (services != null && !perRequest.isEmpty()) {
            services.register(new AbstractBinder() {
                @Override
                protected void configure() {
                    bind((ForeignRequestScopeBridge) () -> perRequest).to(ForeignRequestScopeBridge.class);
                }
            });
        }
    }
}
