package dev.treadle.internal.call;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.concurrent.TaskContext;
import dev.treadle.http.Body;
import dev.treadle.internal.base.BulkOutputStream;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.FileRegion;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Threads;
import dev.treadle.internal.net.Pace;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Sends a request's body on a thread of its own. A body that fails aborts the attempt, so it never passes for whole. */
final class Upload extends BulkOutputStream {
    /** Small writes are gathered up to this size. */
    private static final int BUFFER_BYTES = 16 * 1024;

    private static final int FILE_PART_BYTES = 64 * 1024;

    private final Attempt attempt;
    private final Body body;
    private final @Nullable FileRegion file;
    private final long length;
    private final Cancellation signal = new Cancellation();

    // Guarded by this, since the body's lambda may lend the stream to other threads.
    private final ByteBuilder gathered = new ByteBuilder(0);
    private final Pace pace = new Pace();
    private long written;

    private volatile long progressedAt = Clock.exact();
    private volatile boolean writing;
    private volatile boolean sent;
    private volatile boolean over;
    private volatile boolean refused;
    private volatile @Nullable IOException fault;
    private volatile @Nullable Thread waiter;

    private Upload(Attempt attempt, Body body, @Nullable FileRegion file) {
        this.attempt = attempt;
        this.body = body;
        this.file = file;
        this.length = file == null ? body.length().orElse(-1) : file.length();
    }

    static Upload of(Attempt attempt, Body body) throws RequestBodyException {
        try {
            return new Upload(attempt, body, body.openFile());
        } catch (IOException e) {
            throw new RequestBodyException(e);
        }
    }

    /** The number of bytes, or -1. */
    long length() {
        return length;
    }

    void start() {
        Threads.startAwaited("treadle-upload", TaskContext.capture().wrap(this::run));
    }

    private void run() {
        try {
            signal.<@Nullable Void, IOException>call(() -> {
                produce();
                return null;
            });
        } catch (Throwable e) {
            if (!refused && !signal.isCancelled()) {
                fail(new RequestBodyException(e));
            }
        } finally {
            over = true;
            LockSupport.unpark(waiter);
            closeFile();
        }
    }

    private void produce() throws IOException {
        if (file == null) {
            body.writeTo(this);
        } else {
            byte[] part = new byte[(int) Math.min(length, FILE_PART_BYTES)];
            for (long done = 0; done < length; ) {
                int count = file.read(done, part, 0, part.length);
                write(part, 0, count);
                done += count;
            }
        }
        end(body.trailers().block());
    }

    void closeFile() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException _) {
            // It was only read.
        }
    }

    @Override
    protected synchronized void writeSome(byte[] bytes, int offset, int count) throws IOException {
        checkOpen();
        if (length >= 0 && count > length - written) {
            throw wrongLength("at least " + (written + count));
        }
        if (count > BUFFER_BYTES - gathered.length()) {
            flush();
        }
        written += count;
        int direct = count < BUFFER_BYTES ? 0 : count - withheld();
        if (direct > 0) {
            transmit(bytes, offset, direct, null);
        }
        gathered.append(bytes, offset + direct, count - direct);
    }

    /** The last byte of a declared length waits for the end: with it, the server would take a failed body as whole. */
    private int withheld() {
        return written == length && written > 0 ? 1 : 0;
    }

    @Override
    public synchronized void flush() throws IOException {
        int count = gathered.length() - withheld();
        if (count > 0) {
            checkOpen();
            transmit(gathered.array(), 0, count, null);
            gathered.discard(count);
        }
    }

    private synchronized void end(HeaderBlock trailers) throws IOException {
        checkOpen();
        if (length >= 0 && written != length) {
            throw wrongLength(Long.toString(written));
        }
        transmit(gathered.array(), 0, gathered.length(), trailers);
        gathered.truncate(0);
    }

    private void checkOpen() throws IOException {
        if (sent || over || refused || signal.isCancelled()) {
            throw new IOException("the call has ended");
        }
    }

    private IOException wrongLength(String actual) {
        IOException wrong = new IOException("it has " + actual + " bytes, but declared " + length);
        fail(new RequestBodyException(wrong));
        return wrong;
    }

    private void transmit(byte[] bytes, int offset, int count, @Nullable HeaderBlock end) throws IOException {
        writing = true;
        try {
            attempt.sendContent(bytes, offset, count, end, signal);
            sent = end != null;
        } catch (SocketTimeoutException e) {
            fault = e; // The reader may have seen the close that this caused, and stopped the upload, already.
            attempt.abort();
            throw e;
        } catch (IOException e) {
            refused = true; // The reader finds the reply, or the reason.
            throw e;
        } finally {
            progressedAt = Clock.exact();
            writing = false;
        }
        if (end == null) {
            pace.wrote(count);
        }
    }

    /** The first fault is the cause. The body goes on to throw it, perhaps before the abort has reached the signal. */
    private void fail(IOException cause) {
        if (fault == null && !signal.isCancelled()) {
            fault = cause;
            attempt.abort();
        }
    }

    /** When it last moved. A write that waits has a timeout of its own. */
    long progressedAt() {
        return writing ? Clock.exact() : progressedAt;
    }

    /** Whether all of it has left. */
    boolean isSent() {
        return sent;
    }

    boolean isWriting() {
        return writing;
    }

    /** Whether a write has failed because the server went away. */
    boolean wasRefused() {
        return refused;
    }

    boolean isOver() {
        return sent || over;
    }

    /** What failed, other than the server's going away. */
    @Nullable
    IOException fault() {
        return fault;
    }

    /** {@link #fault} once the attempt is aborted. It waits for a write, which may have failed and not said so yet. */
    synchronized @Nullable IOException finalFault() {
        return fault;
    }

    void wakeWhenOver() {
        waiter = Thread.currentThread();
    }

    /** Ends the waits of a body that is still being produced. That runs the application's code, so not on this thread. */
    void stop() {
        if (!isOver() && signal.cancel(Reason.REQUESTED, Threads::startCancelling)) {
            Threads.startCancelling(body::close);
        }
    }
}
