package dev.treadle.servlet;

import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes a stream non-blocking for a {@link WriteListener}: a virtual thread does the writes, in order. */
final class WriteBehind {
    /** The stream is ready while less than this is waiting. */
    private static final int READY_BYTES = 64 * 1024;

    /** About what the objects of a write take, so that tiny ones are bounded too. */
    private static final int WRITE_BYTES = 64;

    private final WriteListener listener;
    private final Callbacks callbacks;
    private final Application application;

    // Guarded by this.
    private final Deque<Write> writes = new ArrayDeque<>();
    private long waitingBytes;
    private boolean owesCallback;
    private boolean listening = true;
    private @Nullable IOException failure;

    /** No bytes stand for a flush. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Write(OutputStream out, byte[] bytes) {}

    WriteBehind(WriteListener listener, Callbacks callbacks, Application application) {
        this.listener = Objects.requireNonNull(listener);
        this.callbacks = callbacks;
        this.application = application;
        callbacks.post(this::announce);
    }

    private void announce() throws IOException {
        try {
            listener.onWritePossible();
        } catch (Throwable e) {
            listener.onError(e);
            throw e;
        }
    }

    synchronized boolean isBusy() {
        return !writes.isEmpty();
    }

    /** From now on a write waits for those before it. */
    synchronized void stopListening() {
        listening = false;
    }

    synchronized boolean isReady() {
        if (!listening) {
            return true;
        }
        owesCallback |= waitingBytes >= READY_BYTES;
        return !owesCallback && failure == null;
    }

    /** This keeps what is waiting in bounds. */
    synchronized void checkReady() throws IOException {
        if (!listening || failure != null) {
            await();
        } else if (!isReady()) {
            throw new IllegalStateException("with a WriteListener, write only while isReady says so");
        }
    }

    void write(OutputStream out, byte[] bytes, int offset, int count) {
        add(new Write(out, Arrays.copyOfRange(bytes, offset, offset + count)));
    }

    void flush(OutputStream out) {
        add(new Write(out, new byte[0]));
    }

    private synchronized void add(Write write) {
        boolean repeatsFlush = write.bytes.length == 0 && !writes.isEmpty() && writes.getLast().bytes.length == 0;
        if (failure == null && !repeatsFlush) {
            writes.add(write);
            waitingBytes += WRITE_BYTES + write.bytes.length;
            if (writes.size() == 1) {
                application.startThread(() -> drain(write));
            }
        }
    }

    private void drain(Write first) {
        try {
            for (Write write = first; write != null; write = done()) {
                if (write.bytes.length == 0) {
                    write.out.flush();
                } else {
                    write.out.write(write.bytes);
                }
            }
        } catch (IOException | RuntimeException e) {
            fail(new ClientAbortException(e));
        }
    }

    /** Returns the next write. */
    private synchronized @Nullable Write done() {
        waitingBytes -= WRITE_BYTES + writes.remove().bytes.length;
        if (writes.isEmpty()) {
            notifyAll();
            if (owesCallback) {
                owesCallback = false;
                callbacks.post(this::announce);
            }
        }
        return writes.peek();
    }

    private synchronized void fail(IOException cause) {
        failure = cause;
        writes.clear();
        notifyAll();
        callbacks.post(() -> {
            listener.onError(cause);
            throw cause;
        });
    }

    /** Waits until everything is written, which the server's {@code writeTimeout} bounds. */
    synchronized void await() throws IOException {
        try {
            while (!writes.isEmpty()) {
                wait();
            }
        } catch (InterruptedException e) {
            throw new ClientAbortException(e);
        }
        if (failure != null) {
            throw new ClientAbortException(failure);
        }
    }
}
