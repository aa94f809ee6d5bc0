package dev.treadle.servlet;

import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.Servlet;
import jakarta.servlet.ServletConfig;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.ServletSecurityElement;
import jakarta.servlet.annotation.MultipartConfig;
import jakarta.servlet.annotation.ServletSecurity;
import java.util.Collection;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A registered servlet. */
final class ServletEntry extends Component<Servlet> implements ServletRegistration.Dynamic, ServletConfig {
    private int loadOrder = -1;
    private @Nullable MultipartConfigElement multipart;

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
