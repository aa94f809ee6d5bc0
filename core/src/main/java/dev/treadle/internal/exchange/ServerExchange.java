package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.http.Body;
import dev.treadle.http.BodyException;
import dev.treadle.http.ErrorReplies;
import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.Lifecycle;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Takes one request through its handler to the end of its reply, whatever goes wrong on the way. */
public abstract class ServerExchange extends Lifecycle implements Exchange {
    private static final long SOURCE_PATIENCE_NANOS = 1_000_000_000;

    private final Service service;
    private final Reply reply;
    private final String method;
    private @Nullable Request request;

    /** Whether the reply was opened by {@link #start}, so that the responder's return ends it. */
    private volatile boolean pushed;

    private volatile boolean started;
    private volatile boolean streaming;
    private volatile boolean sourceClosed;
    private volatile boolean disconnected;

    protected ServerExchange(Service service, Reply reply, String method) {
        this.service = service;
        this.reply = reply;
        this.method = method;
    }

    /** What broke the request's body, if it turned out malformed, cut short or too slow. */
    protected abstract @Nullable BodyException bodyFailure();

    /** Makes reads of the request's body fail from now on. */
    protected abstract void closeBody();

    /** Runs the exchange on the request's thread. When it returns, the reply has ended or can never go on. */
    protected final void run(Request received) {
        request = received;
        Throwable failure;
        try {
            Response response = Objects.requireNonNull(service.handler().handle(received), "a handler returned null");
            failure = respond(response);
        } catch (Throwable e) {
            failure = e;
            recover(received, e);
        }
        if (!reply.isEnded()) {
            reply.abort();
        }
        closeBody();
        complete(reply.sentStatus(), reply.bodyBytes(), failure);
    }

    /** Returns the failure that the reply reports, if any. */
    private @Nullable Throwable respond(Response response) throws Exception {
        Thread.interrupted(); // A handler that restored an interrupt and returned is still answered.
        if (!response.isDeferred()) {
            deliver(response);
            return response.failure().orElse(null);
        }
        Throwable failure = response.respondTo(this);
        if (pushed) {
            reply.end(Headers.EMPTY);
        } else if (!reply.isEnded()) {
            throw new IllegalStateException("a deferred reply returned without sending one");
        }
        return failure;
    }

    private void deliver(Response response) throws IOException {
        if (hidesBrokenBody(response.status())) {
            response.body().close();
            throw Objects.requireNonNull(bodyFailure());
        }
        reply.send(response, this::beginStreaming);
    }

    /** A handler may swallow the failure of its request's body, but must not tell the client that all went well. */
    private boolean hidesBrokenBody(Status status) {
        return bodyFailure() != null && !status.isClientError();
    }

    private void recover(Request received, Throwable failure) {
        try {
            Thread.interrupted();
            boolean ioEnded = reply.isDisconnected() || reply.refusedContent() || sourceClosed;
            if (ErrorReplies.isAbandoned(received, failure) || (ioEnded && isFromIo(failure))) {
                return;
            }
            if (reply.retract()) {
                Response error = ErrorReplies.replyTo(received, failure);
                BodyException broken = bodyFailure();
                deliver(broken == null ? error : broken.toResponse());
            } else {
                ErrorReplies.logLate(received, failure);
            }
        } catch (Throwable second) {
            if (!reply.isDisconnected()) {
                ErrorReplies.logLate(received, second);
            }
        }
    }

    private static boolean isFromIo(Throwable failure) {
        return failure instanceof IOException || failure.getCause() instanceof IOException;
    }

    /** The client has gone, or has at least stopped sending. This does not wait, and can be called on a loop. */
    public final void clientLeft() {
        disconnected = true;
        // RFC 9110 §9.2.1. Any other method may be between two side effects.
        if (streaming
                || method.equals("GET")
                || method.equals("HEAD")
                || method.equals("OPTIONS")
                || method.equals("TRACE")) {
            cancel(Reason.DISCONNECT);
        }
    }

    /** Fires the signal on a new thread, since hooks are the application's code. */
    public final void cancel(Reason reason) {
        if (!isComplete()) {
            service.startThread(() -> {
                if (!isComplete()) {
                    cancellation().cancel(reason);
                }
            });
        }
    }

    private void beginStreaming(Body body) {
        cancellation().onCancel(() -> service.startThread(() -> closeWhenStuck(body)));
        beginStreaming();
    }

    /**
     * Closing a body is the one way to end a read from a quiet source. A client that has only half-closed may still be
     * reading, so its body is left alone for as long as it moves.
     */
    private void closeWhenStuck(Body body) {
        boolean halfClosed = cancellation().reason().orElse(null) == Reason.DISCONNECT;
        for (long seen = -1; halfClosed && !isComplete() && !reply.isDisconnected(); ) {
            if (seen == reply.bodyBytes() && !reply.isWaitingForPeer()) {
                break;
            }
            seen = reply.bodyBytes();
            LockSupport.parkNanos(SOURCE_PATIENCE_NANOS);
        }
        sourceClosed = true;
        body.close();
    }

    private void beginStreaming() {
        streaming = true;
        if (disconnected) {
            cancellation().cancel(Reason.DISCONNECT);
        }
    }

    @Override
    public final Request request() {
        return Objects.requireNonNull(request);
    }

    @Override
    public final void inform(Status status, Headers headers) throws IOException {
        if (!status.isInformational() || status == Status.SWITCHING_PROTOCOLS) {
            throw new IllegalArgumentException(status + " is not an interim reply");
        }
        if (started || !reply.inform(status, headers.block())) {
            throw new IllegalStateException("a reply was started already");
        }
    }

    @Override
    public final void send(Response response) throws IOException {
        started = true;
        deliver(response);
    }

    @Override
    public final OutputStream start(Status status, Headers headers) throws IOException {
        if (hidesBrokenBody(status)) {
            throw Objects.requireNonNull(bodyFailure());
        }
        OutputStream out = reply.start(status, headers.block(), Reply.NO_LENGTH);
        started = true;
        pushed = true;
        beginStreaming();
        return out;
    }

    @Override
    public final void end(Headers trailers) throws IOException {
        reply.end(trailers);
    }

    @Override
    public final boolean isStarted() {
        return started;
    }
}
