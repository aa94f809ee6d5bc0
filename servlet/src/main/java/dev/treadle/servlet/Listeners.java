package dev.treadle.servlet;

import jakarta.servlet.ServletContextAttributeListener;
import jakarta.servlet.ServletContextListener;
import jakarta.servlet.ServletRequestAttributeListener;
import jakarta.servlet.ServletRequestListener;
import jakarta.servlet.http.HttpSessionAttributeListener;
import jakarta.servlet.http.HttpSessionIdListener;
import jakarta.servlet.http.HttpSessionListener;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.EventListener;
import java.util.List;
import java.util.function.Consumer;

/** An application's listeners, by the events that they take. It changes only while the application starts. */
final class Listeners {
    final List<ServletContextListener> context = new ArrayList<>();
    final List<ServletContextAttributeListener> contextAttributes = new ArrayList<>();
    final List<ServletRequestListener> requests = new ArrayList<>();
    final List<ServletRequestAttributeListener> requestAttributes = new ArrayList<>();
    final List<HttpSessionListener> sessions = new ArrayList<>();
    final List<HttpSessionAttributeListener> sessionAttributes = new ArrayList<>();
    final List<HttpSessionIdListener> sessionIds = new ArrayList<>();

    /** Once this is set, one more context listener would never hear of the start. */
    boolean tellingContext;

    /** Application code. */
    interface Step {
        void run() throws Exception;
    }

    void add(EventListener listener) {
        if (tellingContext && listener instanceof ServletContextListener) {
            throw new IllegalArgumentException(
                    listener.getClass().getName() + " listens to the context, so only an initializer can add it");
        }
        List<Boolean> taken = List.of(
                offer(listener, ServletContextListener.class, context),
                offer(listener, ServletContextAttributeListener.class, contextAttributes),
                offer(listener, ServletRequestListener.class, requests),
                offer(listener, ServletRequestAttributeListener.class, requestAttributes),
                offer(listener, HttpSessionListener.class, sessions),
                offer(listener, HttpSessionAttributeListener.class, sessionAttributes),
                offer(listener, HttpSessionIdListener.class, sessionIds));
        if (!taken.contains(true)) {
            throw new IllegalArgumentException(
                    listener.getClass().getName() + " is no listener of a context, a request or a session");
        }
    }

    private static <L> boolean offer(EventListener listener, Class<L> type, List<L> list) {
        return type.isInstance(listener) && list.add(type.cast(listener));
    }

    /** Tells each listener, whatever the others throw. */
    static <L> void tell(List<L> listeners, Consumer<L> event) {
        for (L listener : listeners) {
            quietly(listener.getClass().getName(), () -> event.accept(listener));
        }
    }

    /** Runs code whose failure nobody is left to handle. */
    static void quietly(String what, Step step) {
        try {
            step.run();
        } catch (Throwable e) {
            ServletContainer.LOG.log(Level.ERROR, what + " failed", e);
        }
    }
}
