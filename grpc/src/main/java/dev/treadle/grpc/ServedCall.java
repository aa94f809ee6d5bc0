package dev.treadle.grpc;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.concurrent.Registration;
import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.Request;
import dev.treadle.http.Response;
import dev.treadle.server.Listener;
import io.grpc.Attributes;
import io.grpc.Compressor;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.SecurityLevel;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;
import io.grpc.StatusException;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One call on a server. The request's thread reads its messages and runs the service, and any thread may answer. */
final class ServedCall<I, O> extends ServerCall<I, O> {
    private final MethodDescriptor<I, O> method;
    private final Exchange exchange;
    private final Request request;
    private final Cancellation cancellation;
    private final Context.CancellableContext context;
    private final Callbacks callbacks;
    private final CallReply reply;

    /** Null if there is only one reply. */
    private final @Nullable Outlet outlet;

    /** Used only in callbacks. It stays deaf if the service fails to start. */
    private Listener<I> listener = new Listener<>() {};

    // Owned by the service, which uses a call from one thread at a time.
    private @Nullable Compressor compressor;
    private boolean compressesMessages = true;
    private boolean sentHeaders;
    private boolean sentMessage;
    private boolean closeCalled;

    private volatile boolean receiving = true;

    // Written under the monitor, and never both set.
    private volatile boolean closed;
    private volatile boolean cancelled;

    /** What the responder ends with, if the call has no status on the wire. */
    private volatile @Nullable Exception breakage;

    ServedCall(MethodDescriptor<I, O> method, Exchange exchange, Context root) {
        this.method = method;
        this.exchange = exchange;
        this.request = exchange.request();
        this.cancellation = request.cancellation();
        this.context = cancellation
                .timeLeft()
                .map(left -> root.withDeadlineAfter(left.toNanos(), TimeUnit.NANOSECONDS, Timeouts.TIMER))
                .orElseGet(root::withCancellation);
        this.callbacks = new Callbacks(Runnable::run, context, this::serviceFailed);
        this.reply = new CallReply(exchange);
        this.outlet = streamsReplies() ? new Outlet(reply::write, this::broke, () -> deliver(this::ready)) : null;
    }

    void run(ServerCallHandler<I, O> handler, Metadata metadata, MessageReader messages) throws Exception {
        try (Registration _ = cancellation.onCancel(this::signalled)) {
            deliver(() -> listener =
                    Objects.requireNonNull(handler.startCall(this, metadata), "a service's listener is null"));
            deliver(this::ready);
            receive(messages);
            callbacks.awaitStop();
            callbacks.addLast(cancelled ? () -> listener.onCancel() : () -> listener.onComplete());
            callbacks.awaitIdle();
        } finally {
            context.cancel(null);
        }
        Exception cause = breakage;
        if (cause != null) {
            reply.abortIfSent();
            throw cause;
        }
    }

    private void deliver(Runnable callback) {
        callbacks.add(() -> {
            if (!closed && !isCancelled()) {
                callback.run();
            }
        });
    }

    private void ready() {
        listener.onReady();
    }

    private void receive(MessageReader messages) {
        try {
            for (InputStream message; !closed && !cancelled && (message = messages.next()) != null; ) {
                I parsed = parse(message);
                if (!callbacks.awaitDemand()) {
                    return;
                }
                deliver(() -> listener.onMessage(parsed));
            }
            receiving = false;
            deliver(() -> listener.onHalfClose());
        } catch (StatusException e) {
            fail(e.getStatus());
        } catch (LimitExceededException e) {
            fail(Statuses.of(exchange.errorReply(e)));
        } catch (IOException | CancellationException e) {
            broke(e); // Unless the call has ended, and that is what ended the read.
        }
    }

    private I parse(InputStream message) throws StatusException {
        try {
            return method.parseRequest(message);
        } catch (RuntimeException e) {
            throw Status.INTERNAL
                    .withDescription("a message of the request cannot be parsed")
                    .withCause(e)
                    .asException();
        }
    }

    @Override
    public void request(int count) {
        callbacks.request(count);
    }

    @Override
    public void sendHeaders(Metadata headers) {
        checkState(!sentHeaders, "sendHeaders was called already");
        checkState(!closeCalled, "the call is closed");
        sentHeaders = true;
        try {
            reply.start(Fields.replyHead(headers, compressor), streamsReplies());
        } catch (IOException | CancellationException e) {
            broke(e);
        }
    }

    private boolean streamsReplies() {
        return !method.getType().serverSendsOneMessage();
    }

    @Override
    public void sendMessage(O message) {
        checkState(sentHeaders, "sendHeaders has not been called");
        checkState(!closeCalled, "the call is closed");
        if (sentMessage && !streamsReplies()) {
            fail(Status.INTERNAL.withDescription("the service gave more than one reply"));
        }
        sentMessage = true;
        boolean sent = !isCancelled() && send(message);
        if (!sent && streamsReplies()) {
            stopProducer();
        }
    }

    private boolean send(O message) {
        Compressor codec = compressesMessages ? compressor : null;
        try {
            InputStream encoded = method.streamResponse(message);
            if (outlet != null) {
                return outlet.send(MessageWriter.frame(encoded, codec), false);
            }
            int large = codec == null ? MessageWriter.lengthIfLarge(encoded) : -1;
            if (large < 0) {
                reply.write(MessageWriter.frame(encoded, codec), false);
            } else {
                reply.writeLarge(encoded, large);
            }
            return true;
        } catch (IOException | CancellationException e) {
            broke(e);
        } catch (RuntimeException e) {
            serviceFailed(e);
        }
        return false;
    }

    /**
     * A producer inside a callback keeps {@code onCancel} from ever running, so only an exception stops it. Any other
     * thread may be serving many calls, and is told as grpc-java tells it.
     */
    private void stopProducer() {
        if (callbacks.isRunningHere()) {
            throw Status.CANCELLED.withDescription("the call is cancelled").asRuntimeException();
        }
        Callbacks.giveWay();
    }

    @Override
    public void close(Status status, Metadata trailers) {
        checkState(!closeCalled, "the call is closed already");
        closeCalled = true;
        if (status.isOk() && !sentMessage && !streamsReplies()) {
            fail(Status.INTERNAL.withDescription("the service ended with no reply"));
            return;
        }
        Headers fields = Fields.headers(trailers);
        if (!isCancelled() && settle(true)) {
            finish(status, fields);
        }
    }

    private static void checkState(boolean sound, String problem) {
        if (!sound) {
            throw new IllegalStateException(problem);
        }
    }

    /** Returns false if the call has ended already. */
    private synchronized boolean settle(boolean byService) {
        if (closed || cancelled) {
            return false;
        }
        closed = byService;
        cancelled = !byService;
        return true;
    }

    private void finish(Status status, Headers trailers) {
        if (outlet == null) {
            end(status, trailers);
        } else {
            outlet.close(() -> end(status, trailers));
        }
    }

    private void end(Status status, Headers trailers) {
        try {
            reply.end(status, trailers);
        } catch (IOException | CancellationException e) {
            breakage = e;
            synchronized (this) {
                cancelled = true;
                closed = false;
            }
        } finally {
            wakeReader();
        }
    }

    private void wakeReader() {
        if (receiving) {
            request.body().close();
        }
        callbacks.stop();
    }

    /** Ends the call with a status that is not the service's, which sees a cancellation. */
    private void fail(Status status) {
        if (settle(false)) {
            context.cancel(status.asRuntimeException());
            finish(status, Headers.EMPTY);
        }
    }

    /**
     * Ends a call that is cancelled, or whose stream has failed. Except at a stop it has no status of its own, and the
     * server answers for it, if anyone is there.
     */
    private void broke(Exception cause) {
        Reason reason = cancellation.reason().orElse(null);
        if (reason == Reason.SHUTDOWN) {
            fail(Status.UNAVAILABLE.withDescription("the server is stopping"));
        } else if (settle(false)) {
            breakage = cause;
            if (outlet != null) {
                outlet.drop();
            }
            context.cancel(
                    reason == Reason.DEADLINE
                            ? new TimeoutException("the call's deadline has passed")
                            : Status.CANCELLED.withCause(cause).asRuntimeException());
            wakeReader();
        }
    }

    private void signalled() {
        broke(new CancelledException(cancellation.reason().orElseThrow()));
    }

    private void serviceFailed(Throwable failure) {
        // An onward call can see the deadline pass just before the server does.
        boolean over = isCancelled()
                || cancellation.timeLeft().filter(Duration::isZero).isPresent();
        if (over && Status.fromThrowable(failure).getCode() != Status.Code.UNKNOWN) {
            return;
        }
        try (Response answer = exchange.errorReply(failure)) {
            if (!over) {
                fail(Statuses.of(answer));
            }
        }
    }

    @Override
    public boolean isCancelled() {
        return cancelled || (!closed && cancellation.isCancelled());
    }

    @Override
    public boolean isReady() {
        return !closed && !isCancelled() && (outlet == null || outlet.isReady());
    }

    @Override
    public void setCompression(String name) {
        checkState(!sentHeaders, "sendHeaders was called already");
        Compressor wanted = Fields.compressor(name);
        if (wanted == null && !name.equals("identity")) {
            throw new IllegalArgumentException("there is no compressor named " + name);
        }
        compressor = request.headers().lists(Fields.ACCEPT_ENCODING, name) ? wanted : null;
    }

    @Override
    public void setMessageCompression(boolean enabled) {
        compressesMessages = enabled;
    }

    @Override
    public Attributes getAttributes() {
        Attributes.Builder attributes = Attributes.newBuilder();
        request.remoteAddress().ifPresent(address -> attributes.set(io.grpc.Grpc.TRANSPORT_ATTR_REMOTE_ADDR, address));
        request.localAddress().ifPresent(address -> attributes.set(io.grpc.Grpc.TRANSPORT_ATTR_LOCAL_ADDR, address));
        request.tlsSession().ifPresent(session -> attributes.set(io.grpc.Grpc.TRANSPORT_ATTR_SSL_SESSION, session));
        return attributes.build();
    }

    @Override
    public SecurityLevel getSecurityLevel() {
        return request.tlsSession().isPresent() ? SecurityLevel.PRIVACY_AND_INTEGRITY : SecurityLevel.NONE;
    }

    @Override
    public String getAuthority() {
        return request.header("Host").orElse("");
    }

    @Override
    public MethodDescriptor<I, O> getMethodDescriptor() {
        return method;
    }
}
