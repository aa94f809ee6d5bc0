package dev.treadle.servlet;

import dev.treadle.http.HttpException;
import dev.treadle.web.MediaType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletContainerInitializer;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletContextAttributeEvent;
import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.SessionCookieConfig;
import jakarta.servlet.SessionTrackingMode;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ScopedValue.CallableOp;
import java.lang.System.Logger.Level;
import java.net.MalformedURLException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Enumeration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A web application: its start and stop, its settings and its resources. */
final class Application extends Registry {
    private static final int MAJOR_VERSION = 6;
    private static final int MINOR_VERSION = 1;

    final ContainerBuilder settings;
    final Servlets servlets;
    final Sessions sessions;
    final Resources resources;

    private final Map<String, String> parameters = new ConcurrentHashMap<>();
    private final List<ServletContextListener> told = new ArrayList<>();
    private final AtomicBoolean stopped = new AtomicBoolean();
    private @Nullable String requestEncoding;
    private @Nullable String responseEncoding;

    Application(ContainerBuilder settings) throws ServletException {
        this.settings = settings;
        resources = new Resources(settings.documentRoot, settings.loader);
        sessions = new Sessions(this);
        ServletEntry none =
                new ServletEntry(this, "default", DefaultServlet.class, () -> new DefaultServlet(List.of()));
        none.setAsyncSupported(true);
        servlets = new Servlets(none);
    }

    @Override
    Application application() {
        return this;
    }

    /** Runs application code on this thread, with the application's class loader. */
    <T extends @Nullable Object, X extends Throwable> T call(CallableOp<T, X> work) throws X {
        Thread thread = Thread.currentThread();
        ClassLoader previous = thread.getContextClassLoader();
        thread.setContextClassLoader(settings.loader);
        try {
            return work.call();
        } finally {
            thread.setContextClassLoader(previous);
        }
    }

    /** Runs application code on a new virtual thread. */
    Thread startThread(Runnable work) {
        Thread thread = Thread.ofVirtual().inheritInheritableThreadLocals(false).unstarted(work);
        thread.setContextClassLoader(settings.loader);
        thread.start();
        return thread;
    }

    void start(List<ServletContainerInitializer> initializers) throws ServletException {
        try {
            this.<@Nullable Void, ServletException>call(() -> {
                initialize(initializers);
                return null;
            });
        } catch (Throwable e) {
            stop();
            throw e;
        }
    }

    private void initialize(List<ServletContainerInitializer> initializers) throws ServletException {
        values.put(TEMPDIR, resources.temporaryFolder().toFile());
        for (ServletContainerInitializer initializer : initializers) {
            initializer.onStartup(null, this);
        }
        listeners.tellingContext = true;
        for (ServletContextListener listener : listeners.context) {
            listener.contextInitialized(new ServletContextEvent(this));
            told.add(listener);
        }
        if (settings.defaultServlet) {
            ServletRegistration.Dynamic files = addServlet("default", new DefaultServlet(resources.roots()));
            if (files != null) {
                files.setAsyncSupported(true);
                files.addMapping("/");
            }
        }
        sessions.restore();
        for (FilterEntry filter : List.copyOf(filters.byName.values())) {
            filter.instance();
        }
        seal();
    }

    void loadServlets() throws ServletException {
        List<ServletEntry> eager = servlets.byName.values().stream()
                .filter(servlet -> servlet.loadOrder() >= 0)
                .sorted(Comparator.comparingInt(ServletEntry::loadOrder))
                .toList();
        for (ServletEntry servlet : eager) {
            call(servlet::instance);
        }
    }

    void stop() {
        if (stopped.compareAndSet(false, true)) {
            this.<@Nullable Void, RuntimeException>call(() -> {
                servlets.byName.values().forEach(Component::destroy);
                filters.byName.values().forEach(Component::destroy);
                sessions.stop();
                Listeners.tell(told.reversed(), listener -> listener.contextDestroyed(new ServletContextEvent(this)));
                Listeners.quietly("removing the temporary folder", resources::close);
                return null;
            });
        }
    }

    /** Where a raw path within the application leads, with its query. Null if that is nowhere. */
    @Nullable
    Target target(@Nullable String location) {
        if (location == null) {
            return null;
        }
        int mark = location.indexOf('?');
        String raw = mark < 0 ? location : location.substring(0, mark);
        if (!raw.isEmpty() && !raw.startsWith("/")) {
            throw new IllegalArgumentException("the path of a dispatch must start with a slash");
        }
        try {
            String root = CanonicalPath.escape(getContextPath());
            return new Target(
                    root + raw,
                    root,
                    mark < 0 ? null : location.substring(mark + 1),
                    servlets.match(CanonicalPath.of(raw)));
        } catch (HttpException _) {
            return null;
        }
    }

    @Override
    public @Nullable RequestDispatcher getRequestDispatcher(@Nullable String path) {
        Target target = target(path);
        return target == null ? null : new Dispatcher(target.match().servlet(), target);
    }

    @Override
    public @Nullable RequestDispatcher getNamedDispatcher(String name) {
        ServletEntry servlet = servlets.byName.get(name);
        return servlet == null ? null : new Dispatcher(servlet, null);
    }

    @Override
    void changed(Change change, String name, Object value) {
        ServletContextAttributeEvent event = new ServletContextAttributeEvent(this, name, value);
        Listeners.tell(listeners.contextAttributes, listener -> {
            switch (change) {
                case ADDED -> listener.attributeAdded(event);
                case REPLACED -> listener.attributeReplaced(event);
                case REMOVED -> listener.attributeRemoved(event);
            }
        });
    }

    @Override
    public String getContextPath() {
        return settings.contextPath;
    }

    @Override
    public @Nullable ServletContext getContext(String path) {
        return CanonicalPath.isUnder(path, getContextPath()) ? this : null;
    }

    @Override
    public int getMajorVersion() {
        return MAJOR_VERSION;
    }

    @Override
    public int getMinorVersion() {
        return MINOR_VERSION;
    }

    @Override
    public int getEffectiveMajorVersion() {
        return MAJOR_VERSION;
    }

    @Override
    public int getEffectiveMinorVersion() {
        return MINOR_VERSION;
    }

    @Override
    public @Nullable String getMimeType(@Nullable String file) {
        if (file == null || file.indexOf('.') < 0) {
            return null;
        }
        String own =
                settings.mimeTypes.get(file.substring(file.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT));
        return own != null
                ? own
                : MediaType.ofFile(file).map(MediaType::essence).orElse(null);
    }

    @Override
    public @Nullable Set<String> getResourcePaths(String path) {
        return resources.list(path);
    }

    @Override
    public @Nullable URL getResource(String path) throws MalformedURLException {
        return resources.find(path);
    }

    @Override
    public @Nullable InputStream getResourceAsStream(String path) {
        try {
            URL url = getResource(path);
            return url == null ? null : url.openStream();
        } catch (IOException _) {
            return null;
        }
    }

    @Override
    public @Nullable String getRealPath(@Nullable String path) {
        Path file = path == null ? null : resources.file(path);
        return file == null ? null : file.toString();
    }

    @Override
    public void log(String message) {
        ServletContainer.LOG.log(Level.INFO, message);
    }

    @Override
    public void log(String message, Throwable failure) {
        ServletContainer.LOG.log(Level.ERROR, message, failure);
    }

    @Override
    public String getServerInfo() {
        return "Treadle";
    }

    @Override
    public @Nullable String getInitParameter(String name) {
        return parameters.get(name);
    }

    @Override
    public Enumeration<String> getInitParameterNames() {
        return Collections.enumeration(parameters.keySet());
    }

    @Override
    public boolean setInitParameter(String name, String value) {
        checkStarting();
        return parameters.putIfAbsent(name, value) == null;
    }

    @Override
    public @Nullable String getServletContextName() {
        return settings.displayName;
    }

    @Override
    public SessionCookieConfig getSessionCookieConfig() {
        return sessions.cookie;
    }

    @Override
    public void setSessionTrackingModes(Set<SessionTrackingMode> modes) {
        checkStarting();
        if (modes.contains(SessionTrackingMode.SSL)) {
            throw new IllegalArgumentException("sessions can be tracked by COOKIE and URL, but not by SSL");
        }
        sessions.modes = Set.copyOf(modes);
    }

    @Override
    public Set<SessionTrackingMode> getDefaultSessionTrackingModes() {
        return Sessions.DEFAULT_MODES;
    }

    @Override
    public Set<SessionTrackingMode> getEffectiveSessionTrackingModes() {
        return sessions.modes;
    }

    @Override
    public int getSessionTimeout() {
        return sessions.timeoutMinutes;
    }

    @Override
    public void setSessionTimeout(int minutes) {
        checkStarting();
        sessions.timeoutMinutes = minutes;
    }

    @Override
    public ClassLoader getClassLoader() {
        return settings.loader;
    }

    @Override
    public String getVirtualServerName() {
        return "Treadle/localhost";
    }

    @Override
    public @Nullable String getRequestCharacterEncoding() {
        return requestEncoding;
    }

    @Override
    public void setRequestCharacterEncoding(@Nullable String encoding) {
        checkStarting();
        requestEncoding = encoding;
    }

    @Override
    public @Nullable String getResponseCharacterEncoding() {
        return responseEncoding;
    }

    @Override
    public void setResponseCharacterEncoding(@Nullable String encoding) {
        checkStarting();
        responseEncoding = encoding;
    }
}
