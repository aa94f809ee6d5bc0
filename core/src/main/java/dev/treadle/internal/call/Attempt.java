package dev.treadle.internal.call;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.LimitExceededException;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.net.Intake;
import dev.treadle.internal.net.Outbox;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One request and its reply, on one connection. A subclass puts it on the wire.
 *
 * <p>The caller's thread writes a short request and reads the reply. Any other body goes out on a thread of its own, so
 * that a server can answer while it still reads. One thread reads at a time, and any may {@link #abort}.
 */
public abstract class Attempt {
    /** A server may send this many 1xx replies before the final one. */
    public static final int MAX_INTERIM_REPLIES = 100;

    /** A socket, or a new stream's window, takes this much whether or not the server reads. */
    private static final int MAX_INLINE_BYTES = 65_535;

    /** While only the upload is left, this is how often the reader looks whether the server still wants it. */
    private static final long UPLOAD_POLL_NANOS = 20_000_000;

    protected final Terms terms;

    private final AtomicBoolean released = new AtomicBoolean();
    private volatile @Nullable Upload upload;

    // Owned by the thread that reads.
    private @Nullable IOException writeFailure;
    private @Nullable ReplyHead head;
    private @Nullable HeaderBlock trailers;

    protected Attempt(Terms terms) {
        this.terms = terms;
    }

    protected abstract void sendWhole(Outgoing request, byte[] content) throws IOException;

    /** {@code length} is -1 if it is not known. */
    protected abstract void sendHead(Outgoing request, long length) throws IOException;

    /** Sends some content, and then the end if {@code end} holds trailers, which may be none. */
    protected abstract void sendContent(
            byte[] bytes, int offset, int count, @Nullable HeaderBlock end, Cancellation signal) throws IOException;

    /** Returns null if the head has not arrived. */
    protected abstract @Nullable ReplyHead pollHead() throws IOException;

    /** Parks as {@link Intake#await} does. */
    protected abstract void awaitHead(long deadline);

    /** What follows the head. */
    protected abstract Intake content();

    /** The cause of a read that the content ended early. */
    protected abstract IOException explain(IOException cutShort);

    /** Whether the server will read no more of the request. */
    protected abstract boolean isRefusingUpload();

    /** Whether only the end of the connection shows where the content ends. */
    protected boolean endsWithClose() {
        return false;
    }

    /** Lets go of the connection, once. Unless both messages were {@code whole}, that ends every wait. */
    protected abstract void release(boolean whole);

    /** Whether a failure looks like that of a connection which had died while it was idle. */
    public abstract boolean wasStale();

    /** Sends the request and returns the head of the reply. A failure has aborted the attempt. */
    public final ReplyHead exchange(Outgoing request) throws IOException {
        try {
            send(request);
            ReplyHead received;
            for (long deadline = 0; (received = pollHead()) == null; awaitHead(deadline)) {
                deadline = checkWait(deadline, terms.readTimeout());
            }
            head = received;
            return received;
        } catch (IOException e) {
            throw fail(e);
        } catch (Throwable e) {
            abort();
            throw e;
        }
    }

    private void send(Outgoing request) throws IOException {
        byte[] bytes = request.body().array();
        if (bytes == null || bytes.length > MAX_INLINE_BYTES) {
            Upload started = Upload.of(this, request.body());
            try {
                sendHead(request, started.length());
                upload = started;
                started.start();
            } catch (Throwable e) {
                started.closeFile();
                throw e;
            }
            return;
        }
        try {
            sendWhole(request, bytes);
        } catch (NotProcessedException | InterruptedIOException e) {
            throw e;
        } catch (IOException e) {
            writeFailure = e; // The server may have answered first.
        }
    }

    /** Whether the request's body is as it was given, and so can be sent by another attempt. */
    public final boolean isBodyUntouched() {
        return upload == null;
    }

    /** Throws if a wait must end, and returns its deadline, which is 0 before the first wait. */
    private long checkWait(long deadline, long timeout) throws IOException {
        terms.checkWanted();
        if (released.get()) {
            throw new SocketException("the call was closed");
        }
        long now = Clock.exact();
        if (deadline == 0) {
            return Clock.plus(now, timeout);
        }
        Upload sending = upload;
        long extended = now < deadline || sending == null ? deadline : Clock.plus(sending.progressedAt(), timeout);
        if (now >= extended) {
            throw new SocketTimeoutException("no progress for " + Clock.describe(timeout) + " (readTimeout)");
        }
        return extended;
    }

    /** Reads at least one byte of the content, or returns -1 once the attempt has ended in good order. */
    public final int read(byte[] into, int offset, int count) throws IOException {
        if (trailers != null) {
            return -1;
        }
        try {
            terms.signal().throwIfCancelled(); // A server that keeps ahead of the reader never makes it wait.
            Intake content = content();
            long timeout = terms.longLived() ? Clock.NEVER : terms.readTimeout();
            int taken;
            for (long deadline = 0; (taken = take(into, offset, count)) == 0; ) {
                deadline = checkWait(deadline, timeout);
                content.await(terms.waitingFor(), deadline, terms.signal(), released::get);
            }
            if (taken < 0) {
                end();
            }
            return taken;
        } catch (IOException e) {
            throw fail(e);
        } catch (Throwable e) {
            abort();
            throw e;
        }
    }

    /** {@link #read} that returns 0 where that would wait for the server. */
    private int take(byte[] into, int offset, int count) throws IOException {
        if (released.get()) {
            throw new SocketException("the call was closed");
        }
        try {
            return content().take(into, offset, count);
        } catch (EOFException | SocketException e) {
            throw explain(e);
        }
    }

    private void end() throws IOException {
        Upload sending = upload;
        if (Objects.requireNonNull(head).status().isSuccess()) {
            // A server that has said yes early may still be reading, and the rest must not be lost.
            if (sending != null && !terms.longLived()) {
                await(sending, () -> sending.isOver() || isRefusingUpload());
            }
            if (endsWithClose()) {
                checkNoReset(sending);
            }
        }
        trailers = Objects.requireNonNullElse(content().trailers(), HeaderBlock.EMPTY);
        finish(sending == null ? writeFailure == null : sending.isSent());
    }

    private void await(Upload sending, BooleanSupplier done) throws IOException {
        sending.wakeWhenOver();
        for (long deadline = 0; !done.getAsBoolean(); ) {
            deadline = checkWait(deadline, terms.readTimeout());
            terms.signal().park(Outbox.WAITING_FOR, UPLOAD_POLL_NANOS);
        }
        IOException fault = sending.fault();
        if (fault != null) {
            throw fault;
        }
    }

    /** The kernel reports a reset once. If a write was told, the read saw what looks like an orderly end. */
    private void checkNoReset(@Nullable Upload sending) throws IOException {
        if (sending != null) {
            await(sending, () -> !sending.isWriting());
        }
        if (sending == null ? writeFailure != null : sending.wasRefused()) {
            throw new EOFException(
                    "the connection failed during the request, and the reply has no length, so it may be cut short");
        }
    }

    /** Ends an attempt whose content is not wanted. If all of that has arrived, the connection is kept. */
    public final void discard() {
        Upload sending = upload;
        try {
            if (trailers == null && !released.get() && (sending == null || sending.isSent())) {
                byte[] skipped = new byte[Math.clamp(available(), 256, MAX_INLINE_BYTES)];
                int taken = 1;
                for (int reads = 0; reads < 16 && taken > 0; reads++) {
                    taken = take(skipped, 0, skipped.length);
                }
                finish(taken < 0 && writeFailure == null);
            }
        } catch (IOException | LimitExceededException _) {
            // Nobody wants to know.
        } finally {
            abort();
        }
    }

    public final int available() {
        return released.get() ? 0 : content().available();
    }

    /** Null until {@link #read} has returned -1. */
    public final @Nullable HeaderBlock trailers() {
        return trailers;
    }

    /** A failure of the upload is the cause of whatever the reader then sees. */
    private IOException fail(IOException seen) {
        abort();
        Upload sending = upload;
        IOException fault = sending == null ? null : sending.finalFault();
        return fault == null ? seen : fault;
    }

    /** Ends the attempt at once, unless it has ended. */
    public final void abort() {
        finish(false);
    }

    private void finish(boolean whole) {
        if (released.compareAndSet(false, true)) {
            release(whole);
            Upload sending = upload;
            if (sending != null) {
                sending.stop();
            }
        }
    }
}
