package dev.treadle.servlet;

import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.Servlet;
import jakarta.servlet.ServletConfig;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletSecurityElement;
import jakarta.servlet.UnavailableException;
import jakarta.servlet.annotation.MultipartConfig;
import jakarta.servlet.annotation.ServletSecurity;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A registered servlet. */
final class ServletEntry extends Component<Servlet> implements ServletRegistration.Dynamic, ServletConfig {
    private int loadOrder = -1;
    private @Nullable MultipartConfigElement multipart;
    private volatile @Nullable Outage outage;

    /** A time for which the servlet has said that it is unavailable. */
    private record Outage(long since, boolean permanent, int seconds) {
        long secondsLeft() {
            return seconds - TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - since);
        }
    }

    /** A refusal that is on record, so that a servlet that forwards to this one is not taken for unavailable too. */
    private static final class Refusal extends UnavailableException {
        private static final long serialVersionUID = 1L;

        Refusal(String message) {
            super(message);
        }

        Refusal(String message, int seconds) {
            super(message, seconds);
        }
    }

    ServletEntry(Application application, String name, Class<? extends Servlet> type, Maker<Servlet> maker) {
        super(application, name, type.getName(), maker);
        if (type.isAnnotationPresent(ServletSecurity.class)) {
            throw noConstraints();
        }
        MultipartConfig annotated = type.getAnnotation(MultipartConfig.class);
        multipart = annotated == null ? null : new MultipartConfigElement(annotated);
    }

    private UnsupportedOperationException noConstraints() {
        return new UnsupportedOperationException(
                "servlet " + getName()
                        + " asks for container-managed security, which Treadle does not have: guard it with a filter, such as Spring Security's");
    }

    @Override
    void init(Servlet servlet) throws ServletException {
        servlet.init(this);
    }

    @Override
    void destroy(Servlet servlet) {
        servlet.destroy();
    }

    /** Servlet 6.1 §2.3.2.1 and §2.3.3.2. One that is unavailable for good is destroyed at the stop, when nothing is using it. */
    void serve(ServletRequest request, ServletResponse response) throws ServletException, IOException {
        Outage known = outage;
        if (known != null && (known.permanent || known.secondsLeft() > 0)) {
            throw refusal(known);
        }
        try {
            instance().service(request, response);
        } catch (Refusal e) {
            throw e;
        } catch (UnavailableException e) {
            ServletContainer.LOG.log(
                    e.isPermanent() || e.getUnavailableSeconds() > 0 ? Level.WARNING : Level.DEBUG,
                    "servlet " + getName() + " is unavailable",
                    e);
            Outage begun = new Outage(System.nanoTime(), e.isPermanent(), e.getUnavailableSeconds());
            outage = begun;
            throw refusal(begun);
        }
    }

    private Refusal refusal(Outage cause) {
        String message = "servlet " + getName() + " is unavailable";
        return cause.permanent ? new Refusal(message) : new Refusal(message, (int) cause.secondsLeft());
    }

    int loadOrder() {
        return loadOrder;
    }

    @Nullable
    MultipartConfigElement multipart() {
        return multipart;
    }

    @Override
    public String getServletName() {
        return getName();
    }

    @Override
    public void setLoadOnStartup(int order) {
        application.checkStarting();
        loadOrder = order;
    }

    @Override
    public void setMultipartConfig(MultipartConfigElement config) {
        application.checkStarting();
        multipart = config;
    }

    @Override
    public Set<String> addMapping(String... patterns) {
        application.checkStarting();
        return application.servlets.map(this, required("URL pattern", patterns));
    }

    @Override
    public Collection<String> getMappings() {
        return application.servlets.patternsOf(this);
    }

    @Override
    public Set<String> setServletSecurity(ServletSecurityElement constraint) {
        throw noConstraints();
    }

    @Override
    public void setRunAsRole(String role) {
        throw noConstraints();
    }

    @Override
    public @Nullable String getRunAsRole() {
        return null;
    }
}
