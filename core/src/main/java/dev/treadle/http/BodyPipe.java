package dev.treadle.http;

import dev.treadle.concurrent.TaskContext;
import dev.treadle.internal.base.BulkInputStream;
import dev.treadle.internal.base.BulkOutputStream;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a lambda writes, by running it on a thread of its own. Unlike {@code PipedInputStream}, it hands over the
 * lambda's failure and never polls. The monitor guards every field.
 */
final class BodyPipe extends BulkInputStream {
    private final byte[] buffer = new byte[16 * 1024];
    private final Runnable onDone;
    private int position;
    private int limit;
    private boolean ended;
    private boolean closed;
    private @Nullable Throwable failure;

    private BodyPipe(Runnable onDone) {
        this.onDone = onDone;
    }

    /** {@code onDone} runs on the reader's thread each time it meets the end or a failure, or closes the pipe. */
    static BodyPipe start(Body.Writer writer, Runnable onDone) {
        BodyPipe pipe = new BodyPipe(onDone);
        Threads.virtual("treadle-body", TaskContext.capture().wrap(() -> pipe.fill(writer)))
                .start();
        return pipe;
    }

    private void fill(Body.Writer writer) {
        try {
            writer.writeTo(new BulkOutputStream() {
                @Override
                protected void writeSome(byte[] bytes, int offset, int length) throws IOException {
                    put(bytes, offset, offset + length);
                }
            });
            end(null);
        } catch (Throwable e) {
            end(e);
        }
    }

    private synchronized void put(byte[] bytes, int from, int to) throws IOException {
        for (int at = from; at < to; ) {
            while (limit == buffer.length && !closed) {
                await();
            }
            if (closed) {
                throw new IOException("the body's reader has closed it");
            }
            int count = Math.min(to - at, buffer.length - limit);
            System.arraycopy(bytes, at, buffer, limit, count);
            at += count;
            limit += count;
            notifyAll();
        }
    }

    private synchronized void end(@Nullable Throwable cause) {
        ended = true;
        failure = cause;
        notifyAll();
    }

    @Override
    protected int readSome(byte[] into, int offset, int length) throws IOException {
        int count = -1;
        try {
            count = take(into, offset, length);
            return count;
        } finally {
            if (count < 0) {
                onDone.run();
            }
        }
    }

    private synchronized int take(byte[] into, int offset, int length) throws IOException {
        while (position == limit && !ended && !closed) {
            await();
        }
        if (closed) {
            throw new IOException("the body is closed");
        }
        if (position == limit) {
            if (failure != null) {
                throw new IOException("the body's writer failed", failure);
            }
            return -1;
        }
        int count = Math.min(length, limit - position);
        System.arraycopy(buffer, position, into, offset, count);
        position += count;
        if (position == limit) {
            position = 0;
            limit = 0;
            notifyAll();
        }
        return count;
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            notifyAll();
        }
        onDone.run();
    }

    @SuppressWarnings("WaitNotInLoop") // Both callers loop.
    private void await() throws InterruptedIOException {
        try {
            wait();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting on a body");
        }
    }
}
