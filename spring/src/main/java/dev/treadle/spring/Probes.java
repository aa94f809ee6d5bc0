package dev.treadle.spring;

import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Knows Actuator's health requests, which must not queue behind the overload that they are to report. */
final class Probes implements dev.treadle.http.Filter {
    private static final RouteOptions EXEMPT = RouteOptions.exempt();

    private final List<String> paths = new ArrayList<>();

    Probes(Environment environment) {
        if (!ClassUtils.isPresent("org.springframework.boot.actuate.endpoint.annotation.Endpoint", null)) {
            return;
        }
        Binder binder = Binder.get(environment);
        UnaryOperator<String> path = key -> binder.bind(key, String.class).orElse("");
        String main = path.apply("server.servlet.context-path") + "/" + path.apply("spring.mvc.servlet.path");
        String health = "/"
                + binder.bind("management.endpoints.web.base-path", String.class)
                        .orElse("/actuator") + "/"
                + binder.bind("management.endpoints.web.path-mapping.health", String.class)
                        .orElse("health");
        add(main + health);
        add(main + "/livez");
        add(main + "/readyz");
        if (environment.containsProperty("management.server.port")) {
            add(path.apply("management.server.base-path") + health);
        }
    }

    private void add(String path) {
        paths.add(("/" + path).replaceAll("/+", "/"));
    }

    /** A path that a servlet would read in another way is none. */
    boolean isProbe(Request request) {
        String path = request.path();
        for (String probe : paths) {
            if (path.startsWith(probe) && (path.length() == probe.length() || path.charAt(probe.length()) == '/')) {
                return path.equals(request.rawPath())
                        && !path.contains(";")
                        && request.body().length().orElse(-1) == 0;
            }
        }
        return false;
    }

    @Override
    public RouteOptions options(Request request) {
        return isProbe(request) ? EXEMPT : RouteOptions.NONE;
    }

    @Override
    public Response filter(Request request, Handler next) throws Exception {
        return next.handle(request);
    }
}
