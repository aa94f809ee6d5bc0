package dev.treadle.servlet;

import dev.treadle.http.HttpException;
import jakarta.servlet.SessionTrackingMode;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Ties a request to its session, by a cookie or a path parameter: Servlet 6.1 §7.1. Thread-safe. */
final class SessionLink {

    private final Visit visit;
    private final Sessions sessions;
    private @Nullable String requestedId;
    private @Nullable SessionTrackingMode mode;
    private @Nullable Session session;

    /** The {@code Set-Cookie} that the response owes. */
    private @Nullable String cookie;

    private boolean left;

    SessionLink(Visit visit) {
        this.visit = visit;
        this.sessions = visit.application.sessions;
        if (sessions.modes.contains(SessionTrackingMode.COOKIE)) {
            // Applications that share a host each set a cookie of this name.
            dev.treadle.http.Cookie.forEachIn(visit.received.headers(), (name, value) -> {
                if (name.equals(sessions.cookie.name())) {
                    offer(value, SessionTrackingMode.COOKIE);
                }
            });
        }
        if (requestedId == null && sessions.modes.contains(SessionTrackingMode.URL)) {
            Matcher id =
                    Pattern.compile(Pattern.quote(parameter()) + "([^;/]*)").matcher(visit.received.rawPath());
            if (id.find()) {
                offer(id.group(1), SessionTrackingMode.URL);
            }
        }
    }

    /** §7.1.3: it has the cookie's name, if that was chosen. */
    private String parameter() {
        return ";" + Objects.requireNonNullElse(sessions.cookie.getName(), "jsessionid") + "=";
    }

    private void offer(String id, SessionTrackingMode by) {
        if (session == null) {
            requestedId = id;
            mode = by;
            session = sessions.find(id);
            if (session != null) {
                session.enter();
                session.claim();
            }
        }
    }

    synchronized @Nullable Session session(boolean create) {
        if (session != null && session.isValid()) {
            return session;
        }
        if (!create) {
            return null;
        }
        if (left || (visit.response.output.isSent() && sessions.modes.contains(SessionTrackingMode.COOKIE))) {
            throw new IllegalStateException("cannot create a session once the response is committed");
        }
        session = sessions.create();
        announce(session);
        return session;
    }

    synchronized String changeId() {
        Session current = session(false);
        if (current == null) {
            throw new IllegalStateException("the request has no session");
        }
        boolean wasRequested = isRequestedValid();
        sessions.changeId(current);
        requestedId = wasRequested ? current.getId() : requestedId;
        announce(current);
        return current.getId();
    }

    private void announce(Session current) {
        if (sessions.modes.contains(SessionTrackingMode.COOKIE)) {
            cookie = visit.response.format(sessions.cookie.of(current.getId(), visit.request.isSecure()));
            repeatCookie();
        }
    }

    /** A response that is reset must still tell the client its session. */
    synchronized void repeatCookie() {
        if (cookie != null) {
            visit.response.remove("Set-Cookie", sessions.cookie.name() + "=");
            visit.response.append("Set-Cookie", cookie);
        }
    }

    synchronized @Nullable String requestedId() {
        return requestedId;
    }

    synchronized boolean isRequestedValid() {
        return session != null && session.isValid() && session.getId().equals(requestedId);
    }

    synchronized boolean cameBy(SessionTrackingMode way) {
        return mode == way;
    }

    /** Only a URL of this application gets the id. */
    synchronized String encode(String url) {
        Session current = session(false);
        int end = url.split("[?#]", 2)[0].length();
        if (current == null || mode == SessionTrackingMode.COOKIE || end == 0 || url.contains(parameter())) {
            return url;
        }
        String path = url.substring(0, end);
        return isOwn(path) ? path + parameter() + current.getId() + url.substring(end) : url;
    }

    private boolean isOwn(String link) {
        String absolute = visit.response.absolute(link);
        String origin = visit.request.origin();
        // Browsers drop a leading space, and the canonical form refuses whatever else they would read in another way.
        if (link.startsWith(" ") || !absolute.startsWith(origin + "/")) {
            return false;
        }
        try {
            return CanonicalPath.isUnder(
                    CanonicalPath.of(absolute.substring(origin.length())), visit.application.getContextPath());
        } catch (HttpException _) {
            return false;
        }
    }

    synchronized void leave() {
        if (!left && session != null) {
            session.leave();
        }
        left = true;
    }
}
