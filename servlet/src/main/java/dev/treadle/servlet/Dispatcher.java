package dev.treadle.servlet;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletResponseWrapper;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Forwards and includes: Servlet 6.1 §9. It changes the container's own request, under any wrappers, and changes it back.
 *
 * @param target null for a servlet that was asked for by name
 */
record Dispatcher(ServletEntry servlet, @Nullable Target target) implements RequestDispatcher {
    private static final String FORWARD = "jakarta.servlet.forward.";
    private static final String INCLUDE = "jakarta.servlet.include.";

    @Override
    public void forward(ServletRequest request, ServletResponse response) throws ServletException, IOException {
        Visit visit = Visit.of(request);
        if (response.isCommitted()) {
            throw new IllegalStateException("cannot forward a request whose response is committed");
        }
        response.resetBuffer();
        Map<String, @Nullable Object> attributes = forwarding(visit.request);
        if (visit.response.includes > 0) {
            // A framework that saw these would serve the included path again.
            visit.request.first.shown.attributes(INCLUDE).keySet().forEach(name -> attributes.put(name, null));
        }
        dispatch(visit, DispatcherType.FORWARD, attributes, request, response);
        if (!request.isAsyncStarted() && visit.response.includes == 0) {
            close(visit, response);
        }
    }

    /** The forward attributes name the first request, however often it is forwarded. */
    Map<String, @Nullable Object> forwarding(ContainerRequest request) {
        return target == null || request.getAttribute(FORWARD_REQUEST_URI) != null
                ? new HashMap<>()
                : request.dispatch.shown.attributes(FORWARD);
    }

    /** The reply is final, but leaves only when the filters have returned. A wrapper may hold content of its own. */
    private static void close(Visit visit, ServletResponse response) throws IOException {
        visit.response.output.hold();
        if (response instanceof ServletResponseWrapper) {
            try {
                response.getOutputStream().close();
            } catch (IllegalStateException _) {
                response.getWriter().close();
            }
        } else {
            visit.response.output.close();
        }
    }

    @Override
    public void include(ServletRequest request, ServletResponse response) throws ServletException, IOException {
        Visit visit = Visit.of(request);
        visit.response.includes++;
        try {
            dispatch(
                    visit,
                    DispatcherType.INCLUDE,
                    target == null ? new HashMap<>() : target.attributes(INCLUDE),
                    request,
                    response);
        } finally {
            visit.response.includes--;
        }
    }

    /** Runs the chain with some more attributes, which it takes over. */
    void dispatch(
            Visit visit,
            DispatcherType type,
            Map<String, @Nullable Object> attributes,
            ServletRequest request,
            ServletResponse response)
            throws ServletException, IOException {
        ContainerRequest base = visit.request;
        Dispatch outer = base.dispatch;
        boolean asyncSupported = base.asyncSupported;
        base.swap(attributes);
        try {
            visit.enter(outer.then(type, servlet, target), request, response);
        } finally {
            base.asyncSupported = asyncSupported;
            if (type == DispatcherType.FORWARD && base.dispatch.kept) {
                base.dispatch = base.dispatch.returnedTo(outer.type);
            } else {
                base.dispatch = outer;
                base.swap(attributes);
            }
        }
    }
}
