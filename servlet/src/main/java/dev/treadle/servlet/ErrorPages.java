package dev.treadle.servlet;

import jakarta.servlet.ServletException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The choice of a page for an error: Servlet 6.1 §10.9.2. */
final class ErrorPages {
    static final int ANY_STATUS = 0;

    private final Map<Integer, String> byStatus = new HashMap<>();
    private final Map<Class<?>, String> byType = new HashMap<>();

    void add(int status, String path) {
        byStatus.put(status, check(path));
    }

    void add(Class<? extends Throwable> type, String path) {
        byType.put(type, check(path));
    }

    private static String check(String path) {
        if (!path.startsWith("/")) {
            throw new IllegalArgumentException("error page \"" + path + "\" must start with a slash");
        }
        return path;
    }

    @Nullable
    String find(int status, @Nullable Throwable failure) {
        for (Throwable cause = failure;
                cause != null;
                cause = cause instanceof ServletException ? cause.getCause() : null) {
            for (Class<?> type = cause.getClass(); type != null; type = type.getSuperclass()) {
                if (byType.containsKey(type)) {
                    return byType.get(type);
                }
            }
        }
        return byStatus.getOrDefault(status, byStatus.get(ANY_STATUS));
    }
}
