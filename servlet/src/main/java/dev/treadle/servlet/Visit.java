package dev.treadle.servlet;

import dev.treadle.concurrent.Execution;
import dev.treadle.http.Exchange;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestEvent;
import jakarta.servlet.ServletRequestListener;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.UnavailableException;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpUpgradeHandler;
import java.io.IOException;
import java.lang.ScopedValue.CallableOp;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One request's way through an application: its dispatches, its waits while it is asynchronous, and its error page. All of
 * that is driven from the request's own thread, so no two of them overlap.
 */
final class Visit {
    final Application application;
    final Exchange exchange;
    final Request received;
    final ContainerRequest request;
    final ContainerResponse response;

    /** Made by the first {@code startAsync}. */
    volatile @Nullable Async async;

    @Nullable
    HttpUpgradeHandler upgrade;

    /** A failure that came too late for an error reply, and must cut the reply short. */
    private @Nullable Throwable late;

    Visit(Application application, Exchange exchange, Request received, Target target) {
        this.application = application;
        this.exchange = exchange;
        this.received = received;
        request = new ContainerRequest(this, Dispatch.first(target));
        response = new ContainerResponse(this);
    }

    static Visit of(ServletRequest wrapped) {
        ServletRequest request = wrapped;
        while (request instanceof ServletRequestWrapper wrapper) {
            request = wrapper.getRequest();
        }
        if (request instanceof ContainerRequest own) {
            return own.visit;
        }
        throw new IllegalArgumentException(
                request.getClass().getName() + " is not a request of Treadle's, or a wrapper of one");
    }

    void run() throws Exception {
        try {
            settle(pass(() -> enter(request.dispatch, request, response)));
            if (late != null) {
                throw late instanceof Exception e ? e : new ServletException(late);
            }
            if (upgrade != null && response.getStatus() == HttpServletResponse.SC_SWITCHING_PROTOCOLS) {
                request.leaveSession();
                new UpgradedConnection(application, response.switchProtocols()).serve(upgrade);
            } else {
                response.finish();
            }
        } finally {
            response.output.abandon();
            Async ended = async;
            if (ended != null) {
                attempt(ended::tellComplete);
            }
            request.leaveSession();
        }
        response.sendReplacement();
    }

    /** Sees the request through what its first pass has started. */
    private void settle(@Nullable Throwable first) {
        Throwable failure = first;
        boolean reported = false;
        while (true) {
            Async cycle = async;
            if (cycle != null && cycle.isOpen()) {
                Throwable unhandled = cycle.await(failure);
                if (unhandled != null) {
                    report(unhandled, !reported);
                    reported = true;
                }
                Listeners.Step next = cycle.close();
                failure = next == null ? null : pass(next);
            } else if (failure != null || response.hasError()) {
                report(failure, !reported);
                reported = true;
                failure = null;
            } else {
                return;
            }
        }
    }

    /** Runs a dispatch that the container starts, between the request listeners, which keep state on its thread. */
    private @Nullable Throwable pass(Listeners.Step dispatch) {
        request.asyncSupported = true;
        List<ServletRequestListener> listeners = application.listeners.requests;
        if (listeners.isEmpty()) {
            return attempt(dispatch);
        }
        return attempt(() -> {
            ServletRequestEvent event = new ServletRequestEvent(application, request);
            try {
                listeners.forEach(listener -> listener.requestInitialized(event));
                dispatch.run();
            } finally {
                Listeners.tell(listeners.reversed(), listener -> listener.requestDestroyed(event));
            }
        });
    }

    /** Runs application code where it belongs, and returns what it threw. */
    @Nullable
    Throwable attempt(Listeners.Step step) {
        CallableOp<@Nullable Void, Exception> work = () -> {
            step.run();
            return null;
        };
        try {
            Execution execution = application.settings.execution;
            application.<@Nullable Void, Exception>call(
                    execution == null ? work : () -> execution.<@Nullable Void, Exception>call(work));
            return null;
        } catch (Throwable e) {
            return e;
        } finally {
            Thread.interrupted(); // One that the application has restored must not cut its reply short.
        }
    }

    void enter(Dispatch dispatch, ServletRequest wrappedRequest, ServletResponse wrappedResponse)
            throws IOException, ServletException {
        request.dispatch = dispatch;
        String path = dispatch.target == null ? null : dispatch.target.match().path();
        application
                .filters
                .chain(request, dispatch.type, path, dispatch.servlet)
                .doFilter(wrappedRequest, wrappedResponse);
    }

    /** Answers a failure, or with none an error that the application has sent. A request gets one try at a page. */
    private void report(@Nullable Throwable failure, boolean withPage) {
        if (response.output.isSent() || response.output.isBroken()) {
            late = late == null ? failure : late;
            response.clearError();
            return;
        }
        Response plain = failure == null ? null : plainReply(failure);
        String message = failure == null ? response.errorMessage() : failure.getMessage();
        response.restart(plain);
        int status = response.getStatus();
        Throwable thrown = failure instanceof Async.Timeout ? null : failure;
        Target page = withPage ? application.target(application.settings.errorPages.find(status, thrown)) : null;
        if (page == null) {
            response.writePlain(plain);
            return;
        }
        Dispatcher dispatcher = new Dispatcher(page.match().servlet(), page);
        Map<String, @Nullable Object> attributes = dispatcher.forwarding(request);
        describe(status, message, thrown, attributes);
        Throwable second = pass(() -> dispatcher.dispatch(this, DispatcherType.ERROR, attributes, request, response));
        if (second != null) {
            report(second, false);
        }
    }

    private Response plainReply(Throwable failure) {
        if (failure instanceof Async.Timeout) {
            return Response.problem(Status.INTERNAL_SERVER_ERROR);
        }
        if (failure instanceof UnavailableException unavailable) {
            Response busy = Response.problem(unavailable.isPermanent() ? Status.NOT_FOUND : Status.SERVICE_UNAVAILABLE);
            int seconds = unavailable.getUnavailableSeconds();
            return seconds > 0 ? busy.withHeader("Retry-After", Integer.toString(seconds)) : busy;
        }
        Response reply = exchange.errorReply(failure);
        // To a servlet, a call that failed is an exception like any other.
        boolean blamesUpstream = reply.status().code() == 502 || reply.status().code() == 504;
        return blamesUpstream && reply.problemDetail().isEmpty()
                ? Response.problem(Status.INTERNAL_SERVER_ERROR)
                : reply;
    }

    private void describe(
            int status,
            @Nullable String message,
            @Nullable Throwable failure,
            Map<String, @Nullable Object> attributes) {
        attributes.put(RequestDispatcher.ERROR_STATUS_CODE, status);
        attributes.put(RequestDispatcher.ERROR_MESSAGE, message == null ? "" : message);
        attributes.put(RequestDispatcher.ERROR_METHOD, request.getMethod());
        attributes.put(RequestDispatcher.ERROR_REQUEST_URI, request.getRequestURI());
        attributes.put(RequestDispatcher.ERROR_QUERY_STRING, request.getQueryString());
        attributes.put(RequestDispatcher.ERROR_SERVLET_NAME, request.dispatch.servlet.getName());
        if (failure != null) {
            Throwable cause =
                    failure instanceof ServletException && failure.getCause() != null ? failure.getCause() : failure;
            attributes.put(RequestDispatcher.ERROR_EXCEPTION, cause);
            attributes.put(RequestDispatcher.ERROR_EXCEPTION_TYPE, cause.getClass());
        }
    }
}
