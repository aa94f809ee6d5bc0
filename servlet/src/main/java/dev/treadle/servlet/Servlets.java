package dev.treadle.servlet;

import jakarta.servlet.http.MappingMatch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** An application's servlets, and the choice of one for a path. It changes only while the application starts. */
final class Servlets {
    final Map<String, ServletEntry> byName = new LinkedHashMap<>();

    private final SortedMap<UrlPattern, ServletEntry> all = new TreeMap<>(UrlPattern.PRECEDENCE);
    private final Map<String, Mapping> exact = new HashMap<>();
    private final List<Mapping> wildcards = new ArrayList<>();

    /** Where no servlet is mapped, filters and error pages still apply. */
    private ServletEntry fallback;

    private record Mapping(UrlPattern pattern, ServletEntry servlet) {
        Match of(String path) {
            return new Match(servlet, pattern.kind(), pattern.text(), path);
        }
    }

    Servlets(ServletEntry fallback) {
        this.fallback = fallback;
    }

    /** Returns the patterns that other servlets have. If there are any, nothing is mapped. */
    Set<String> map(ServletEntry servlet, List<String> texts) {
        List<UrlPattern> patterns = texts.stream().map(UrlPattern::of).toList();
        Set<String> taken = patterns.stream()
                .filter(pattern -> !all.getOrDefault(pattern, servlet).equals(servlet))
                .map(UrlPattern::text)
                .collect(Collectors.toSet());
        if (taken.isEmpty()) {
            patterns.forEach(pattern -> add(new Mapping(pattern, servlet)));
        }
        return taken;
    }

    List<String> patternsOf(ServletEntry servlet) {
        return all.keySet().stream()
                .filter(pattern -> servlet.equals(all.get(pattern)))
                .map(UrlPattern::text)
                .toList();
    }

    private void add(Mapping mapping) {
        if (all.put(mapping.pattern, mapping.servlet) == null) {
            switch (mapping.pattern.kind()) {
                case CONTEXT_ROOT, EXACT -> exact.put(mapping.pattern.fixed(), mapping);
                case PATH, EXTENSION -> {
                    wildcards.add(mapping);
                    wildcards.sort(Comparator.comparing(Mapping::pattern, UrlPattern.PRECEDENCE));
                }
                case DEFAULT -> fallback = mapping.servlet;
            }
        }
    }

    Match match(String path) {
        Mapping found = exact.isEmpty() ? null : exact.get(path);
        if (found != null) {
            return found.of(path);
        }
        for (Mapping mapping : wildcards) {
            if (mapping.pattern.matches(path)) {
                return mapping.of(path);
            }
        }
        return new Match(fallback, MappingMatch.DEFAULT, "/", path);
    }
}
