package shop.raw;

import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.concurrent.Callable;

/** Lines of {@code name=value}. A call that throws has the exception's class for its value. */
final class Facts {
    interface Action {
        void run() throws Exception;
    }

    private final StringBuilder lines = new StringBuilder();

    Facts add(String name, Callable<?> call) {
        Object value;
        try {
            value = call.call();
        } catch (Exception e) {
            value = standardClassOf(e).getSimpleName();
        }
        if (value instanceof Enumeration<?> each) value = Collections.list(each);
        if (value instanceof Object[] array) value = Arrays.asList(array);
        lines.append(name).append('=').append(value).append('\n');
        return this;
    }

    Facts attempt(String name, Action action) {
        return add(name, () -> {
            action.run();
            return "done";
        });
    }

    /** Uses the stream, or the writer if that is taken. */
    void send(ServletResponse response) throws IOException {
        try {
            response.getOutputStream().write(toString().getBytes(StandardCharsets.UTF_8));
        } catch (IllegalStateException _) {
            response.getWriter().write(toString());
        }
    }

    @Override
    public String toString() {
        return lines.toString();
    }

    private static Class<?> standardClassOf(Exception e) {
        Class<?> type = e.getClass();
        while (!type.getName().matches("(java|jakarta)\\..*")) type = type.getSuperclass();
        return type;
    }
}
