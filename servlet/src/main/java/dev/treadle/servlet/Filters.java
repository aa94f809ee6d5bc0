package dev.treadle.servlet;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An application's filters, and the chain of them for a dispatch: Servlet 6.1 §6.2.4. It changes only while the application starts. */
final class Filters {
    final Map<String, FilterEntry> byName = new LinkedHashMap<>();

    /** In the order in which they run. */
    private final List<Mapping> mappings = new ArrayList<>();

    /** It has a pattern or a servlet's name. Those with patterns come first, and among each, those that asked to. */
    private record Mapping(
            FilterEntry filter,
            Set<DispatcherType> types,
            boolean after,
            @Nullable UrlPattern pattern,
            String servlet) {
        int rank() {
            return (pattern == null ? 2 : 0) + (after ? 1 : 0);
        }

        boolean covers(DispatcherType type, @Nullable String path, ServletEntry target) {
            return types.contains(type)
                    && (pattern == null
                            ? servlet.equals("*") || servlet.equals(target.getName())
                            : path != null && pattern.matches(path));
        }
    }

    private record Link(ContainerRequest base, List<FilterEntry> filters, int index, ServletEntry servlet)
            implements FilterChain {
        @Override
        public void doFilter(ServletRequest request, ServletResponse response) throws IOException, ServletException {
            if (index == filters.size()) {
                base.enter(servlet);
                servlet.serve(request, response);
            } else {
                FilterEntry filter = filters.get(index);
                base.enter(filter);
                filter.instance().doFilter(request, response, new Link(base, filters, index + 1, servlet));
            }
        }
    }

    void mapPattern(FilterEntry filter, @Nullable Set<DispatcherType> types, boolean after, UrlPattern pattern) {
        add(new Mapping(filter, orRequest(types), after, pattern, ""));
    }

    void mapName(FilterEntry filter, @Nullable Set<DispatcherType> types, boolean after, String servlet) {
        add(new Mapping(filter, orRequest(types), after, null, servlet));
    }

    private static Set<DispatcherType> orRequest(@Nullable Set<DispatcherType> types) {
        return types == null || types.isEmpty() ? EnumSet.of(DispatcherType.REQUEST) : EnumSet.copyOf(types);
    }

    private void add(Mapping mapping) {
        mappings.add(mapping);
        mappings.sort(Comparator.comparingInt(Mapping::rank));
    }

    /** {@code path} is null for a dispatch by name. */
    FilterChain chain(ContainerRequest base, DispatcherType type, @Nullable String path, ServletEntry servlet) {
        List<FilterEntry> chosen = new ArrayList<>();
        for (Mapping mapping : mappings) {
            if (mapping.covers(type, path, servlet) && !chosen.contains(mapping.filter)) {
                chosen.add(mapping.filter);
            }
        }
        return new Link(base, chosen, 0, servlet);
    }
}
