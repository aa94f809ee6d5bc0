package dev.treadle.servlet;

import dev.treadle.concurrent.Execution;
import dev.treadle.web.FormLimits;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.Servlet;
import jakarta.servlet.ServletContainerInitializer;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.Cookie;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link ServletContainer}. What {@link ServletContext} can set, such as the session timeout, is set there,
 * by an {@linkplain #initializer initializer}. Not thread-safe.
 */
public final class ContainerBuilder {
    String contextPath = "";

    @Nullable
    String displayName;

    ClassLoader loader = Objects.requireNonNullElse(
            Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());

    @Nullable
    Path documentRoot;

    boolean defaultServlet;

    @Nullable
    Execution execution;

    FormLimits formLimits = FormLimits.DEFAULTS;
    Duration asyncTimeout = Duration.ofSeconds(30);
    int maxSessions = (int) Math.min(1_000_000, Runtime.getRuntime().maxMemory() / (8 * 1024));

    @Nullable
    Path sessionFile;

    Consumer<Cookie> cookieRule = _ -> {};
    boolean redirectContextRoot = true;
    boolean relativeRedirects = true;
    final ErrorPages errorPages = new ErrorPages();
    final Map<String, String> mimeTypes = new HashMap<>();
    final Map<Locale, Charset> localeCharsets = new HashMap<>();

    private final List<ServletContainerInitializer> initializers = new ArrayList<>();
    private boolean built;

    ContainerBuilder() {}

    /** The path that the application is under, such as {@code /shop}. The default is the root. */
    public ContainerBuilder contextPath(String path) {
        if (!path.matches("/?|(/(?!\\.\\.?(/|$))[^/;?#%\\\\\\p{Cc}]+)+")) {
            throw new IllegalArgumentException("contextPath \"" + path
                    + "\" must be a plain path that starts with a slash and does not end with one");
        }
        contextPath = path.equals("/") ? "" : path;
        return this;
    }

    public ContainerBuilder displayName(String name) {
        displayName = name;
        return this;
    }

    /** The context class loader of all application code. The default is that of the thread that made this builder. */
    public ContainerBuilder classLoader(ClassLoader classes) {
        loader = Objects.requireNonNull(classes);
        return this;
    }

    /** Adds something that registers servlets, filters and listeners. Initializers run in order. */
    public ContainerBuilder initializer(ServletContainerInitializer initializer) {
        initializers.add(Objects.requireNonNull(initializer));
        return this;
    }

    /** Adds an initializer with the classes that it is to handle. Nothing is scanned for. */
    public ContainerBuilder initializer(ServletContainerInitializer initializer, Set<Class<?>> classes) {
        return initializer((_, context) -> initializer.onStartup(classes, context));
    }

    /** Adds a servlet that may go asynchronous, with its pattern for a name. */
    public ContainerBuilder servlet(String pattern, Servlet servlet) {
        return initializer((_, context) -> {
            ServletRegistration.Dynamic added = context.addServlet(pattern, servlet);
            if (added == null || !added.addMapping(pattern).isEmpty()) {
                throw new ServletException("two servlets are mapped to \"" + pattern + "\"");
            }
            added.setAsyncSupported(true);
        });
    }

    /** Adds a filter for requests from clients, inside those that were added before it. It may go asynchronous. */
    public ContainerBuilder filter(String pattern, Filter filter) {
        String name = "filter " + initializers.size();
        return initializer((_, context) -> {
            FilterRegistration.Dynamic added = context.addFilter(name, filter);
            added.addMappingForUrlPatterns(null, true, pattern);
            added.setAsyncSupported(true);
        });
    }

    /** The path within the application that answers for a status. */
    public ContainerBuilder errorPage(int status, String path) {
        errorPages.add(status, path);
        return this;
    }

    /** The path that answers for an exception and its subclasses. */
    public ContainerBuilder errorPage(Class<? extends Throwable> type, String path) {
        errorPages.add(type, path);
        return this;
    }

    /** The path that answers for any other error. Without one, the reply is a problem document. */
    public ContainerBuilder errorPage(String path) {
        errorPages.add(ErrorPages.ANY_STATUS, path);
        return this;
    }

    /** A folder of the application's resources, which come before the class path's {@code META-INF/resources}. */
    public ContainerBuilder documentRoot(Path folder) {
        documentRoot = folder.toAbsolutePath().normalize();
        return this;
    }

    /** Registers a servlet named {@code default} that serves the resources, at {@code /} unless another is there. Off by default. */
    public ContainerBuilder defaultServlet(boolean enabled) {
        defaultServlet = enabled;
        return this;
    }

    /** The media type for an extension, which is given without its dot. */
    public ContainerBuilder mimeType(String extension, String type) {
        mimeTypes.put(extension.toLowerCase(Locale.ROOT), Objects.requireNonNull(type));
        return this;
    }

    /** The charset that {@link ServletResponse#setLocale} chooses for a locale or a language. */
    public ContainerBuilder localeCharset(Locale locale, Charset charset) {
        localeCharsets.put(locale, charset);
        return this;
    }

    /** Where filters and servlets run. An asynchronous request holds none of its threads while it waits. The default is the request's own thread. */
    public ContainerBuilder execution(Execution model) {
        execution = Objects.requireNonNull(model);
        return this;
    }

    /** The bounds on forms. A servlet's multipart configuration replaces those on files. */
    public ContainerBuilder formLimits(FormLimits limits) {
        formLimits = Objects.requireNonNull(limits);
        return this;
    }

    /** How long an asynchronous request waits unless it says otherwise: 30 s by default, and zero for ever. */
    public ContainerBuilder asyncTimeout(Duration timeout) {
        asyncTimeout = Objects.requireNonNull(timeout);
        return this;
    }

    /**
     * The most sessions. One more ends the oldest that no client has come back to, and gets 503 if there is none. The default
     * is one for each 8 KiB of heap, up to a million.
     */
    public ContainerBuilder maxSessions(int count) {
        if (count < 1) {
            throw new IllegalArgumentException("maxSessions is " + count + ", but must be at least 1");
        }
        maxSessions = count;
        return this;
    }

    /** Saves the sessions to a file at a stop, and restores them at the next start. Only this user should be able to write there. */
    public ContainerBuilder sessionFile(Path file) {
        sessionFile = file.toAbsolutePath();
        return this;
    }

    /** Sees a copy of each cookie before it is set, the session's included, and may change it: to add {@code SameSite}, for one. */
    public ContainerBuilder cookieRule(Consumer<Cookie> rule) {
        cookieRule = Objects.requireNonNull(rule);
        return this;
    }

    /** Whether {@code /shop} is redirected to {@code /shop/}, as it is by default. */
    public ContainerBuilder redirectContextRoot(boolean enabled) {
        redirectContextRoot = enabled;
        return this;
    }

    /** Whether a redirect's location stays as it was given, which is the default. If not, it gets the request's scheme and host. */
    public ContainerBuilder relativeRedirects(boolean enabled) {
        relativeRedirects = enabled;
        return this;
    }

    /**
     * Runs the initializers and the context listeners, and initialises the filters. It is for a framework that is not ready
     * for {@link ServletContainer#loadServlets} yet.
     */
    public ServletContainer initialize() throws ServletException {
        if (built) {
            throw new IllegalStateException("a builder makes one container");
        }
        built = true;
        Application application = new Application(this);
        application.start(initializers);
        return new ServletContainer(application);
    }

    /** {@link #initialize}, and then {@link ServletContainer#loadServlets}. A failure destroys what had started. */
    public ServletContainer start() throws ServletException {
        ServletContainer container = initialize();
        try {
            container.loadServlets();
            return container;
        } catch (Throwable e) {
            container.close();
            throw e;
        }
    }
}
