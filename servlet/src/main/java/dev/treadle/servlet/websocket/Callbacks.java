package dev.treadle.servlet.websocket;

import jakarta.websocket.CloseReason;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.OnClose;
import jakarta.websocket.OnError;
import jakarta.websocket.OnMessage;
import jakarta.websocket.OnOpen;
import jakarta.websocket.server.ServerEndpointConfig;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The annotated methods of an endpoint's class, checked against WSC-4.3 to 4.7. As in Tomcat, inherited ones count. */
record Callbacks(
        @Nullable Callback open,
        @Nullable Callback close,
        @Nullable Callback error,
        List<Callback> messages) {
    static Callbacks of(ServerEndpointConfig config) throws DeploymentException {
        Class<?> type = config.getEndpointClass();
        Callback error = single(type, OnError.class, Throwable.class);
        if (error != null && error.eventTypes.isEmpty()) {
            throw Callback.invalid(error.method, "needs a Throwable parameter");
        }
        return new Callbacks(
                single(type, OnOpen.class, EndpointConfig.class),
                single(type, OnClose.class, CloseReason.class),
                error,
                messages(config));
    }

    private static @Nullable Callback single(Class<?> type, Class<? extends Annotation> annotation, Class<?> event)
            throws DeploymentException {
        List<Callback> found = find(type, annotation);
        if (found.isEmpty()) {
            return null;
        } else if (found.size() > 1) {
            throw new DeploymentException(
                    type.getName() + " has more than one @" + annotation.getSimpleName() + " method");
        }
        Callback callback = found.getFirst();
        if (!callback.eventTypes.stream().allMatch(event::equals)) {
            throw Callback.invalid(
                    callback.method,
                    "may take only a Session, " + event.getSimpleName() + " and @PathParam parameters");
        }
        return callback;
    }

    private static List<Callback> messages(ServerEndpointConfig config) throws DeploymentException {
        List<Callback> found = find(config.getEndpointClass(), OnMessage.class);
        Set<Kind> taken = EnumSet.noneOf(Kind.class);
        for (Callback callback : found) {
            if (callback.eventTypes.size() != 1 && !callback.isPartial()) {
                throw Callback.invalid(
                        callback.method, "must take one message, or a String, ByteBuffer or byte[] and a boolean");
            }
            if (callback.method.getAnnotation(OnMessage.class).maxMessageSize() > Integer.MAX_VALUE) {
                throw Callback.invalid(callback.method, "has a maxMessageSize above " + Integer.MAX_VALUE);
            }
            Set<Kind> kinds = Codecs.kinds(callback.messageType(), config);
            if (kinds.isEmpty()) {
                throw Callback.invalid(
                        callback.method, "takes " + callback.messageType().getName() + ", which has no decoder");
            }
            for (Kind kind : kinds) {
                if (!taken.add(kind)) {
                    throw Callback.invalid(callback.method, "is a second @OnMessage method for " + kind + " messages");
                }
            }
        }
        return found;
    }

    private static List<Callback> find(Class<?> type, Class<? extends Annotation> annotation)
            throws DeploymentException {
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Method method : owner.getDeclaredMethods()) {
                if (method.isAnnotationPresent(annotation) && !Modifier.isPublic(method.getModifiers())) {
                    throw Callback.invalid(method, "must be public");
                }
            }
        }
        List<Method> methods = Stream.of(type.getMethods())
                .filter(method -> method.isAnnotationPresent(annotation))
                .toList();
        List<Callback> found = new ArrayList<>();
        for (Method method : methods) {
            // The compiler copies annotations to a bridge. One to a method of a class that is not public stands alone.
            if (!method.isBridge()
                    || methods.stream()
                            .noneMatch(other ->
                                    !other.isBridge() && other.getName().equals(method.getName()))) {
                found.add(new Callback(method));
            }
        }
        return found;
    }
}
