package dev.treadle.servlet;

import dev.treadle.http.Handler;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Status;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;

/**
 * One web application of servlets, filters and listeners, as a handler for a server or a route. Close it after the server.
 *
 * {@snippet :
 * try (ServletContainer container = ServletContainer.builder().servlet("/hello", new HelloServlet()).start();
 *         Server server = Server.builder().handler(container).start()) {
 *     server.await();
 * }
 * }
 */
public final class ServletContainer implements Handler, AutoCloseable {
    static final System.Logger LOG = System.getLogger("dev.treadle.servlet");

    private static final RouteOptions OPTIONS = RouteOptions.outlastDisconnect();
    static final String METHODS = "GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS";

    private final Application application;

    ServletContainer(Application application) {
        this.application = application;
    }

    public static ContainerBuilder builder() {
        return new ContainerBuilder();
    }

    public ServletContext context() {
        return application;
    }

    /** Initialises the servlets that ask to be loaded on start-up, unless they have been. The rest wait for a request. */
    public void loadServlets() throws ServletException {
        application.loadServlets();
    }

    /** The number of sessions, counting those that have expired in the last few seconds. */
    public int sessionCount() {
        return application.sessions.count();
    }

    @Override
    public RouteOptions options(Request request) {
        return OPTIONS;
    }

    @Override
    public Response handle(Request request) {

        if (request.target().equals("*")) {
            return Response.of(Status.OK).withHeader("Allow", METHODS);
        }
        String raw = request.rawPath();
        String path = CanonicalPath.of(raw);
        String root = application.getContextPath();
        if (!CanonicalPath.isUnder(path, root)) {
            return Response.problem(Status.NOT_FOUND);
        }
        String query = request.rawQuery().orElse(null);
        if (path.length() == root.length() && application.settings.redirectContextRoot) {
            return Response.redirect(Status.FOUND, root + "/" + (query == null ? "" : "?" + query));
        }
        Match match = application.servlets.match(path.substring(root.length()));
        Target target = new Target(raw, CanonicalPath.spellingOf(root, raw), query, match);
        return Response.deferred(exchange -> new Visit(application, exchange, request, target).run());
    }

    /** Destroys the servlets and filters, ends or saves the sessions, and tells the listeners. */
    @Override
    public void close() {
        application.stop();
    }
}
