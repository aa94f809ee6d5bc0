package dev.treadle.servlet.websocket;

import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import jakarta.servlet.http.HttpSession;
import jakarta.servlet.http.HttpSessionEvent;
import jakarta.servlet.http.HttpSessionListener;
import jakarta.websocket.CloseReason;
import jakarta.websocket.CloseReason.CloseCodes;
import jakarta.websocket.Session;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An application's open sessions. It closes them when their user's HTTP session ends, or the application does. */
final class OpenSessions implements HttpSessionListener, ServletContextListener {
    // Guarded by this. A session is listed under its endpoint's path, and under its login if it has one.
    private final Map<Object, Set<SocketSession>> groups = new HashMap<>();
    private boolean destroyed;

    void add(SocketSession session, String path, @Nullable HttpSession login) {
        synchronized (this) {
            groups.computeIfAbsent(path, _ -> new HashSet<>()).add(session);
            if (login != null) {
                groups.computeIfAbsent(login, _ -> new HashSet<>()).add(session);
            }
            if (destroyed) {
                stop(session);
            }
        }
        if (login != null && hasEnded(login)) {
            logOut(session);
        }
    }

    private static boolean hasEnded(HttpSession login) {
        try {
            login.getCreationTime();
            return false;
        } catch (IllegalStateException _) {
            return true;
        }
    }

    synchronized void remove(SocketSession session, String path, @Nullable HttpSession login) {
        for (Object key : Arrays.asList(path, login)) {
            Set<SocketSession> group = groups.get(key);
            if (group != null && group.remove(session) && group.isEmpty()) {
                groups.remove(key);
            }
        }
    }

    synchronized Set<Session> at(String path) {
        return groups.getOrDefault(path, Set.of()).stream()
                .filter(Session::isOpen)
                .collect(Collectors.toCollection(HashSet::new));
    }

    /** WSC-7.2-3. */
    @Override
    public synchronized void sessionDestroyed(HttpSessionEvent event) {
        groups.getOrDefault(event.getSession(), Set.of()).forEach(OpenSessions::logOut);
    }

    @Override
    public synchronized void contextDestroyed(ServletContextEvent event) {
        destroyed = true;
        groups.values().forEach(group -> group.forEach(OpenSessions::stop));
    }

    private static void logOut(SocketSession session) {
        session.close(new CloseReason(CloseCodes.VIOLATED_POLICY, "the authenticated HTTP session has ended"));
    }

    private static void stop(SocketSession session) {
        session.close(new CloseReason(CloseCodes.GOING_AWAY, ""));
    }
}
