package dev.treadle.servlet;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterConfig;
import jakarta.servlet.FilterRegistration;
import jakarta.servlet.ServletException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A registered filter. */
final class FilterEntry extends Component<Filter> implements FilterRegistration.Dynamic, FilterConfig {
    private final List<String> servletNames = new ArrayList<>();
    private final List<String> patterns = new ArrayList<>();

    FilterEntry(Application application, String name, Class<? extends Filter> type, Maker<Filter> maker) {
        super(application, name, type.getName(), maker);
    }

    @Override
    void init(Filter filter) throws ServletException {
        filter.init(this);
    }

    @Override
    void destroy(Filter filter) {
        filter.destroy();
    }

    @Override
    public String getFilterName() {
        return getName();
    }

    @Override
    public void addMappingForServletNames(@Nullable EnumSet<DispatcherType> types, boolean after, String... names) {
        application.checkStarting();
        for (String name : required("servlet name", names)) {
            application.filters.mapName(this, types, after, name);
            servletNames.add(name);
        }
    }

    @Override
    public void addMappingForUrlPatterns(@Nullable EnumSet<DispatcherType> types, boolean after, String... more) {
        application.checkStarting();
        for (String pattern : required("URL pattern", more)) {
            application.filters.mapPattern(this, types, after, UrlPattern.of(pattern.equals("*") ? "/*" : pattern));
            patterns.add(pattern);
        }
    }

    @Override
    public Collection<String> getServletNameMappings() {
        return List.copyOf(servletNames);
    }

    @Override
    public Collection<String> getUrlPatternMappings() {
        return List.copyOf(patterns);
    }
}
