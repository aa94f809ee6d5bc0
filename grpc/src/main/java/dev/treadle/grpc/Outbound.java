package dev.treadle.grpc;

import dev.treadle.http.Body;
import io.grpc.Status;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The messages of a channel's call, as a request's body. A single one is kept until the call opens, and leaves with the
 * head. For a stream, the body's lambda lends out its output and waits, while an {@link Outlet} writes to that.
 */
final class Outbound {
    private final Runnable onReady;
    private final Consumer<Status> abandonCall;

    /** Null if there is only one message. */
    private final @Nullable Outlet outlet;

    /** Empty if the call ended before it opened. */
    private final CompletableFuture<Optional<OutputStream>> opened = new CompletableFuture<>();

    /** Whether the messages ended in good order. */
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private byte[] single = new byte[0];
    private volatile boolean broken;
    private volatile boolean stopped;

    Outbound(boolean streamed, Runnable onReady, Consumer<Status> abandonCall) {
        this.onReady = onReady;
        this.abandonCall = abandonCall;
        this.outlet = streamed ? new Outlet(this::write, this::failed, onReady) : null;
    }

    boolean isStreamed() {
        return outlet != null;
    }

    /** One for each try at connecting. Only the last is ever sent. */
    Body body() {
        return isStreamed() ? Body.streaming(this::lend) : Body.of(single);
    }

    private void lend(OutputStream out) throws IOException {
        opened.complete(Optional.of(out));
        Callbacks.startThread(onReady);
        if (!ended.join()) {
            // Returning would tell the server that it has had every message.
            throw new IOException("the call ended before its messages did");
        }
    }

    /** Returns false if the message is dropped, as the status will say. */
    boolean send(byte[] framed) {
        if (outlet != null) {
            return outlet.send(framed, !opened.isDone());
        }
        single = single.length == 0
                ? framed
                : ByteBuffer.allocate(single.length + framed.length)
                        .put(single)
                        .put(framed)
                        .array();
        return true;
    }

    private void write(byte[] framed, boolean flush) throws IOException {
        OutputStream out = opened.join().orElseThrow(() -> new IOException("the call ended before it opened"));
        out.write(framed);
        if (flush) {
            out.flush();
        }
    }

    /** The reply's reader finds out about any failure but an interrupt, and knows the status. */
    private void failed(Exception cause) {
        broken = true;
        if (cause instanceof InterruptedIOException && Thread.currentThread().isInterrupted()) {
            abandonCall.accept(Status.CANCELLED
                    .withDescription("the sender was interrupted")
                    .withCause(cause));
        }
    }

    void end() {
        if (outlet == null) {
            ended.complete(true);
        } else {
            outlet.close(() -> {
                if (!broken) {
                    ended.complete(true);
                }
            });
        }
    }

    boolean isReady() {
        return !broken && (outlet == null ? !ended.isDone() : outlet.isReady() && opened.isDone());
    }

    /** No message will leave any more. */
    void abandon() {
        broken = true;
        opened.complete(Optional.empty());
        if (outlet != null) {
            outlet.drop();
        }
    }

    /** The call's exchange is over. */
    void stop() {
        stopped = true;
        abandon();
        ended.complete(false);
    }

    boolean isStopped() {
        return stopped;
    }
}
