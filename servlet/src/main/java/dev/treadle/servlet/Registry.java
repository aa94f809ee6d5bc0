package dev.treadle.servlet;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.Servlet;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.descriptor.JspConfigDescriptor;
import java.lang.reflect.InvocationTargetException;
import java.util.EventListener;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The half of a servlet context that registers servlets, filters and listeners, which it does only while it starts. */
abstract class Registry extends Attributes implements ServletContext {
    final Listeners listeners = new Listeners();
    final Filters filters = new Filters();

    private volatile boolean starting = true;

    Registry() {
        super(16);
    }

    abstract Application application();

    final void checkStarting() {
        if (!starting) {
            throw new IllegalStateException("the servlet context has started, and can no longer be configured");
        }
    }

    final void seal() {
        starting = false;
    }

    static <T> T create(Class<T> type) throws ServletException {
        try {
            return type.getDeclaredConstructor().newInstance();
        } catch (InvocationTargetException e) {
            throw new ServletException("the constructor of " + type.getName() + " failed", e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new ServletException(
                    type.getName() + " must be public, with a public constructor that takes nothing", e);
        }
    }

    private <T> Class<? extends T> load(String className, Class<T> type) {
        checkStarting();
        try {
            return Class.forName(className, false, getClassLoader()).asSubclass(type);
        } catch (ClassNotFoundException | ClassCastException e) {
            throw new IllegalArgumentException("there is no " + type.getSimpleName() + " of the class " + className, e);
        }
    }

    /** Returns null if the name is taken. */
    private <C extends Component<?>> @Nullable C register(Map<String, C> byName, C component) {
        checkStarting();
        return byName.putIfAbsent(component.getName(), component) == null ? component : null;
    }

    @Override
    public final ServletRegistration.@Nullable Dynamic addServlet(String name, String className) {
        return addServlet(name, load(className, Servlet.class));
    }

    @Override
    public final ServletRegistration.@Nullable Dynamic addServlet(String name, Servlet servlet) {
        return register(
                application().servlets.byName,
                new ServletEntry(application(), name, servlet.getClass(), () -> servlet));
    }

    @Override
    public final ServletRegistration.@Nullable Dynamic addServlet(String name, Class<? extends Servlet> type) {
        return register(application().servlets.byName, new ServletEntry(application(), name, type, () -> create(type)));
    }

    @Override
    public final ServletRegistration.Dynamic addJspFile(String name, String file) {
        throw new UnsupportedOperationException(
                "Treadle has no JSP, which " + file + " needs: use a template engine such as Thymeleaf");
    }

    @Override
    public final @Nullable JspConfigDescriptor getJspConfigDescriptor() {
        return null;
    }

    @Override
    public final void declareRoles(String... roles) {
        throw new UnsupportedOperationException(
                "Treadle has no container-managed login to declare roles for: use a filter, such as Spring Security's");
    }

    @Override
    public final <T extends Servlet> T createServlet(Class<T> type) throws ServletException {
        return create(type);
    }

    @Override
    public final @Nullable ServletRegistration getServletRegistration(String name) {
        return application().servlets.byName.get(name);
    }

    @Override
    public final Map<String, ? extends ServletRegistration> getServletRegistrations() {
        return new LinkedHashMap<>(application().servlets.byName);
    }

    @Override
    public final FilterRegistration.@Nullable Dynamic addFilter(String name, String className) {
        return addFilter(name, load(className, Filter.class));
    }

    @Override
    public final FilterRegistration.@Nullable Dynamic addFilter(String name, Filter filter) {
        return register(filters.byName, new FilterEntry(application(), name, filter.getClass(), () -> filter));
    }

    @Override
    public final FilterRegistration.@Nullable Dynamic addFilter(String name, Class<? extends Filter> type) {
        return register(filters.byName, new FilterEntry(application(), name, type, () -> create(type)));
    }

    @Override
    public final <T extends Filter> T createFilter(Class<T> type) throws ServletException {
        return create(type);
    }

    @Override
    public final @Nullable FilterRegistration getFilterRegistration(String name) {
        return filters.byName.get(name);
    }

    @Override
    public final Map<String, ? extends FilterRegistration> getFilterRegistrations() {
        return new LinkedHashMap<>(filters.byName);
    }

    @Override
    public final void addListener(String className) {
        addListener(load(className, EventListener.class));
    }

    @Override
    public final <T extends EventListener> void addListener(T listener) {
        checkStarting();
        listeners.add(listener);
    }

    @Override
    public final void addListener(Class<? extends EventListener> type) {
        try {
            addListener(create(type));
        } catch (ServletException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    @Override
    public final <T extends EventListener> T createListener(Class<T> type) throws ServletException {
        return create(type);
    }
}
