package dev.treadle.servlet;

import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, or what arrives after an upgrade. With a listener it never blocks: a virtual thread reads one buffer ahead
 * whenever {@link #isReady} has said no.
 */
final class Input extends ServletInputStream {
    private static final int AHEAD_BYTES = 16 * 1024;

    private final Source source;
    private final Application application;
    private final Supplier<Callbacks> callbacks;
    private final byte[] one = new byte[1];
    private @Nullable InputStream in;

    /** Negative if it is not known. */
    private volatile long left;

    private volatile @Nullable ReadAhead ahead;

    interface Source {
        InputStream open() throws IOException;
    }

    /** {@code callbacks} throws if no listener can be set. */
    Input(Source source, long length, Application application, Supplier<Callbacks> callbacks) {
        this.source = source;
        this.left = length;
        this.application = application;
        this.callbacks = callbacks;
    }

    @Override
    public int read() throws IOException {
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        ReadAhead buffered = ahead;
        return buffered != null ? buffered.take(into, offset, length) : readBlocking(into, offset, length);
    }

    private int readBlocking(byte[] into, int offset, int length) throws IOException {
        if (in == null) {
            in = source.open();
        }
        try {
            int count = in.read(into, offset, length);
            left = count < 0 ? 0 : left > 0 ? left - count : left;
            return count;
        } catch (CancellationException e) {
            throw new ClientAbortException(e);
        }
    }

    /** Whether a listener is about to hear what a read has come to. */
    boolean isFetching() {
        ReadAhead buffered = ahead;
        return buffered != null && buffered.isFetching();
    }

    @Override
    public int available() throws IOException {
        ReadAhead buffered = ahead;
        return buffered != null ? buffered.available() : in == null ? 0 : in.available();
    }

    @Override
    public boolean isFinished() {
        ReadAhead buffered = ahead;
        return buffered != null ? buffered.isFinished() : left == 0;
    }

    @Override
    public boolean isReady() {
        ReadAhead buffered = ahead;
        return buffered == null || buffered.isReady();
    }

    @Override
    public void setReadListener(ReadListener listener) {
        if (ahead != null) {
            throw new IllegalStateException("a ReadListener was set already");
        }
        ReadAhead buffered = new ReadAhead(Objects.requireNonNull(listener), callbacks.get());
        ahead = buffered;
        buffered.fetch();
    }

    /** The monitor guards its state, and the buffer while no fetch is under way. */
    private final class ReadAhead {
        private final ReadListener listener;
        private final Callbacks events;
        private final ByteBuffer buffer = ByteBuffer.allocate(AHEAD_BYTES).limit(0);
        private boolean fetching;
        /** Whether the buffer has the last of the content. */
        private boolean last = left == 0;

        private boolean ended;

        ReadAhead(ReadListener listener, Callbacks events) {
            this.listener = listener;
            this.events = events;
        }

        synchronized void fetch() {
            if (!fetching && !ended && !buffer.hasRemaining()) {
                fetching = true;
                application.startThread(this::fill);
            }
        }

        private void fill() {
            try {
                int count = readBlocking(buffer.array(), 0, AHEAD_BYTES);
                events.post(() -> announce(count));
            } catch (IOException | RuntimeException e) {
                events.post(() -> {
                    listener.onError(e);
                    throw e;
                });
            }
        }

        private void announce(int count) throws IOException {
            synchronized (this) {
                buffer.position(0).limit(Math.max(0, count));
                fetching = false;
                last = left == 0;
                ended = count < 0;
            }
            try {
                if (count < 0) {
                    listener.onAllDataRead();
                } else {
                    listener.onDataAvailable();
                }
            } catch (Throwable e) {
                listener.onError(e);
                throw e;
            }
        }

        synchronized int take(byte[] into, int offset, int length) {
            if (isFinished()) {
                return -1;
            }
            if (!isReady()) {
                throw new IllegalStateException("with a ReadListener, read only while isReady says so");
            }
            int count = Math.min(length, buffer.remaining());
            buffer.get(into, offset, count);
            if (isFinished()) {
                fetch(); // The listener need not ask again to hear of the end.
            }
            return count;
        }

        synchronized boolean isFetching() {
            return fetching;
        }

        synchronized int available() {
            return buffer.remaining();
        }

        synchronized boolean isFinished() {
            return last && !buffer.hasRemaining();
        }

        synchronized boolean isReady() {
            fetch();
            return buffer.hasRemaining();
        }
    }
}
