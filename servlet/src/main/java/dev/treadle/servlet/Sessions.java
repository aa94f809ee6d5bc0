package dev.treadle.servlet;

import dev.treadle.concurrent.LimitExceededException;
import jakarta.servlet.ServletException;
import jakarta.servlet.SessionTrackingMode;
import jakarta.servlet.http.HttpSessionEvent;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An application's sessions, in memory. Listeners are never called under the monitor. */
final class Sessions {
    /** An id in a URL leaks through logs, links and {@code Referer}, so an application has to ask for that. */
    static final Set<SessionTrackingMode> DEFAULT_MODES = Set.of(SessionTrackingMode.COOKIE);

    private static final Duration SWEEP_INTERVAL = Duration.ofSeconds(5);
    private static final int ID_BYTES = 16;

    final Application application;
    final SessionCookie cookie;
    Set<SessionTrackingMode> modes = DEFAULT_MODES;
    int timeoutMinutes = 30;

    /** Changed under the monitor. */
    private final Map<String, Session> byId = new ConcurrentHashMap<>();

    /** Those that no client has come back to, oldest first. Anyone can cause any number of them. Guarded by this. */
    private final SequencedSet<Session> unclaimed = new LinkedHashSet<>();

    private final CountDownLatch stopped = new CountDownLatch(1);
    private boolean sweeping;
    private boolean restored;

    /** Seeding takes time that an application with no sessions need not spend. */
    private static final class Ids {
        static final SecureRandom RANDOM = new SecureRandom();
    }

    Sessions(Application application) {
        this.application = application;
        this.cookie = new SessionCookie(application);
    }

    int count() {
        return byId.size();
    }

    private static String newId() {
        byte[] bytes = new byte[ID_BYTES];
        Ids.RANDOM.nextBytes(bytes);
        return HexFormat.of().withUpperCase().formatHex(bytes);
    }

    /** Null if there is none, or it has expired. */
    @Nullable
    Session find(String id) {
        Session session = byId.get(id);
        return session == null || session.expireIfIdle() ? null : session;
    }

    /** The new session is in use until it is {@linkplain Session#leave left}. */
    Session create() {
        long now = System.currentTimeMillis();
        Session session = new Session(this, newId(), now, now, (int) Math.min(Integer.MAX_VALUE, timeoutMinutes * 60L));
        session.enter();
        Session evicted = null;
        synchronized (this) {
            int most = application.settings.maxSessions;
            if (byId.size() >= most) {
                if (unclaimed.isEmpty()) {
                    throw new LimitExceededException(
                            "maxSessions", "has all of its " + most + " sessions in use", SWEEP_INTERVAL);
                }
                evicted = unclaimed.getFirst();
                remove(evicted);
            }
            add(session);
            unclaimed.add(session);
        }
        if (evicted != null) {
            evicted.end();
        }
        Listeners.tell(
                application.listeners.sessions, listener -> listener.sessionCreated(new HttpSessionEvent(session)));
        return session;
    }

    private synchronized void add(Session session) {
        byId.put(session.getId(), session);
        if (!sweeping) {
            sweeping = true;
            application.startThread(this::sweep);
        }
    }

    synchronized void claim(Session session) {
        unclaimed.remove(session);
    }

    synchronized void remove(Session session) {
        byId.remove(session.getId());
        unclaimed.remove(session);
    }

    void changeId(Session session) {
        String id = newId();
        String old;
        synchronized (this) {
            old = session.getId();
            if (byId.remove(old) == null) {
                throw new IllegalStateException("the session has ended");
            }
            session.rename(id);
            byId.put(id, session);
        }
        Listeners.tell(
                application.listeners.sessionIds,
                listener -> listener.sessionIdChanged(new HttpSessionEvent(session), old));
    }

    private void sweep() {
        try {
            while (!stopped.await(SWEEP_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
                byId.values().forEach(Session::expireIfIdle);
            }
        } catch (InterruptedException _) {
            // Nothing else knows this thread.
        }
    }

    void restore() throws ServletException {
        Path file = application.settings.sessionFile;
        if (file != null) {
            SessionFile.take(file, this).forEach(this::add);
        }
        restored = true;
    }

    void stop() {
        stopped.countDown();
        Path file = application.settings.sessionFile;
        if (file == null) {
            byId.values().forEach(Session::end);
        } else if (restored) {
            Listeners.quietly(
                    "saving the sessions to " + file, () -> SessionFile.write(file, List.copyOf(byId.values())));
        }
    }
}
