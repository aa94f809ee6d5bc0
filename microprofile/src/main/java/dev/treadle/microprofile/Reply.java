package dev.treadle.microprofile;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.http.Body;
import dev.treadle.http.Exchange;
import dev.treadle.http.Headers;
import dev.treadle.http.Response;
import dev.treadle.http.Status;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.NotAcceptableException;
import jakarta.ws.rs.container.AsyncResponse;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.StreamingOutput;
import jakarta.ws.rs.ext.WriterInterceptor;
import jakarta.ws.rs.ext.WriterInterceptorContext;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.glassfish.jersey.message.internal.HeaderUtils;
import org.glassfish.jersey.server.ChunkedOutput;
import org.glassfish.jersey.server.ContainerResponse;
import org.glassfish.jersey.server.internal.process.MappableException;
import org.glassfish.jersey.server.spi.ContainerResponseWriter;
import org.jspecify.annotations.Nullable;

/**
 * Takes one reply from Jersey. Any thread may write it, while the request's own waits in {@link #finish}. A small one is
 * gathered and leaves whole, with its length.
 */
final class Reply extends OutputStream implements ContainerResponseWriter {
    static final String PROPERTY = "dev.treadle.reply";

    static final int MAX_GATHERED = 64 * 1024;

    private static final byte[] NOTHING = {};

    private final Exchange exchange;
    private final Entity entity;
    private final Suspension suspension = new Suspension();

    // Jersey lets one thread at a time write, and the end of the suspension publishes these.
    private volatile @Nullable ContainerResponse head;
    private @Nullable Response problem;
    private @Nullable Supplier<@Nullable String> challenge;
    private @Nullable OutputStream out;
    private byte[] gathered = NOTHING;
    private int size;

    private volatile @Nullable Throwable failure;
    private volatile @Nullable AsyncResponse suspended;

    /** Jersey tells a {@code ConnectionCallback} of a disconnect only when a write fails, so this entity fails with itself. */
    static final class Gone extends IOException {
        private static final long serialVersionUID = 1L;
    }

    /** Jersey only logs a failure that follows the first byte, and would end the body as if it were whole. */
    static final class Guard implements WriterInterceptor {
        @Override
        public void aroundWriteTo(WriterInterceptorContext context) throws IOException {
            Reply reply = of(context.getProperty(PROPERTY));
            if (context.getEntity() instanceof Gone gone) {
                throw new MappableException(gone);
            }
            if (context.getEntity() instanceof Uni || context.getEntity() instanceof Future) {
                // JSON-B would write its fields.
                throw new IllegalStateException("a " + context.getType().getName()
                        + " is no entity; return a CompletionStage or a Uni from the method itself");
            }
            if (reply.isForHead() && isStreamed(context.getEntity())) {
                return; // Jersey would run it to its end, which may never come.
            }
            try {
                context.proceed();
            } catch (IOException | RuntimeException | Error e) {
                if (reply.head == null) {
                    if (BadRequests.isUnknownCharset(e) && reply.asksForCharset()) {
                        throw new NotAcceptableException(e);
                    }
                    throw e;
                }
                reply.failure(e);
            }
        }
    }

    Reply(Exchange exchange, Entity entity) {
        this.exchange = exchange;
        this.entity = entity;
    }

    static Reply of(Object property) {
        return (Reply) property;
    }

    /** Whether an entity is made while it is sent, so that its flushes count. Jersey's writers flush all others too. */
    static boolean isStreamed(@Nullable Object content) {
        return content instanceof StreamingOutput
                || content instanceof Flow.Publisher
                || content instanceof ChunkedOutput;
    }

    Entity entity() {
        return entity;
    }

    /** Says how the caller could give credentials: null if it turns out that they have. */
    void challengeWith(Supplier<@Nullable String> scheme) {
        challenge = scheme;
    }

    @Nullable
    String challenge() {
        return challenge == null ? null : challenge.get();
    }

    private boolean asksForCharset() {
        return exchange.request()
                .header("Accept")
                .orElse("")
                .toLowerCase(Locale.ROOT)
                .contains("charset");
    }

    private boolean isForHead() {
        return exchange.request().method().equals("HEAD");
    }

    /** Where no reply can be sent, the failure is kept for {@link #finish} to throw, and the result goes nowhere. */
    Response errorReply(Throwable cause) {
        Cancellation cancellation = exchange.request().cancellation();
        boolean abandoned = cause instanceof CancelledException
                && cancellation.reason().orElse(null) == Cancellation.Reason.DISCONNECT;
        if (!abandoned && !isSettled()) {
            return exchange.errorReply(cause);
        }
        if (!isForHead() || abandoned) {
            failure(cause);
        }
        return Response.problem(Status.INTERNAL_SERVER_ERROR);
    }

    /** Jersey starts a second reply if a method throws after it has sent an event. */
    private boolean isSettled() {
        return out != null || (head != null && head.isChunked());
    }

    /** A problem document for Jersey. Unless a filter changes its text, the server can still add the request's id. */
    jakarta.ws.rs.core.Response problem(jakarta.ws.rs.core.Response.ResponseBuilder builder, Response document) {
        if (isSettled()) {
            return builder.build(); // It goes nowhere, and Jersey may have let go of its writers.
        }
        problem = document;
        document.headers().forEach((name, value) -> builder.header(name, null).header(name, value));
        return builder.status(document.status().code())
                .entity(bytesOf(document))
                .build();
    }

    private static byte[] bytesOf(Response document) {
        try {
            return document.body().bytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public boolean enableResponseBuffering() {
        return false;
    }

    @Override
    public OutputStream writeResponseStatusAndHeaders(long length, ContainerResponse response) {
        if (isSettled()) {
            if (!isForHead()) {
                failure(new IOException(
                        "a reply with status " + response.getStatus() + " came after another had begun"));
            }
            return OutputStream.nullOutputStream();
        }
        head = response;
        size = 0;
        if (isForHead() && response.isChunked()) {
            closeChunks();
        } else if (isForHead() && length > 0) {
            response.getHeaders().putSingle("Content-Length", length);
        }
        return this;
    }

    @Override
    public void write(int octet) throws IOException {
        write(new byte[] {(byte) octet}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        if (out != null || length > MAX_GATHERED - size) {
            started().write(bytes, offset, length);
            return;
        }
        if (length > gathered.length - size) {
            gathered = Arrays.copyOf(gathered, Math.max(size + length, 2 * size));
        }
        System.arraycopy(bytes, offset, gathered, size, length);
        size += length;
    }

    @Override
    public void flush() throws IOException {
        if (failure == null && head != null && isStreamed(head.getEntity())) {
            started().flush();
        }
    }

    private OutputStream started() throws IOException {
        if (failure != null) {
            throw new IOException("the reply has failed", failure);
        }
        if (out == null) {
            ContainerResponse response = Objects.requireNonNull(head);
            try {
                if (isEventStream(response.getMediaType())) {
                    exchange.request().markLongLived();
                    response.getHeaders().putIfAbsent("Cache-Control", List.of("no-cache"));
                }
                out = exchange.start(Status.of(response.getStatus()), headers(response));
            } catch (RuntimeException e) {
                failure(e);
                throw new IOException("the reply cannot start", e);
            }
            out.write(gathered, 0, size);
            gathered = NOTHING;
        }
        return out;
    }

    static boolean isEventStream(@Nullable MediaType type) {
        return type != null && type.getSubtype().equalsIgnoreCase("event-stream");
    }

    private static Headers headers(ContainerResponse response) {
        Headers.Builder headers = Headers.builder();
        response.getHeaders().forEach((name, values) -> {
            for (Object value : values) {
                headers.add(name, text(value, response));
            }
        });
        return headers.build();
    }

    /** Jersey searches its settings and services for each value that is no string, so the usual one is spelt here. */
    private static String text(@Nullable Object value, ContainerResponse response) {
        return switch (value) {
            case null -> "";
            case String text -> text;
            case MediaType type when type.getParameters().isEmpty() -> type.getType() + "/" + type.getSubtype();
            default -> HeaderUtils.asString(value, response.getRequestContext().getConfiguration());
        };
    }

    @Override
    public boolean suspend(long timeout, TimeUnit unit, @Nullable TimeoutHandler handler) {
        if (handler instanceof AsyncResponse response) {
            suspended = response;
        }
        return suspension.begin(unit.toNanos(timeout), handler == null ? null : () -> handler.onTimeout(this));
    }

    @Override
    public void setSuspendTimeout(long timeout, TimeUnit unit) {
        suspension.setTimeout(unit.toNanos(timeout));
    }

    @Override
    public void commit() {
        suspension.end();
    }

    @Override
    public void failure(Throwable cause) {
        if (failure == null) {
            failure = cause;
        }
        suspension.end();
    }

    /** Waits until Jersey has done, and sends what has not left. What it throws cuts a started reply short. */
    void finish() throws Exception {
        try {
            suspension.await(exchange.request().cancellation());
            switch (failure) {
                case null -> {}
                case Exception e -> throw e;
                case Error e -> throw e;
                case Throwable other -> throw new IOException(other);
            }
        } catch (Exception e) {
            failure(e);
            closeChunks();
            endSuspended();
            if (isSettled()) {
                // A send to a sink that has closed fails with an exception of Jersey's, which is no fault.
                exchange.request().cancellation().throwIfCancelled();
            }
            throw e;
        }
        if (out == null) {
            sendWhole(Objects.requireNonNull(head, "Jersey gave no reply"));
        }
    }

    /** So that whoever holds an {@code AsyncResponse} finds it done, and its callbacks run. What Jersey writes goes nowhere. */
    private void endSuspended() {
        AsyncResponse response = suspended;
        if (response == null) {
            return;
        }
        if (exchange.request().cancellation().reason().orElse(null) == Cancellation.Reason.DISCONNECT) {
            response.resume(jakarta.ws.rs.core.Response.status(Status.SERVICE_UNAVAILABLE.code())
                    .type(MediaType.TEXT_PLAIN_TYPE)
                    .entity(new Gone())
                    .build());
        } else {
            response.cancel();
        }
    }

    /** So that whoever feeds a stream finds it closed. */
    private void closeChunks() {
        if (head != null && head.getEntity() instanceof ChunkedOutput<?> chunks) {
            try {
                chunks.close();
            } catch (IOException | UncheckedIOException _) {
                // It has nowhere to write what it still holds.
            }
        }
    }

    private void sendWhole(ContainerResponse response) throws IOException {
        Status status = Status.of(response.getStatus());
        Headers headers = headers(response);
        byte[] content = size == gathered.length ? gathered : Arrays.copyOf(gathered, size);
        if (isForHead()) {
            exchange.start(status, headers).flush();
        } else if (problem != null && problem.status().equals(status) && Arrays.equals(content, bytesOf(problem))) {
            exchange.send(problem.withHeaders(headers));
        } else {
            exchange.send(Response.of(status, headers, Body.of(content)));
        }
    }
}
