package dev.treadle.servlet;

import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The attributes of a context, a request or a session. Thread-safe. */
abstract class Attributes {
    final Map<String, Object> values;

    enum Change {
        ADDED,
        REPLACED,
        REMOVED
    }

    Attributes(int expected) {
        values = new ConcurrentHashMap<>(expected);
    }

    /** {@code value} is the new one if it was added, and otherwise the old. */
    abstract void changed(Change change, String name, Object value);

    public @Nullable Object getAttribute(String name) {
        return values.get(name);
    }

    public Enumeration<String> getAttributeNames() {
        return Collections.enumeration(List.copyOf(values.keySet()));
    }

    public void setAttribute(String name, @Nullable Object value) {
        replace(name, value);
    }

    /** Returns the old value. */
    final @Nullable Object replace(String name, @Nullable Object value) {
        Object old = value == null ? values.remove(name) : values.put(name, value);
        if (old != null) {
            changed(value == null ? Change.REMOVED : Change.REPLACED, name, old);
        } else if (value != null) {
            changed(Change.ADDED, name, value);
        }
        return old;
    }

    public final void removeAttribute(String name) {
        setAttribute(name, null);
    }
}
