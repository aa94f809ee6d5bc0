package dev.treadle.servlet;

import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.MappingMatch;
import org.jspecify.annotations.Nullable;

/** The servlet for a canonical path within the application, and how its pattern splits that path. */
record Match(ServletEntry servlet, MappingMatch kind, String pattern, String path) implements HttpServletMapping {
    String servletPath() {
        return switch (kind) {
            case CONTEXT_ROOT -> "";
            case PATH -> pattern.substring(0, prefixLength());
            default -> path;
        };
    }

    @Nullable
    String pathInfo() {
        return switch (kind) {
            case CONTEXT_ROOT -> "/";
            case PATH -> path.length() == prefixLength() ? null : path.substring(prefixLength());
            default -> null;
        };
    }

    private int prefixLength() {
        return pattern.length() - "/*".length();
    }

    @Override
    public String getMatchValue() {
        return switch (kind) {
            case CONTEXT_ROOT, DEFAULT -> "";
            case EXACT -> path.substring(1);
            case EXTENSION -> path.substring(1, path.lastIndexOf('.'));
            case PATH -> path.substring(Math.min(path.length(), prefixLength() + 1));
        };
    }

    @Override
    public String getPattern() {
        return pattern;
    }

    @Override
    public String getServletName() {
        return servlet.getName();
    }

    @Override
    public MappingMatch getMappingMatch() {
        return kind;
    }
}
