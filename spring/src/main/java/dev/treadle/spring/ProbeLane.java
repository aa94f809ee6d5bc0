package dev.treadle.spring;

import dev.treadle.concurrent.Limit;
import dev.treadle.http.Attribute;
import dev.treadle.http.Filter;
import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import java.util.function.Predicate;

/** Takes health requests past the other bounds, and under a small one of their own. */
final class ProbeLane implements Filter {
    private static final Attribute<Boolean> PROBE = Attribute.named("probe");
    private static final RouteOptions EXEMPT = RouteOptions.exempt();

    private final Predicate<String> paths;
    private final Filter limit =
            Filter.limit(Limit.builder("probes").concurrency(32).build());

    ProbeLane(Predicate<String> paths) {
        this.paths = paths;
    }

    /** Whether a request is in this lane, and so skips the queues that it meets later. */
    static boolean carries(Request request) {
        return request.attribute(PROBE).isPresent();
    }

    /** A path that could be read in two ways is none. */
    private boolean isProbe(Request request) {
        String path = request.path();
        return paths.test(path)
                && (request.method().equals("GET") || request.method().equals("HEAD"))
                && path.equals(request.rawPath())
                && !path.contains(";")
                && request.body().length().orElse(-1) == 0;
    }

    @Override
    public RouteOptions options(Request request) {
        return isProbe(request) ? EXEMPT : RouteOptions.NONE;
    }

    @Override
    public Response filter(Request request, Handler next) throws Exception {
        return isProbe(request) ? limit.filter(request.withAttribute(PROBE, true), next) : next.handle(request);
    }
}
