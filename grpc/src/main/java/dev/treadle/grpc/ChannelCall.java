package dev.treadle.grpc;

import dev.treadle.client.ClientException;
import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.server.Listener;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Compressor;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One call on a channel. A virtual thread of its own opens it, reads its reply, and is the only one to close it. */
final class ChannelCall<I, O> extends ClientCall<I, O> {
    private static final System.Logger LOG = System.getLogger("dev.treadle.grpc");

    private final ClientChannel channel;
    private final MethodDescriptor<I, O> method;
    private final CallOptions options;
    private final Context context = Context.current();
    private final Cancellation signal = new Cancellation();
    private final Callbacks callbacks;
    private final Outbound outbound;
    private final @Nullable Compressor compressor;

    /** Why this side has given the call up. The first reason stays. */
    private final AtomicReference<@Nullable Status> abandoned = new AtomicReference<>();

    private final AtomicBoolean launched = new AtomicBoolean();

    // Set by start, before any other thread has the call.
    private volatile @Nullable Listener<O> listener;
    private @Nullable Opener opener;
    private @Nullable CallBounds bounds;

    // Owned by the caller, who uses a call from one thread at a time.
    private boolean compressesMessages = true;
    private boolean halfClosed;
    private boolean cancelCalled;

    ChannelCall(ClientChannel channel, MethodDescriptor<I, O> method, CallOptions options) {
        this.channel = channel;
        this.method = method;
        this.options = options;
        this.callbacks = new Callbacks(
                Objects.requireNonNullElse(options.getExecutor(), Runnable::run), context, this::listenerFailed);
        this.outbound = new Outbound(!method.getType().clientSendsOneMessage(), this::ready, this::abandon);
        this.compressor = options.getCompressor() == null ? null : Fields.compressor(options.getCompressor());
    }

    @Override
    public void start(Listener<O> responseListener, Metadata headers) {
        Objects.requireNonNull(responseListener);
        if (listener != null || cancelCalled) {
            throw new IllegalStateException(cancelCalled ? "the call was cancelled" : "the call was started already");
        }
        CallBounds limits = new CallBounds(context, options.getDeadline());
        bounds = limits;
        opener = new Opener(channel, method, options, Fields.head(headers, compressor), limits.deadline());
        String encoding = options.getCompressor();
        if (!channel.enter(this)) {
            abandon(Status.UNAVAILABLE.withDescription("the channel is shut down"));
        } else if (encoding != null && compressor == null && !encoding.equals("identity")) {
            abandon(Status.INTERNAL.withDescription("there is no compressor named " + encoding));
        }
        limits.enforce(this::abandon);
        listener = responseListener;
        if (outbound.isStreamed() || abandoned.get() != null) {
            launch();
        }
    }

    private void launch() {
        if (listener != null && launched.compareAndSet(false, true)) {
            Callbacks.startThread(this::run);
        }
    }

    private Listener<O> listener() {
        Listener<O> started = listener;
        if (started == null) {
            throw new IllegalStateException("the call has not been started");
        }
        return started;
    }

    private void deliver(Runnable callback) {
        callbacks.add(() -> {
            if (abandoned.get() == null) {
                callback.run();
            }
        });
    }

    private void ready() {
        deliver(listener()::onReady);
    }

    private void run() {
        Metadata trailers = new Metadata();
        Status status;
        try {
            status = signal.call(() -> converse(trailers));
        } catch (Throwable e) {
            status = explain(e);
        }
        outbound.stop();
        Objects.requireNonNull(bounds).close();
        Status outcome = bounds.refine(status);
        channel.leave(this);
        // What the listener has not seen yet is dropped if the call is given up, so that is what it must hear.
        callbacks.addLast(() -> {
            Status own = abandoned.get();
            listener().onClose(own == null ? outcome : own, own == null ? trailers : new Metadata());
        });
    }

    private Status converse(Metadata trailers) throws IOException, StatusException, InterruptedException {
        try (Response response = Objects.requireNonNull(opener).open(outbound)) {
            Headers head = response.headers();
            if (head.contains(Statuses.CODE)) {
                trailers.merge(Fields.metadata(head));
                return Statuses.read(head);
            }
            if (response.status() != dev.treadle.http.Status.OK || !Fields.isGrpc(head)) {
                trailers.merge(Fields.metadata(head));
                return Statuses.ofStranger(response);
            }
            Metadata metadata = Fields.metadata(head);
            int maxBytes = Objects.requireNonNullElse(options.getMaxInboundMessageSize(), Grpc.MAX_MESSAGE_BYTES);
            MessageReader messages = new MessageReader(
                    response.body().stream(),
                    Fields.decompressor(head, Status.INTERNAL),
                    maxBytes,
                    "maxInboundMessageSize",
                    _ -> true);
            deliver(() -> listener().onHeaders(metadata));
            for (InputStream message; (message = messages.next()) != null; ) {
                O parsed = method.parseResponse(message);
                if (!callbacks.awaitDemand()) {
                    return Status.CANCELLED;
                }
                deliver(() -> listener().onMessage(parsed));
            }
            Headers end = response.body().trailers();
            trailers.merge(Fields.metadata(end));
            return Statuses.read(end);
        }
    }

    private Status explain(Throwable failure) {
        return switch (failure) {
            case StatusException e -> e.getStatus();
            case StatusRuntimeException e -> e.getStatus();
            case ClientException e ->
                Statuses.of(
                        e,
                        method.getType() == MethodDescriptor.MethodType.UNARY
                                ? Status.DEADLINE_EXCEEDED
                                : Status.UNAVAILABLE);
            case LimitExceededException e ->
                Status.RESOURCE_EXHAUSTED.withDescription(e.getMessage()).withCause(e);
            default ->
                Status.INTERNAL.withDescription("the call failed: " + failure).withCause(failure);
        };
    }

    private void listenerFailed(Throwable failure) {
        if (!abandon(Status.CANCELLED
                        .withDescription("the call's listener failed")
                        .withCause(failure))
                || outbound.isStopped()) {
            LOG.log(Level.WARNING, "the listener of a call to " + method.getFullMethodName() + " failed", failure);
        }
    }

    /** Ends the call from this side, without waiting. Returns false if that had been done. */
    boolean abandon(Status status) {
        if (!abandoned.compareAndSet(null, status)) {
            return false;
        }
        boolean late = status.getCode() == Status.Code.DEADLINE_EXCEEDED;
        signal.cancel(late ? Reason.DEADLINE : Reason.REQUESTED, Callbacks::startThread);
        outbound.abandon();
        callbacks.stop();
        launch();
        return true;
    }

    @Override
    public void cancel(@Nullable String message, @Nullable Throwable cause) {
        cancelCalled = true;
        abandon(Status.CANCELLED
                .withDescription(Objects.requireNonNullElse(message, "the caller cancelled the call"))
                .withCause(cause));
    }

    @Override
    public void request(int count) {
        callbacks.request(count);
    }

    @Override
    public void sendMessage(I message) {
        checkSending();
        byte[] framed;
        try {
            framed = MessageWriter.frame(method.streamRequest(message), compressesMessages ? compressor : null);
        } catch (RuntimeException e) {
            abandon(Status.CANCELLED
                    .withDescription("a message cannot be encoded")
                    .withCause(e));
            return;
        }
        Integer most = options.getMaxOutboundMessageSize();
        int size = framed.length - MessageReader.PREFIX_BYTES;
        if (most != null && size > most) {
            abandon(Status.RESOURCE_EXHAUSTED.withDescription(
                    "a message exceeds " + most + " bytes (maxOutboundMessageSize): it has " + size));
        } else if (!outbound.send(framed)) {
            Callbacks.giveWay();
        }
    }

    @Override
    public void halfClose() {
        checkSending();
        halfClosed = true;
        outbound.end();
        launch();
    }

    private void checkSending() {
        listener();
        if (cancelCalled || halfClosed) {
            throw new IllegalStateException(cancelCalled ? "the call was cancelled" : "the call was half-closed");
        }
    }

    @Override
    public boolean isReady() {
        return outbound.isReady();
    }

    @Override
    public void setMessageCompression(boolean enabled) {
        compressesMessages = enabled;
    }
}
