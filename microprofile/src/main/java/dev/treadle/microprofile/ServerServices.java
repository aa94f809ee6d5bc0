package dev.treadle.microprofile;

import jakarta.enterprise.inject.spi.BeanManager;
import jakarta.inject.Inject;
import jakarta.ws.rs.HttpMethod;
import jakarta.ws.rs.Path;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.glassfish.jersey.ext.cdi1x.internal.spi.InjectionManagerStore;
import org.glassfish.jersey.internal.inject.InjectionManager;
import org.jspecify.annotations.Nullable;

/**
 * Tells Jersey's bridge to CDI that {@code @Context} means the server's. Its own store fails as soon as a client is made.
 *
 * @hidden
 */
public final class ServerServices implements InjectionManagerStore {
    /** Jersey searches each new bean for members to inject, by reflection. Most resources have none, and skip that. */
    private static final ClassValue<Boolean> PLAIN = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Arrays.stream(type.getDeclaredFields()).allMatch(ServerServices::isPlain)
                    && Arrays.stream(type.getDeclaredMethods()).allMatch(ServerServices::isPlain)
                    && (type.getSuperclass() == null
                            || type.getSuperclass() == Object.class
                            || get(type.getSuperclass()));
        }
    };

    private volatile @Nullable InjectionManager server;

    @Override
    public void registerInjectionManager(InjectionManager services) {
        // Only the container binds this.
        if (services.getInstance(BeanManager.class) != null) {
            server = Proxies.of(
                    InjectionManager.class,
                    (_, method, arguments) -> method.getName().equals("inject") && PLAIN.get(arguments[0].getClass())
                            ? null
                            : Proxies.call(services, method, arguments));
        }
    }

    @Override
    public @Nullable InjectionManager getEffectiveInjectionManager() {
        return server;
    }

    /** Any annotation may be one that an application has taught Jersey, unless it marks the field as CDI's. */
    private static boolean isPlain(Field field) {
        return field.getAnnotations().length == 0
                || (field.isAnnotationPresent(Inject.class)
                        && !field.getGenericType().getTypeName().contains("org.glassfish")
                        && Arrays.stream(field.getAnnotations())
                                .noneMatch(annotation ->
                                        annotation.annotationType().getName().startsWith("jakarta.ws.rs.")));
    }

    /** Whether it cannot be an injected setter. */
    private static boolean isPlain(Method method) {
        return method.getParameterCount() == 0
                || method.getAnnotations().length == 0
                || Arrays.stream(method.getAnnotations())
                        .anyMatch(annotation -> annotation instanceof Path
                                || annotation.annotationType().isAnnotationPresent(HttpMethod.class));
    }
}
