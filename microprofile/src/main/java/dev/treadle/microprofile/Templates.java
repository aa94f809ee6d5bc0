package dev.treadle.microprofile;

import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.glassfish.jersey.server.ResourceConfig;
import org.glassfish.jersey.server.model.Resource;

/** The resources' path templates as a router's patterns. They only name routes, so they need not match exactly. */
final class Templates {
    private static final Pattern VARIABLE = Pattern.compile("\\{\\s*([\\w.-]+)\\s*(?::((?:[^{}]|\\{[^{}]*})*))?}");
    private static final Pattern SPANS_SEGMENTS = Pattern.compile("(?<!\\\\)\\.[*+]|(?<!\\^)/");
    private static final Pattern PLAIN = Pattern.compile("(?!\\.\\.?$|:)[^{}*?%]+");

    /** By shape, since a router refuses two patterns that differ only in their names. */
    private final Map<String, String> patterns = new TreeMap<>();

    private Templates() {}

    static Collection<String> of(ResourceConfig config, String prefix) {
        Templates templates = new Templates();
        Stream.concat(
                        Stream.concat(
                                        config.getClasses().stream(),
                                        config.getSingletons().stream().map(Object::getClass))
                                .filter(type -> Resource.getPath(type) != null)
                                .map(Resource::from),
                        config.getResources().stream())
                .forEach(resource -> templates.add(prefix, resource));
        return templates.patterns.values();
    }

    private void add(String parent, Resource resource) {
        String template = parent + "/" + Objects.requireNonNullElse(resource.getPath(), "");
        if (!resource.getResourceMethods().isEmpty()) {
            add(pattern(template));
        }
        if (resource.getResourceLocator() != null) {
            add(pattern(template + "/{*}"));
        }
        resource.getChildResources().forEach(child -> add(template, child));
    }

    private void add(String pattern) {
        String shape = pattern.replaceAll("\\{[^}]*\\.\\.\\.}", "*").replaceAll("\\{[^}]*}", "{}");
        patterns.merge(shape, pattern, (one, other) -> one.compareTo(other) <= 0 ? one : other);
    }

    static String pattern(String template) {
        String bare = VARIABLE.matcher(template).replaceAll(variable -> {
            boolean rest = variable.group(2) != null
                    && SPANS_SEGMENTS.matcher(variable.group(2)).find();
            return "{" + variable.group(1).replace('.', '_') + (rest ? "...}" : "}");
        });
        StringBuilder pattern = new StringBuilder();
        Set<String> names = new HashSet<>();
        for (String segment : bare.split("/", -1)) {
            int open = segment.indexOf('{');
            if (segment.isEmpty()) {
                continue;
            }
            if (PLAIN.matcher(segment).matches()) {
                pattern.append('/').append(segment);
            } else if (open < 0 || segment.equals("{*}")) {
                return pattern + "/*";
            } else {
                String name =
                        segment.substring(open + 1, segment.indexOf('}', open)).replace("...", "");
                while (!names.add(name)) {
                    name += "_";
                }
                if (segment.contains("...}")) {
                    return pattern + "/{" + name + "...}";
                }
                pattern.append("/{").append(name).append('}');
            }
        }
        return pattern.isEmpty() ? "/" : pattern.toString();
    }
}
