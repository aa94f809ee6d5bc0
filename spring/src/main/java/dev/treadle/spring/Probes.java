package dev.treadle.spring;

import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import org.springframework.core.env.Environment;

/** Does nothing: {@link HealthProbes} has taken its place. */
record Probes(Environment environment) implements dev.treadle.http.Filter {
    @Override
    public Response filter(Request request, Handler next) throws Exception {
        return next.handle(request);
    }
}
