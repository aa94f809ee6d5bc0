package dev.treadle.microprofile;

import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.spi.Extension;
import jakarta.enterprise.inject.spi.ProcessAnnotatedType;
import jakarta.enterprise.util.AnnotationLiteral;
import jakarta.interceptor.AroundInvoke;
import jakarta.interceptor.Interceptor;
import jakarta.interceptor.InterceptorBinding;
import jakarta.interceptor.InvocationContext;
import jakarta.ws.rs.HttpMethod;
import jakarta.ws.rs.Path;
import java.io.Serializable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks {@link Access} to a bean's methods. It comes first, so that a refused call takes no permit or transaction. */
@Interceptor
@AccessInterceptor.Checked
@Priority(Interceptor.Priority.PLATFORM_BEFORE + 50)
class AccessInterceptor implements Serializable {
    private static final long serialVersionUID = 1L;

    @InterceptorBinding
    @Retention(RetentionPolicy.RUNTIME)
    @interface Checked {}

    /** Binds the interceptor to the methods that are not open. */
    static class Binder implements Extension {
        private static final class Literal extends AnnotationLiteral<Checked> {
            private static final long serialVersionUID = 1L;
        }

        <T> void bind(@Observes ProcessAnnotatedType<T> event) {
            Class<?> type = event.getAnnotatedType().getJavaClass();
            if (isWantedBy(type)) {
                event.configureAnnotatedType()
                        .filterMethods(method -> isChecked(type, method.getJavaMember()))
                        .forEach(method -> method.add(new Literal()));
            }
        }
    }

    static boolean isWantedBy(Class<?> type) {
        return !type.isInterface()
                && (Access.lineage(type).anyMatch(Access::isStatedOn)
                        || methods(type).anyMatch(Access::isStatedOn));
    }

    private static Stream<Method> methods(Class<?> type) {
        return Access.lineage(type).flatMap(owner -> Arrays.stream(owner.getDeclaredMethods()));
    }

    /** Jersey calls a resource's locators and setters before the caller is known, so {@link Access.Filter} has those. */
    private static boolean isChecked(Class<?> type, Method method) {
        if (Modifier.isStatic(method.getModifiers())
                || Modifier.isPrivate(method.getModifiers())
                || Access.of(type, method).open()) {
            return false;
        }
        List<Method> declarations = Access.declarations(type, method).toList();
        if (declarations.stream().anyMatch(AccessInterceptor::answersRequests)) {
            return !Modifier.isFinal(type.getModifiers() | method.getModifiers());
        }
        return declarations.stream().noneMatch(AccessInterceptor::hasPath)
                && (declarations.stream().anyMatch(Access::isStatedOn)
                        || methods(type).noneMatch(other -> hasPath(other) || answersRequests(other)));
    }

    private static boolean hasPath(Method method) {
        return method.isAnnotationPresent(Path.class);
    }

    private static boolean answersRequests(Method method) {
        return Arrays.stream(method.getAnnotations())
                .anyMatch(annotation -> annotation.annotationType().isAnnotationPresent(HttpMethod.class));
    }

    @AroundInvoke
    @Nullable
    Object around(InvocationContext call) throws Exception {
        RequestBeans beans = RequestBeans.current();
        Access.of(call.getTarget().getClass(), call.getMethod())
                .check(beans == null || beans.request == null ? null : beans.request.getSecurityContext());
        return call.proceed();
    }
}
