package dev.treadle.client;

import dev.treadle.http.Body;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A streamed body whose end somebody waits for: a filter's hooks, or the call itself. */
final class OpenBody extends ReplyStream {
    private static final Cleaner LEAKS = Cleaner.create(task -> Threads.daemon("treadle-cleaner", task));

    /** Told once that a body has ended in any way. */
    @FunctionalInterface
    interface Watcher {
        void ended(long bytes, @Nullable Throwable failure);
    }

    private final Body body;
    private final InputStream in;
    private final Watcher watcher;
    private final AtomicBoolean over = new AtomicBoolean();
    private final AtomicLong received = new AtomicLong();
    private volatile @Nullable HeaderBlock trailers;

    private OpenBody(Call call, Body body, Watcher watcher) throws IOException {
        super(call);
        this.body = body;
        this.in = body.stream();
        this.watcher = watcher;
    }

    static Body watched(Call call, Body body, Watcher watcher) throws IOException {
        return Body.incoming(new OpenBody(call, body, watcher));
    }

    /** The body that the caller gets. If that is lost unclosed, the collector ends the call, and says so. */
    static Body outermost(Call call, Body body) throws IOException {
        Leak leak = new Leak(call);
        OpenBody open = new OpenBody(call, body, leak);
        leak.cleanable = LEAKS.register(open, leak);
        return Body.incoming(open);
    }

    /** It must not reach the body that it waits for. */
    private static final class Leak implements Watcher, Runnable {
        private final Call call;
        private volatile boolean ended;
        private Cleaner.@Nullable Cleanable cleanable;

        Leak(Call call) {
            this.call = call;
        }

        @Override
        public void ended(long bytes, @Nullable Throwable failure) {
            ended = true;
            Objects.requireNonNull(cleanable).clean();
            call.end();
        }

        @Override
        public void run() {
            if (!ended && !call.hasEnded()) {
                Threads.startCancelling(this::report);
            }
        }

        private void report() {
            call.end();
            String problem = call.failure(
                            ClientException.Kind.CLOSED, "a reply from open was neither read to its end nor closed")
                    .getMessage();
            Journey.LOG.repeated(Level.WARNING, "leak", String.valueOf(problem), null);
        }
    }

    @Override
    public long length() {
        return body.length().orElse(-1);
    }

    @Override
    public @Nullable HeaderBlock trailers() {
        return trailers;
    }

    @Override
    public int available() throws IOException {
        return over.get() ? 0 : in.available();
    }

    @Override
    protected int readSome(byte[] into, int offset, int count) throws IOException {
        if (trailers != null) {
            return -1;
        }
        try {
            int taken = in.read(into, offset, count);
            long total = received.addAndGet(Math.max(0, taken));
            if (taken < 0 && (over.get() || call.hasEnded())) {
                throw call.explain(call.closed()); // A filter's stream may report its closing as its end.
            }
            if (taken < 0 || total == length()) {
                if (length() >= 0 && (total != length() || in.read() >= 0)) {
                    throw new IOException("a filter's body does not have the " + length() + " bytes that it declared");
                }
                trailers = body.trailers().block();
                end(null);
            }
            return taken;
        } catch (Throwable e) {
            end(e);
            throw e;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    void release() {
        end(over.get() ? null : call.cutOff());
    }

    private void end(@Nullable Throwable failure) {
        if (over.compareAndSet(false, true)) {
            body.close();
            watcher.ended(received.get(), failure);
        }
    }
}
