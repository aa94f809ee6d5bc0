package dev.treadle.grpc;

import dev.treadle.http.Body;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The messages of a channel's call, as a request's body. A single one is kept until the call opens, and leaves with the
 * head. For a stream, the body's lambda lends out its output and waits, so the sender's own thread meets flow control.
 */
final class Outbound {
    private final boolean streamed;
    private final Runnable onOpen;

    /** Empty if the call ended before it opened. */
    private final CompletableFuture<Optional<OutputStream>> opened = new CompletableFuture<>();

    /** Whether the messages ended in good order. */
    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private byte[] single = new byte[0];
    private volatile boolean broken;
    private volatile boolean stopped;

    Outbound(boolean streamed, Runnable onOpen) {
        this.streamed = streamed;
        this.onOpen = onOpen;
    }

    boolean isStreamed() {
        return streamed;
    }

    /** One for each try at connecting. Only the last is ever sent. */
    Body body() {
        return streamed ? Body.streaming(this::lend) : Body.of(single);
    }

    private void lend(OutputStream out) throws IOException {
        opened.complete(Optional.of(out));
        onOpen.run();
        if (!ended.join()) {
            // Returning would tell the server that it has had every message.
            throw new IOException("the call ended before its messages did");
        }
    }

    /** Waits for the call to open, and for flow control. Returns false if the message is dropped, as the status will say. */
    boolean send(byte[] framed) {
        if (!streamed) {
            single = single.length == 0
                    ? framed
                    : ByteBuffer.allocate(single.length + framed.length)
                            .put(single)
                            .put(framed)
                            .array();
            return true;
        }
        OutputStream out = opened.join().orElse(null);
        try {
            if (out != null && !broken) {
                out.write(framed);
                out.flush();
                return true;
            }
        } catch (IOException _) {
            broken = true;
        }
        return false;
    }

    void end() {
        if (!broken) {
            ended.complete(true);
        }
    }

    boolean isOpen() {
        return !broken && !ended.isDone() && (!streamed || opened.isDone());
    }

    /** No message will leave any more. */
    void abandon() {
        broken = true;
        opened.complete(Optional.empty());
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
