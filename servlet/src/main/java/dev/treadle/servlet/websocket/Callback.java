package dev.treadle.servlet.websocket;

import jakarta.websocket.DecodeException;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.OnError;
import jakarta.websocket.Session;
import jakarta.websocket.server.PathParam;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An annotated method, and where each of its arguments comes from. */
final class Callback {
    final Method method;

    /** The parameters that are neither the session nor a path parameter. The event fills them. */
    final List<Class<?>> eventTypes = new ArrayList<>();

    private final Parameter[] parameters;

    /** For each parameter, the name of its path parameter, if it is one. */
    private final @Nullable String[] pathNames;

    Callback(Method method) throws DeploymentException {
        this.method = Types.opened(method);
        parameters = method.getParameters();
        pathNames = new String[parameters.length];
        for (int i = 0; i < parameters.length; i++) {
            Class<?> type = parameters[i].getType();
            PathParam path = parameters[i].getAnnotation(PathParam.class);
            if (path != null && !Types.isScalar(type)) {
                throw invalid(method, "has a @PathParam that is not a String, a primitive or its box");
            } else if (path != null) {
                pathNames[i] = path.value();
            } else if (type != Session.class) {
                eventTypes.add(type);
            }
        }
    }

    static DeploymentException invalid(Method method, String problem) {
        return new DeploymentException(method.getDeclaringClass().getName() + "." + method.getName() + " " + problem);
    }

    /** Whether it is a message method with a flag for the last part. */
    boolean isPartial() {
        return eventTypes.size() == 2 && eventTypes.contains(boolean.class) && Codecs.comesInParts(messageType());
    }

    Class<?> messageType() {
        return eventTypes.getFirst() == boolean.class ? eventTypes.getLast() : eventTypes.getFirst();
    }

    @Nullable
    Object invoke(Object instance, Session session, Object event) throws DecodeException, ReflectiveOperationException {
        @Nullable Object[] arguments = new Object[parameters.length];
        for (int i = 0; i < arguments.length; i++) {
            Class<?> type = parameters[i].getType();
            String name = pathNames[i];
            if (name != null) {
                arguments[i] = pathParameter(session.getPathParameters().get(name), type);
            } else if (type == Session.class) {
                arguments[i] = session;
            } else {
                arguments[i] = type == boolean.class && isPartial() ? true : event;
            }
        }
        return method.invoke(instance, arguments);
    }

    /** Null or zero if it is missing, or if it is the very error that this method is to hear of. */
    private @Nullable Object pathParameter(@Nullable String text, Class<?> type) throws DecodeException {
        try {
            if (text != null) {
                return Types.parse(text, type);
            }
        } catch (DecodeException e) {
            if (!method.isAnnotationPresent(OnError.class)) {
                throw e;
            }
        }
        return Array.get(Array.newInstance(type, 1), 0);
    }
}
