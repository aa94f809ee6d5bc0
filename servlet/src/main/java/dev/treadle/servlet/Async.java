package dev.treadle.servlet;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A request's asynchronous cycles: Servlet 6.1 §2.3.3.3. Any thread may ask for a dispatch or the completion. The request's own
 * thread acts on that once its pass has returned, and until then is parked in {@link #await}.
 */
final class Async implements AsyncContext {
    private static final String ATTRIBUTES = "jakarta.servlet.async.";

    final Callbacks callbacks = new Callbacks();

    private final Visit visit;

    // Guarded by this.
    private State state = State.CLOSED;
    private boolean inPass;
    private @Nullable Dispatch next;
    private List<Subscription> subscriptions = new ArrayList<>();
    private ServletRequest request;
    private ServletResponse response;
    private Dispatch origin;
    private long timeoutMillis;

    private enum State {
        WAITING,
        /** A dispatch or the completion has been asked for. */
        DECIDED,
        CLOSED
    }

    private record Subscription(
            AsyncListener listener,
            @Nullable ServletRequest request,
            @Nullable ServletResponse response) {}

    /** It is no application code, so it must not wait for a pool, which could refuse it with a failure of its own. */
    private record Failure(Throwable cause) implements Listeners.Step {
        @Override
        public void run() {}
    }

    private interface Event {
        void tell(AsyncListener listener, AsyncEvent event) throws IOException;
    }

    /** Stands for a timeout that no listener has dealt with. */
    static final class Timeout extends Exception {
        private static final long serialVersionUID = 1L;

        Timeout() {
            super("the asynchronous request timed out after its reply had begun", null, false, false);
        }
    }

    Async(Visit visit) {
        this.visit = visit;
        request = visit.request;
        response = visit.response;
        origin = visit.request.first;
    }

    /** {@code again} is what {@link #dispatch()} does. */
    void open(ServletRequest supplied, ServletResponse suppliedResponse, Dispatch again) {
        List<Subscription> earlier;
        synchronized (this) {
            if (state != State.CLOSED) {
                throw new IllegalStateException("startAsync was called already, and no dispatch has followed");
            }
            state = State.WAITING;
            inPass = true;
            request = supplied;
            response = suppliedResponse;
            origin = again;
            timeoutMillis = visit.application.settings.asyncTimeout.toMillis();
            earlier = subscriptions;
            subscriptions = new ArrayList<>();
        }
        tell(earlier, AsyncListener::onStartAsync, null);
    }

    synchronized boolean isOpen() {
        return state != State.CLOSED;
    }

    synchronized boolean isStarted() {
        return state == State.WAITING || (state == State.DECIDED && inPass);
    }

    private synchronized boolean isWaiting() {
        return state == State.WAITING;
    }

    /**
     * Runs callbacks until a dispatch or the completion is asked for. Returns the failure or timeout that ended the wait
     * instead, unless a listener has dealt with it.
     *
     * @param thrown by the pass that opened the cycle
     */
    @Nullable
    Throwable await(@Nullable Throwable thrown) {
        synchronized (this) {
            inPass = false;
            if (thrown != null) {
                state = State.WAITING; // A failure overrules what that pass had decided.
                next = null;
            }
        }
        Throwable failure = thrown == null && isWaiting() ? runCallbacks() : thrown;
        if (failure instanceof Timeout) {
            tellAll(AsyncListener::onTimeout, null);
        } else if (failure != null) {
            tellError(failure);
        }
        return isWaiting() ? failure : null;
    }

    private @Nullable Throwable runCallbacks() {
        long start = System.nanoTime();
        Cancellation signal = visit.received.cancellation();
        Runnable abort = () -> fail(
                new ClientAbortException(new CancelledException(signal.reason().orElseThrow())));
        try (var _ = signal.onCancel(abort)) {
            while (isWaiting()) {
                long timeout = getTimeout();
                long left = timeout <= 0
                        ? Long.MAX_VALUE
                        : TimeUnit.MILLISECONDS.toNanos(timeout) - (System.nanoTime() - start);
                if (left <= 0) {
                    return new Timeout();
                }
                Listeners.Step step = callbacks.next(left);
                if (step instanceof Failure posted) {
                    return posted.cause;
                }
                Throwable failure = step == null || step.equals(Callbacks.WAKE) ? null : visit.attempt(step);
                if (failure != null) {
                    return failure;
                }
            }
            return null;
        }
    }

    /** Ends the wait, from any thread, as a failed callback would. */
    void fail(Throwable failure) {
        callbacks.post(new Failure(failure));
    }

    /** Ends the cycle, and returns the dispatch that was asked for, if any. */
    synchronized Listeners.@Nullable Step close() {
        state = State.CLOSED;
        Dispatch dispatch = next;
        next = null;
        if (dispatch == null) {
            return null;
        }
        ServletRequest wrappedRequest = request;
        ServletResponse wrappedResponse = response;
        return () -> {
            ContainerRequest base = visit.request;
            if (base.getAttribute(ASYNC_REQUEST_URI) == null) {
                base.swap(base.first.shown.attributes(ATTRIBUTES));
            }
            visit.enter(dispatch, wrappedRequest, wrappedResponse);
        };
    }

    void tellComplete() {
        tellAll(AsyncListener::onComplete, null);
    }

    void tellError(Throwable failure) {
        tellAll(AsyncListener::onError, failure);
    }

    private void tellAll(Event event, @Nullable Throwable failure) {
        List<Subscription> told = subscribed();
        if (!told.isEmpty()) {
            visit.tell(() -> tell(told, event, failure));
        }
    }

    private synchronized List<Subscription> subscribed() {
        return List.copyOf(subscriptions);
    }

    private void tell(List<Subscription> told, Event event, @Nullable Throwable failure) {
        for (Subscription one : told) {
            Listeners.quietly(
                    one.listener.getClass().getName(),
                    () -> event.tell(one.listener, new AsyncEvent(this, one.request, one.response, failure)));
        }
    }

    private synchronized void decide(@Nullable Dispatch dispatch) {
        if (state != State.WAITING) {
            throw new IllegalStateException("the asynchronous request was dispatched or completed already");
        }
        state = State.DECIDED;
        next = dispatch;
        if (!inPass) {
            callbacks.wake();
        }
    }

    @Override
    public synchronized void dispatch() {
        decide(origin);
    }

    @Override
    public void dispatch(String path) {
        decide(visit.request.asyncDispatchTo(path));
    }

    @Override
    public void dispatch(ServletContext context, String path) {
        if (!context.equals(visit.application)) {
            throw new IllegalArgumentException("a request cannot be dispatched to another servlet context");
        }
        dispatch(path);
    }

    /** Work that ends just after a timeout calls this too late, through no fault of its own. */
    @Override
    public synchronized void complete() {
        if (state == State.WAITING || next != null) {
            decide(null);
        }
    }

    @Override
    public void start(Runnable work) {
        visit.application.startThread(() -> {
            Throwable failure = visit.attempt(work::run);
            if (failure != null && isWaiting()) {
                fail(failure);
            } else if (failure != null && ClientAbortException.in(failure) == null) {
                ServletContainer.LOG.log(Level.ERROR, "work for " + visit.received + " failed", failure);
            }
        });
    }

    @Override
    public synchronized ServletRequest getRequest() {
        return request;
    }

    @Override
    public synchronized ServletResponse getResponse() {
        return response;
    }

    @Override
    public synchronized boolean hasOriginalRequestAndResponse() {
        return request instanceof ContainerRequest && response instanceof ContainerResponse;
    }

    @Override
    public void addListener(AsyncListener listener) {
        addListener(listener, getRequest(), getResponse());
    }

    @Override
    public synchronized void addListener(
            AsyncListener listener, ServletRequest supplied, ServletResponse suppliedResponse) {
        subscriptions.add(new Subscription(listener, supplied, suppliedResponse));
    }

    @Override
    public <T extends AsyncListener> T createListener(Class<T> type) throws ServletException {
        return Registry.create(type);
    }

    @Override
    public synchronized void setTimeout(long millis) {
        timeoutMillis = millis;
        if (!inPass && state == State.WAITING) {
            callbacks.wake(); // The specification would refuse it, but Tomcat does not.
        }
    }

    @Override
    public synchronized long getTimeout() {
        return timeoutMillis;
    }
}
