package dev.treadle.servlet;

import dev.treadle.http.Tunnel;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpUpgradeHandler;
import jakarta.servlet.http.WebConnection;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A connection that a servlet has switched to another protocol. It lasts until it or its output is closed, or the client leaves. */
final class UpgradedConnection implements WebConnection {
    private final Application application;
    private final Tunnel tunnel;
    private final Callbacks callbacks = new Callbacks();
    private final Input input;
    private final TunnelOutput output = new TunnelOutput();
    private volatile boolean closed;
    private volatile @Nullable WriteBehind behind;

    UpgradedConnection(Application application, Tunnel tunnel) {
        this.application = application;
        this.tunnel = tunnel;
        this.input = new Input(tunnel::input, -1, application, () -> callbacks);
    }

    void serve(HttpUpgradeHandler handler) throws Exception {
        application.<@Nullable Void, Exception>call(() -> {
            try (var _ = tunnel.cancellation().onCancel(callbacks::wake)) {
                handler.init(this);
                for (Listeners.Step step; !closed && (step = callbacks.next(patience())) != null; ) {
                    step.run();
                }
                if (behind != null) {
                    behind.await();
                }
                return null;
            } finally {
                handler.destroy();
            }
        });
    }

    /** What the client sent before it left is still delivered, for as long as callbacks keep coming. */
    private long patience() {
        return tunnel.cancellation().isCancelled() && !input.isFetching()
                ? TimeUnit.SECONDS.toNanos(1)
                : Long.MAX_VALUE;
    }

    @Override
    public ServletInputStream getInputStream() {
        return input;
    }

    @Override
    public ServletOutputStream getOutputStream() {
        return output;
    }

    @Override
    public void close() {
        closed = true;
        callbacks.wake();
    }

    /** Writes are not buffered, since a protocol that never flushes works in other containers. */
    private final class TunnelOutput extends ServletOutputStream {
        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            WriteBehind writes = behind;
            if (writes == null) {
                tunnel.output().write(bytes, offset, length);
                tunnel.output().flush();
            } else {
                writes.checkReady();
                writes.write(tunnel.output(), bytes, offset, length);
                writes.flush(tunnel.output());
            }
        }

        @Override
        public void close() {
            UpgradedConnection.this.close();
        }

        @Override
        public boolean isReady() {
            WriteBehind writes = behind;
            return writes == null || writes.isReady();
        }

        @Override
        public void setWriteListener(WriteListener listener) {
            if (behind != null) {
                throw new IllegalStateException("a WriteListener was set already");
            }
            behind = new WriteBehind(listener, callbacks, application);
        }
    }
}
