package dev.treadle.microprofile;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Stand-ins for interfaces that are too wide to delegate by hand. */
final class Proxies {
    private Proxies() {}

    /** It is equal only to itself. */
    @SuppressWarnings("ReferenceEquality")
    static <T> T of(Class<T> type, InvocationHandler handler) {
        InvocationHandler all = (proxy, method, arguments) -> method.getDeclaringClass() != Object.class
                ? handler.invoke(proxy, method, arguments)
                : switch (method.getName()) {
                    case "equals" -> proxy == arguments[0];
                    case "hashCode" -> System.identityHashCode(proxy);
                    default -> "a managed " + type.getSimpleName();
                };
        return type.cast(Proxy.newProxyInstance(Proxies.class.getClassLoader(), new Class<?>[] {type}, all));
    }

    static @Nullable Object call(Object target, Method method, Object @Nullable [] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
    }
}
