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
import java.util.Objects;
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

    /** What the last pass threw, until it is dealt with. */
    private @Nullable Throwable thrown;

    private boolean reported;

    /** How many request listeners have yet to hear of the end. */
    private int listening;

    private volatile boolean over;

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

    boolean isOver() {
        return over;
    }

    /** Whether an asynchronous cycle is open. */
    boolean isAsync() {
        Async cycle = async;
        return cycle != null && cycle.isOpen();
    }

    void run() throws Exception {
        try {
            Throwable refusal = attempt(this::begin);
            if (refusal != null) {
                report(refusal, false); // A page would wait in the same queue.
            }
            while (isAsync()) {
                resume(Objects.requireNonNull(async));
            }
            if (late != null) {
                cutShort(late);
            } else if (upgrade != null && response.isSwitching()) {
                request.leaveSession();
                new UpgradedConnection(application, response.switchProtocols()).serve(upgrade);
            } else {
                response.finish();
            }
        } finally {
            over = true;
            response.output.abandon();
            Async ended = async;
            if (ended != null) {
                ended.tellComplete();
            }
            if (listening > 0) {
                tell(this::leaveScope);
            }
            request.leaveSession();
        }
        response.sendReplacement();
    }

    /** All that a request does unless it goes asynchronous. It is one step because request listeners keep state on its thread. */
    private void begin() {
        try {
            for (ServletRequestListener listener : application.listeners.requests) {
                listener.requestInitialized(new ServletRequestEvent(application, request));
                listening++;
            }
            if (Resources.isPrivate(request.servedPath())) {
                response.sendError(HttpServletResponse.SC_NOT_FOUND); // Servlet 6.1 §10.5 and §10.6.
            } else if (received.method().equals("TRACE")) {
                // HttpServlet would echo the request, with whatever a proxy has added to it.
                response.setHeader("Allow", ServletContainer.METHODS);
                response.sendError(HttpServletResponse.SC_METHOD_NOT_ALLOWED);
            } else {
                enter(request.dispatch, request, response);
            }
        } catch (Throwable e) {
            thrown = e;
        }
        settle();
        if (async == null && listening > 0) {
            leaveScope();
        }
    }

    private void leaveScope() {
        List<ServletRequestListener> told = application.listeners.requests.subList(0, listening);
        listening = 0;
        Listeners.tell(
                told.reversed(), listener -> listener.requestDestroyed(new ServletRequestEvent(application, request)));
    }

    /** Waits for the end of an asynchronous cycle, and does what it asks for. */
    private void resume(Async cycle) {
        Throwable opening = thrown;
        thrown = null;
        if (opening != null) {
            response.setStatus(HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
        }
        Throwable unhandled = cycle.await(opening);
        response.output.stopListening();
        if (unhandled != null) {
            report(unhandled, true);
        } else if (opening != null && ClientAbortException.in(opening) == null) {
            exchange.errorReply(opening); // A listener has answered for it, but it still belongs in the log.
        }
        Listeners.Step next = cycle.close();
        Throwable failure = next == null ? null : pass(next);
        thrown = failure;
        settle();
        if (failure != null && !cycle.isOpen()) {
            cycle.tellError(failure);
        }
    }

    /** Answers the failure or error that a pass has left, unless that has opened an asynchronous cycle. */
    private void settle() {
        while ((thrown != null || response.hasError()) && !isAsync()) {
            Throwable failure = thrown;
            thrown = null;
            report(failure, true);
        }
    }

    /** A client that has gone and a timeout are nobody's fault, and must not reach the log as one. */
    private void cutShort(Throwable failure) throws Exception {
        IOException abort = ClientAbortException.in(failure);
        if (abort == null && !(failure instanceof Async.Timeout)) {
            throw failure instanceof Exception e ? e : new ServletException(failure);
        }
        if (response.output.isWhole()) {
            response.finish();
        } else if (abort != null) {
            throw abort;
        } else {
            exchange.abort();
            throw new ClientAbortException(failure);
        }
    }

    /** Runs a further dispatch that the container starts. */
    private @Nullable Throwable pass(Listeners.Step dispatch) {
        request.asyncSupported = true;
        return attempt(dispatch);
    }

    /** Tells listeners, on this thread if the place where they belong has no room: they release what the request holds. */
    void tell(Runnable news) {
        if (attempt(news::run) != null) {
            application.<@Nullable Void, RuntimeException>call(() -> {
                news.run();
                return null;
            });
        }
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
        Thread.interrupted(); // One that the application has restored must not cut the page short.
        String message = failure == null ? response.errorMessage() : null;
        if (!response.output.retract()) {
            late = late == null ? failure : late;
            response.clearError();
            return;
        }
        Response plain = failure == null ? null : plainReply(failure);
        response.restart(plain);
        if (failure != null && !(failure instanceof Async.Timeout)) {
            Throwable cause =
                    failure instanceof ServletException && failure.getCause() != null ? failure.getCause() : failure;
            request.values.put(RequestDispatcher.ERROR_EXCEPTION, cause);
            message = cause.getMessage();
        }
        // A framework that calls sendError may have named the exception itself.
        Throwable named = request.getAttribute(RequestDispatcher.ERROR_EXCEPTION) instanceof Throwable e ? e : null;
        Target page = withPage && !reported
                ? application.target(application.settings.errorPages.find(
                        response.getStatus(), failure instanceof ServletException ? failure : named))
                : null;
        reported = true;
        if (page == null) {
            response.writePlain(plain);
            return;
        }
        response.output.reset();
        Dispatcher dispatcher = new Dispatcher(page.match().servlet(), page);
        Map<String, @Nullable Object> attributes = dispatcher.forwarding(request);
        describe(message, named, attributes);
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
            @Nullable String message, @Nullable Throwable failure, Map<String, @Nullable Object> attributes) {
        attributes.put(RequestDispatcher.ERROR_STATUS_CODE, response.getStatus());
        attributes.put(RequestDispatcher.ERROR_MESSAGE, message == null ? "" : message);
        attributes.put(RequestDispatcher.ERROR_METHOD, received.method());
        attributes.put(RequestDispatcher.ERROR_REQUEST_URI, request.first.shown.uri());
        attributes.put(RequestDispatcher.ERROR_QUERY_STRING, request.first.shown.query());
        attributes.put(RequestDispatcher.ERROR_SERVLET_NAME, request.first.servlet.getName());
        attributes.put(RequestDispatcher.ERROR_EXCEPTION_TYPE, failure == null ? null : failure.getClass());
    }
}
