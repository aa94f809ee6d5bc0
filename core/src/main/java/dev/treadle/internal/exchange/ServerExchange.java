package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.Execution;
import dev.treadle.concurrent.Limit;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.ErrorReplies;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.RouteOptions;
import dev.treadle.http.Status;
import dev.treadle.http.Tunnel;
import dev.treadle.http.Version;
import dev.treadle.internal.base.Alarm;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Threads;
import dev.treadle.internal.codec.http1.RequestHead;
import dev.treadle.internal.net.Connection;
import dev.treadle.internal.net.Intake;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Takes one request through admission and its handler to the end of its reply, whatever goes wrong on the way. */
public abstract class ServerExchange extends Arrival {
    private static final long SOURCE_PATIENCE_NANOS = 1_000_000_000;

    /** How long after its deadline a handler may still answer for itself, through its filters, on a live connection. */
    private static final long OVERDUE_GRACE_NANOS = 25_000_000;

    private final String method;
    private final long startedAt = Clock.coarse();

    /** Its place among the requests in flight, or among the streams. Replaced under the monitor. */
    private Limit.@Nullable Permit permit;

    private @Nullable RequestBody body;
    private volatile @Nullable OpenTunnel tunnel;
    private boolean refused;

    /** The status of a reply that left with another. */
    private volatile @Nullable Status meant;

    /** Whether its route has had its say on what a disconnect does. */
    private volatile boolean routed;

    private volatile boolean abandonable;
    private volatile boolean longLived;
    private volatile boolean sourceClosed;
    private volatile boolean disconnected;

    /** Whether the hooks have run too. Whoever asks from another thread can bear a stale answer. */
    private boolean over;

    /** Platform threads, because the handler that is late may be what holds every carrier. */
    private static final class StandIns {
        static final Executor POOL = Threads.pool("treadle-deadline", 4);
    }

    protected ServerExchange(Service service, Connection connection, Reply reply, String method) {
        super(service, connection, reply);
        this.method = method;
        reply.waitUntil(cancellation());
    }

    /** Sends the reply that accepts a switch, and returns what follows it. */
    protected abstract OpenTunnel switchProtocols(String protocol, Headers headers) throws IOException;

    /** Lets the server stop while the handler is still running. */
    protected abstract void leaveHandlerBehind();

    /** Throws if this request cannot be answered with a status. */
    protected void checkStatus(Status status) {}

    protected final Service service() {
        return service;
    }

    protected final Connection connection() {
        return connection;
    }

    /** Gives the exchange its request's body, before it runs. */
    protected final RequestBody receiveBody(RequestHead head, Intake content) {
        RequestBody received = new RequestBody(content, head, service, reply, this);
        body = received;
        reply.answer(received);
        return received;
    }

    private @Nullable BodyException bodyFailure() {
        return body == null ? null : body.failure();
    }

    /** Runs the exchange from the request's thread. When it returns, the reply has ended or can never go on. */
    protected final void run(Request received) {
        arrive(received);
        over = true;
        if (refused) {
            restAfterRefusal();
        }
    }

    /** Holds back the request that would take this one's place. */
    protected void restAfterRefusal() {
        service.bounds().refusals().rest();
    }

    public final boolean isOver() {
        return over;
    }

    @Override
    final void answer() {
        try {
            adopt(service.handler().options(request()));
            routed = true;
            if (disconnected) {
                clientLeft();
            }
            if (isBounded()) {
                permit = service.bounds().requests().acquire();
            }
            Execution execution = exchangeExecution();
            if (execution == null) {
                handle();
            } else {
                execution.<@Nullable Void, RuntimeException>call(() -> {
                    handle();
                    return null;
                });
            }
        } catch (Throwable e) {
            if (version() == Version.HTTP_2) {
                reply.neverWait(); // No bound counts this thread, and one connection can bring a thousand.
            }
            recover(e);
            finish(e);
        } finally {
            if (permit != null) {
                permit.close();
            }
        }
    }

    private void handle() {
        Throwable failure;
        try {
            failure = respond(Objects.requireNonNull(service.handler().handle(request()), "a handler returned null"));
        } catch (Throwable e) {
            failure = e;
            recover(e);
        }
        finish(failure);
    }

    private void finish(@Nullable Throwable failure) {
        stopInterrupts();
        if (!reply.isEnded()) {
            reply.abort();
        }
        if (body != null) {
            body.reclaim();
        }
        OpenTunnel open = tunnel;
        if (open != null) {
            if (failure != null) {
                open.abort();
            }
            open.reclaim();
        }
        Status status = meant == null || !reply.isEnded() ? reply.sentStatus() : meant;
        // A rest on a listener's few platform threads would hold up the probes behind it.
        refused = failure != null && status == Status.SERVICE_UNAVAILABLE && isBounded();
        complete(status, reply.bodyBytes(), failure);
    }

    /** Returns the failure that the reply reports, if any. */
    private @Nullable Throwable respond(Response response) throws Exception {
        if (!cancellation().isCancelled() || !response.isStreamed()) {
            Thread.interrupted(); // A handler that restored an interrupt and returned is still answered.
        }
        if (!response.isDeferred()) {
            deliver(response);
            return response.failure().orElse(null);
        }
        checkOnTime(response.status(), response.body());
        return new PushedExchange(this, reply).drive(response);
    }

    final void checkDeadline(Status status, Body content) {
        checkOnTime(status, content);
    }

    final void deliver(Response response) throws IOException {
        checkReply(response.status(), response.body());
        reply.send(forWire(response), this::beginStreaming);
    }

    private Response forWire(Response response) {
        Response sent = rewritten(response);
        meant = sent.status() == response.status() ? null : response.status();
        return sent;
    }

    /** A handler may swallow the failure of its request's body, but must not tell the client that all went well. */
    final void checkReply(Status status, Body content) throws BodyException {
        try {
            BodyException broken = bodyFailure();
            if (broken == null) {
                checkOnTime(status, content);
                checkStatus(status);
            } else if (!status.isClientError()) {
                throw broken;
            }
        } catch (Throwable e) {
            content.close();
            throw e;
        }
    }

    private void recover(Throwable thrown) {
        Request request = request();
        try {
            stopInterrupts();
            Thread.interrupted();
            // However a source reports that it was closed, the cause is the cancellation that closed it.
            Throwable failure = sourceClosed && isFromIo(thrown)
                    ? new CancelledException(cancellation().reason().orElseThrow())
                    : thrown;
            boolean ioEnded = reply.isDisconnected()
                    || reply.refusedContent()
                    || reply.isPreempted()
                    || (tunnel != null && (disconnected || isTimeout(failure)));
            if (ErrorReplies.isAbandoned(request, failure) || (ioEnded && isFromIo(failure))) {
                return;
            }
            if (reply.retract()) {
                Response error = ErrorReplies.replyTo(request, failure);
                BodyException broken = bodyFailure();
                if (broken != null) {
                    error = broken.toResponse();
                } else if (isOverdue() && !error.status().isServerError()) {
                    error = ErrorReplies.overdue(request);
                }
                deliver(error);
            } else {
                ErrorReplies.logLate(request, failure);
            }
        } catch (Throwable second) {
            if (!reply.isDisconnected()) {
                ErrorReplies.logLate(request, second);
            }
        }
    }

    private static boolean isFromIo(Throwable failure) {
        return failure instanceof IOException || failure.getCause() instanceof IOException;
    }

    private static boolean isTimeout(Throwable failure) {
        return failure instanceof SocketTimeoutException || failure.getCause() instanceof SocketTimeoutException;
    }

    /** Whether the server's bounds apply. A listener on platform threads has to answer when they are all used up. */
    public final boolean isBounded() {
        return !isExempt() && !service.threads().arePlatform();
    }

    /** Whether this belongs to the server that has those connections. */
    public final boolean isAmong(OpenConnections connections) {
        return !over && service.connections().equals(connections);
    }

    @Override
    public final void markLongLived() {
        synchronized (this) {
            if (longLived || isComplete()) {
                return;
            }
            Limit.Permit request = permit;
            if (request != null) {
                try {
                    permit = service.bounds().streams().acquire(); // It has no queue, so this does not wait.
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
                request.close();
            }
            longLived = true;
        }
        adopt(RouteOptions.NONE);
        if (service.connections().isStopping()) {
            serverStopping();
        }
    }

    public final boolean isLongLived() {
        return longLived;
    }

    @Override
    protected final long defaultDeadline() {
        return longLived ? Clock.NEVER : service.settings().deadline();
    }

    @Override
    protected final @Nullable Execution defaultExecution() {
        return service.threads().arePlatform() ? null : service.settings().execution();
    }

    @Override
    protected final void deadlinePassed() {
        reply.markOverdue();
        Alarm.at(Clock.exact() + OVERDUE_GRACE_NANOS, () -> {
            if (!isComplete()) {
                StandIns.POOL.execute(this::answerForHandler);
            }
        });
    }

    private void answerForHandler() {
        if ((tunnel != null || reply.isWaitingForPeer()) && !isComplete()) {
            reply.cut();
        } else {
            reply.preempt(() -> forWire(ErrorReplies.overdue(request())));
        }
        logOverdue();
    }

    @Override
    protected final long startedAt() {
        return startedAt;
    }

    @Override
    protected final void startHooks(Runnable hooks) {
        service.threads().startAside(hooks);
    }

    /** The client has gone, or has at least stopped sending. This does not wait, and can be called on a loop. */
    public final void clientLeft() {
        disconnected = true;
        // RFC 9110 §9.2.1. Any other method may be between two side effects.
        boolean safe =
                method.equals("GET") || method.equals("HEAD") || method.equals("OPTIONS") || method.equals("TRACE");
        if (routed && (abandonable || (safe && !outlastsDisconnect())) && !isComplete()) {
            // On a thread of its own, since an interrupt waits for the channel that it closes.
            startHooks(() -> {
                if (announceCancel()) {
                    cancellation().cancel(Reason.DISCONNECT);
                }
            });
        }
    }

    /** Throws where that is how a client leaves, and no fault. A read can find out before {@link #clientLeft} has. */
    final void bodyCutShort() {
        if (((longLived && !outlastsDisconnect()) || (abandonable && version() == Version.HTTP_2))
                && announceCancel()) {
            cancel(Reason.DISCONNECT);
            cancellation().throwIfCancelled();
        }
    }

    /** A stop has begun. A long-lived reply would never end by itself, and must not use up the grace period. */
    public final void serverStopping() {
        if (longLived && announceCancel()) {
            cancel(Reason.SHUTDOWN);
            Alarm.at(Clock.exact() + OpenConnections.UNWIND_NANOS, () -> {
                if (!isComplete()) {
                    abort();
                    leaveHandlerBehind();
                }
            });
        }
    }

    /** The server's grace period is over. */
    public final void serverStopped() {
        if (announceCancel()) {
            cancel(Reason.SHUTDOWN);
        }
    }

    private void beginStreaming(Body source) {
        cancellation().onCancel(() -> startHooks(() -> closeWhenStuck(source)));
        cancelOnDisconnect();
    }

    /**
     * Closing a body is the one way to end a read from a quiet source. A client that has only half-closed may still be
     * reading, so its body is left alone for as long as it moves.
     */
    private void closeWhenStuck(Body source) {
        boolean halfClosed = cancellation().reason().orElse(null) == Reason.DISCONNECT;
        for (long seen = -1; halfClosed && !isComplete() && !reply.isDisconnected(); ) {
            if (seen == reply.bodyBytes() && !reply.isWaitingForPeer()) {
                break;
            }
            seen = reply.bodyBytes();
            LockSupport.parkNanos(SOURCE_PATIENCE_NANOS);
        }
        sourceClosed = true;
        source.close();
    }

    @Override
    protected final void cancelOnDisconnect() {
        if (tunnel == null && outlastsDisconnect()) {
            return;
        }
        abandonable = true;
        if (disconnected) {
            cancellation().cancel(Reason.DISCONNECT);
        }
    }

    protected final OutputStream startReply(Status status, Headers headers) throws IOException {
        return reply.start(status, headers.block(), Reply.NO_LENGTH);
    }

    protected final void end(Headers trailers) throws IOException {
        reply.end(trailers);
    }

    final Holding newHolding() {
        return new Holding(service.bounds().bodies());
    }

    /** {@link #cancelOnDisconnect} for a reply that has begun. */
    final void beginPushing() {
        cancelOnDisconnect();
    }

    final Tunnel openTunnel(String protocol, Headers headers) throws IOException {
        markLongLived();
        OpenTunnel open = switchProtocols(protocol, headers);
        open.drawOn(newHolding());
        tunnel = open;
        cancelOnDisconnect();
        return open;
    }

    final @Nullable OpenTunnel tunnel() {
        return tunnel;
    }

    /** Under the monitor, so that it cannot reach the connection's next request. */
    final synchronized void abort() {
        // A tunnel can outlive its reply, which in HTTP/1.1 is only the 101.
        if (!isComplete() && (tunnel != null || !reply.isEnded())) {
            reply.cut();
        }
    }

    @Override
    public final void reserve(long bytes) {
        if (isBounded()) {
            Holding holding = newHolding();
            if (!holding.set(bytes)) {
                throw new LimitExceededException(
                        "maxBufferedBytes", "has no room for " + bytes + " more bytes", Duration.ofSeconds(1));
            }
            onComplete(_ -> holding.end());
        }
    }
}
