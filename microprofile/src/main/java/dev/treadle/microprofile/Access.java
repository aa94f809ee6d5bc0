package dev.treadle.microprofile;

import jakarta.annotation.security.DenyAll;
import jakarta.annotation.security.PermitAll;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.ForbiddenException;
import jakarta.ws.rs.HttpMethod;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.core.SecurityContext;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.glassfish.jersey.server.ExtendedUriInfo;
import org.glassfish.jersey.server.model.Invocable;
import org.glassfish.jersey.server.model.ResourceMethod;
import org.jspecify.annotations.Nullable;

/**
 * Who may call a method. The nearest annotation on it or on what it overrides decides, or else the nearest on its class or
 * a supertype. So a proxy or a subclass does not open what its parent has closed.
 *
 * @param roles one of which a caller needs, unless it is open
 */
record Access(boolean open, List<String> roles) {
    private static final Access OPEN = new Access(true, List.of());

    private static final ClassValue<Map<Method, Access>> KNOWN = new ClassValue<>() {
        @Override
        protected Map<Method, Access> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    };

    /** Checks a resource method and each locator on the way to it, once the filters have said who the caller is. */
    static final class Filter implements ContainerRequestFilter {
        @Override
        public void filter(ContainerRequestContext request) {
            ExtendedUriInfo matched = (ExtendedUriInfo) request.getUriInfo();
            ResourceMethod method = matched.getMatchedResourceMethod();
            if (method.isExtended() && request.getMethod().equals(HttpMethod.OPTIONS)) {
                return; // Jersey's own answer, which a browser's preflight asks for with no credentials.
            }
            for (ResourceMethod locator : matched.getMatchedResourceLocators()) {
                check(locator.getInvocable(), request);
            }
            check(method.getInvocable(), request);
        }

        private static void check(Invocable called, ContainerRequestContext request) {
            of(called.getHandler().getHandlerClass(), called.getHandlingMethod())
                    .check(request.getSecurityContext());
        }
    }

    static Access of(Class<?> type, Method method) {
        Map<Method, Access> known = KNOWN.get(type);
        Access access = known.get(method);
        if (access == null) {
            access = Stream.<AnnotatedElement>concat(declarations(type, method), lineage(type))
                    .filter(Access::isStatedOn)
                    .findFirst()
                    .map(Access::statedOn)
                    .orElse(OPEN);
            known.put(method, access);
        }
        return access;
    }

    static boolean isStatedOn(AnnotatedElement element) {
        return element.isAnnotationPresent(DenyAll.class)
                || element.isAnnotationPresent(RolesAllowed.class)
                || element.isAnnotationPresent(PermitAll.class);
    }

    private static Access statedOn(AnnotatedElement element) {
        if (element.isAnnotationPresent(DenyAll.class)) {
            return new Access(false, List.of());
        }
        RolesAllowed allowed = element.getAnnotation(RolesAllowed.class);
        return allowed == null ? OPEN : new Access(false, List.of(allowed.value()));
    }

    /** A type, its superclasses, and then their interfaces. */
    static Stream<Class<?>> lineage(Class<?> type) {
        List<Class<?>> types = new ArrayList<>();
        for (Class<?> next = type; next != null && next != Object.class; next = next.getSuperclass()) {
            types.add(next);
        }
        for (int i = 0; i < types.size(); i++) {
            Collections.addAll(types, types.get(i).getInterfaces());
        }
        return types.stream();
    }

    /** A method and those that it overrides, nearest first. */
    static Stream<Method> declarations(Class<?> type, Method method) {
        List<Method> named = lineage(type)
                .flatMap(owner -> Arrays.stream(owner.getDeclaredMethods()))
                .filter(other -> other.getName().equals(method.getName()))
                .toList();
        // A generic method has other parameters than its override, which has a bridge with those.
        List<Method> signatures = Stream.concat(
                        Stream.of(method), named.stream().filter(other -> isBridge(other, method)))
                .toList();
        return named.stream()
                .filter(other -> !other.isBridge())
                .filter(other -> signatures.stream()
                        .anyMatch(known -> Arrays.equals(known.getParameterTypes(), other.getParameterTypes())));
    }

    private static boolean isBridge(Method bridge, Method method) {
        Class<?>[] wide = bridge.getParameterTypes();
        Class<?>[] narrow = method.getParameterTypes();
        return bridge.isBridge()
                && wide.length == narrow.length
                && IntStream.range(0, wide.length).allMatch(i -> wide[i].isAssignableFrom(narrow[i]));
    }

    void check(@Nullable SecurityContext caller) {
        if (!open
                && (caller == null
                        || caller.getUserPrincipal() == null
                        || roles.stream().noneMatch(caller::isUserInRole))) {
            throw new ForbiddenException();
        }
    }
}
