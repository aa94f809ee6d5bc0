package dev.treadle.servlet;

import jakarta.servlet.ServletContext;
import jakarta.servlet.http.HttpSession;
import jakarta.servlet.http.HttpSessionBindingEvent;
import jakarta.servlet.http.HttpSessionBindingListener;
import jakarta.servlet.http.HttpSessionEvent;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A session. It does not expire while a request is using it. */
final class Session extends Attributes implements HttpSession {
    private final Sessions sessions;
    private final long createdAt;
    private final AtomicInteger users = new AtomicInteger();
    private final AtomicBoolean ending = new AtomicBoolean();
    private volatile String id;
    private volatile long accessedAt;
    private volatile int timeoutSeconds;
    private volatile boolean claimed;

    /** It stays readable while its listeners hear of its end. */
    private volatile boolean ended;

    Session(Sessions sessions, String id, long createdAt, long accessedAt, int timeoutSeconds) {
        super(2);
        this.sessions = sessions;
        this.id = id;
        this.createdAt = createdAt;
        this.accessedAt = accessedAt;
        this.timeoutSeconds = timeoutSeconds;
    }

    void enter() {
        users.incrementAndGet();
    }

    void leave() {
        accessedAt = System.currentTimeMillis();
        users.decrementAndGet();
    }

    /** A client has come back with its id. */
    void claim() {
        if (!claimed) {
            claimed = true;
            sessions.claim(this);
        }
    }

    void rename(String newId) {
        id = newId;
    }

    boolean isValid() {
        return !ending.get();
    }

    /** Returns whether it is over. */
    boolean expireIfIdle() {
        if (timeoutSeconds > 0
                && users.get() == 0
                && System.currentTimeMillis() - accessedAt >= timeoutSeconds * 1000L) {
            end();
        }
        return !isValid();
    }

    void end() {
        if (ending.compareAndSet(false, true)) {
            sessions.remove(this);
            Listeners.tell(
                    sessions.application.listeners.sessions.reversed(),
                    listener -> listener.sessionDestroyed(new HttpSessionEvent(this)));
            ended = true;
            for (String name : List.copyOf(values.keySet())) {
                store(name, null);
            }
        }
    }

    private void checkValid() {
        if (ended) {
            throw new IllegalStateException("the session has ended");
        }
    }

    @Override
    public @Nullable Object getAttribute(@Nullable String name) {
        checkValid();
        return name == null ? null : super.getAttribute(name);
    }

    @Override
    public Enumeration<String> getAttributeNames() {
        checkValid();
        return super.getAttributeNames();
    }

    @Override
    public void setAttribute(String name, @Nullable Object value) {
        checkValid();
        store(name, value);
    }

    @SuppressWarnings("ReferenceEquality") // Setting the very same object again neither binds nor unbinds it.
    private void store(String name, @Nullable Object value) {
        if (value != values.get(name) && value instanceof HttpSessionBindingListener bound) {
            Listeners.tell(
                    List.of(bound), listener -> listener.valueBound(new HttpSessionBindingEvent(this, name, value)));
        }
        Object old = replace(name, value);
        if (value != old && old instanceof HttpSessionBindingListener unbound) {
            Listeners.tell(
                    List.of(unbound), listener -> listener.valueUnbound(new HttpSessionBindingEvent(this, name, old)));
        }
    }

    @Override
    void changed(Change change, String name, Object value) {
        Listeners.tell(sessions.application.listeners.sessionAttributes, listener -> {
            HttpSessionBindingEvent event = new HttpSessionBindingEvent(this, name, value);
            switch (change) {
                case ADDED -> listener.attributeAdded(event);
                case REPLACED -> listener.attributeReplaced(event);
                case REMOVED -> listener.attributeRemoved(event);
            }
        });
    }

    @Override
    public void invalidate() {
        checkValid();
        end();
    }

    @Override
    public String getId() {
        return id;
    }

    @Override
    public long getCreationTime() {
        checkValid();
        return createdAt;
    }

    @Override
    public long getLastAccessedTime() {
        checkValid();
        return accessedAt;
    }

    @Override
    public boolean isNew() {
        checkValid();
        return !claimed;
    }

    @Override
    public ServletContext getServletContext() {
        return sessions.application;
    }

    @Override
    public void setMaxInactiveInterval(int seconds) {
        timeoutSeconds = seconds;
    }

    @Override
    public int getMaxInactiveInterval() {
        return timeoutSeconds;
    }

    @Override
    public HttpSession.Accessor getAccessor() {
        return action -> {
            if (expireIfIdle()) {
                throw new IllegalStateException("the session has ended");
            }
            enter();
            try {
                action.accept(this);
            } finally {
                leave();
            }
        };
    }
}
