package dev.treadle.servlet;

import jakarta.servlet.Registration;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.UnavailableException;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What servlets and filters share: their registration, and one instance that is initialised once. */
abstract class Component<T> implements Registration.Dynamic {
    final Application application;

    private final String name;
    private final String className;
    private final Maker<T> maker;
    private final Map<String, String> parameters = new LinkedHashMap<>();
    private boolean asyncSupported;
    private volatile @Nullable T ready;

    // Guarded by this.
    private boolean destroyed;

    interface Maker<T> {
        T make() throws ServletException;
    }

    Component(Application application, String name, String className, Maker<T> maker) {
        if (name == null || name.isEmpty()) {
            throw new IllegalArgumentException(className + " needs a name to be registered by");
        }
        this.application = application;
        this.name = name;
        this.className = className;
        this.maker = maker;
    }

    abstract void init(T instance) throws ServletException;

    abstract void destroy(T instance);

    /** If the initialisation fails, the next call tries again. */
    final T instance() throws ServletException {
        T instance = ready;
        return instance != null ? instance : load();
    }

    private synchronized T load() throws ServletException {
        if (destroyed) {
            throw new UnavailableException(name + " has been destroyed", 0);
        }
        T instance = ready;
        if (instance == null) {
            instance = maker.make();
            init(instance);
            ready = instance;
        }
        return instance;
    }

    final synchronized void destroy() {
        T instance = ready;
        destroyed = true;
        ready = null;
        if (instance != null) {
            Listeners.quietly("destroying " + name, () -> destroy(instance));
        }
    }

    final boolean isAsyncSupported() {
        return asyncSupported;
    }

    @Override
    public final void setAsyncSupported(boolean supported) {
        application.checkStarting();
        asyncSupported = supported;
    }

    @Override
    public final String getName() {
        return name;
    }

    @Override
    public final String getClassName() {
        return className;
    }

    @Override
    public final boolean setInitParameter(String key, String value) {
        return setInitParameters(Collections.singletonMap(key, value)).isEmpty();
    }

    @Override
    public final Set<String> setInitParameters(Map<String, String> more) {
        application.checkStarting();
        Set<String> taken = new HashSet<>();
        more.forEach((key, value) -> {
            if (key == null || value == null) {
                throw new IllegalArgumentException(
                        "init parameter " + key + " of " + name + " has no name or no value");
            }
            if (parameters.containsKey(key)) {
                taken.add(key);
            }
        });
        if (taken.isEmpty()) {
            parameters.putAll(more);
        }
        return taken;
    }

    @Override
    public final @Nullable String getInitParameter(String key) {
        return parameters.get(key);
    }

    @Override
    public final Map<String, String> getInitParameters() {
        return Collections.unmodifiableMap(parameters);
    }

    public final Enumeration<String> getInitParameterNames() {
        return Collections.enumeration(parameters.keySet());
    }

    public final ServletContext getServletContext() {
        return application;
    }

    static List<String> required(String what, String... values) {
        if (values == null || values.length == 0) {
            throw new IllegalArgumentException("a mapping needs at least one " + what);
        }
        return List.of(values);
    }
}
