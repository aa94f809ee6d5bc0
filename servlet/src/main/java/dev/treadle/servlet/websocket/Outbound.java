package dev.treadle.servlet.websocket;

import dev.treadle.websocket.CloseStatus;
import dev.treadle.websocket.Message;
import dev.treadle.websocket.WebSocket;
import jakarta.websocket.CloseReason;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The order of a session's output. Asynchronous sends and the close form a chain, in which each link starts a virtual
 * thread when the one before it is done. A blocking send waits for the chain.
 */
final class Outbound {
    // The bounds of a Broadcast.
    private static final int MAX_QUEUED = 65_536;
    private static final long MAX_QUEUED_BYTES = 16 << 20;

    /** How long a close for a fault waits behind a peer that is not reading. */
    private static final long CLOSE_MILLIS = 5000;

    private static final ThreadFactory THREADS = Thread.ofVirtual()
            .name("treadle-websocket")
            .inheritInheritableThreadLocals(false)
            .factory();

    private final WebSocket socket;
    private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

    // Written under this.
    private volatile CompletableFuture<Boolean> last = CompletableFuture.completedFuture(true);
    private volatile boolean closing;
    private int queued;
    private long queuedBytes;

    @FunctionalInterface
    interface Send {
        void to(WebSocket socket) throws IOException;
    }

    Outbound(WebSocket socket) {
        this.socket = socket;
    }

    void now(Send send) throws IOException {
        checkOpen();
        awaitQueued();
        send.to(socket);
    }

    /** {@code then} hears of the failure, or null, on a thread of its own. A timeout aborts the socket. */
    synchronized void later(Message message, long timeoutMillis, Consumer<@Nullable Exception> then)
            throws IOException {
        checkOpen();
        if (queued >= MAX_QUEUED || queuedBytes >= MAX_QUEUED_BYTES) {
            throw new IOException(
                    "the peer is not keeping up: " + queued + " messages of " + queuedBytes + " bytes wait to be sent");
        }
        enqueue(to -> to.send(message), message.size(), timeoutMillis, then);
    }

    /** The close frame follows what is queued. */
    synchronized void close(CloseReason reason) {
        closing = true;
        int code = reason.getCloseCode().getCode();
        enqueue(
                _ -> sendClose(code, reason.getReasonPhrase()),
                0,
                code == CloseStatus.NORMAL ? 0 : CLOSE_MILLIS,
                _ -> {});
    }

    private void sendClose(int code, String phrase) {
        try {
            socket.close(code, phrase);
        } catch (IllegalArgumentException _) {
            // The API has names for codes that may not be sent.
            socket.close(code == CloseStatus.NO_STATUS ? CloseStatus.NORMAL : CloseStatus.PROTOCOL_ERROR, phrase);
        }
    }

    void awaitQueued() {
        last.join();
    }

    private void checkOpen() throws IOException {
        if (closing) {
            throw new IOException("the WebSocket is closed");
        }
    }

    private void enqueue(Send send, int size, long timeoutMillis, Consumer<@Nullable Exception> then) {
        queued++;
        queuedBytes += size;
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        CompletableFuture<Boolean> inTime = watch(timeoutMillis);
        CompletableFuture<Boolean> before = last;
        last = done;
        var _ = before.thenRun(() -> start(() -> {
            Exception failure = null;
            try {
                send.to(socket);
            } catch (IOException | RuntimeException e) {
                failure = e;
            } finally {
                dequeued(size);
                done.complete(true);
            }
            boolean late = !inTime.complete(true);
            then.accept(
                    late ? new SocketTimeoutException("not sent in " + timeoutMillis + " ms (sendTimeout)") : failure);
        }));
    }

    /** Aborts the socket unless the result is completed in time. Part of a frame may have left, so nothing can follow. */
    private CompletableFuture<Boolean> watch(long timeoutMillis) {
        CompletableFuture<Boolean> inTime = new CompletableFuture<>();
        if (timeoutMillis > 0) {
            var _ = inTime.completeOnTimeout(false, timeoutMillis, TimeUnit.MILLISECONDS)
                    .thenAccept(met -> {
                        if (!met) {
                            start(socket::abort);
                        }
                    });
        }
        return inTime;
    }

    private synchronized void dequeued(int size) {
        queued--;
        queuedBytes -= size;
    }

    void start(Runnable work) {
        Thread thread = THREADS.newThread(work);
        thread.setContextClassLoader(loader);
        thread.start();
    }
}
