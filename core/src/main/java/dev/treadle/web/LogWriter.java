package dev.treadle.web;

import dev.treadle.concurrent.Registration;
import dev.treadle.internal.base.ByteBuilder;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Takes lines from any thread without waiting, and writes them in batches on a platform thread. */
final class LogWriter {
    private static final Log LOG = new Log("dev.treadle.web");
    private static final String FAILED = "writing the access log failed";
    private static final int MAX_PENDING_BYTES =
            (int) Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 32);
    private static final long INTERVAL_NANOS = 100_000_000;
    private static final Duration LAST_WRITE_PATIENCE = Duration.ofSeconds(5);

    /** Takes whole lines. */
    @FunctionalInterface
    interface Destination {
        void write(byte[] bytes, int length) throws IOException;
    }

    private final Destination destination;
    private final LongAdder dropped = new LongAdder();

    /** Held across a write, since each server that shares the log has a thread for it. It guards the two fields below. */
    private final Object writing = new Object();

    private ByteBuilder spare = new ByteBuilder(0);
    private long reported;

    // Guarded by this.
    private ByteBuilder pending = new ByteBuilder(0);
    private int pendingLines;

    LogWriter(Destination destination) {
        this.destination = destination;
    }

    synchronized void add(ByteBuilder line) {
        if (pending.length() + line.length() > MAX_PENDING_BYTES) {
            dropped.increment();
        } else {
            pending.append(line.array(), 0, line.length());
            pendingLines++;
        }
    }

    long dropped() {
        return dropped.sum();
    }

    /** Closing the result waits for what has been added to be written. */
    Registration start() {
        AtomicBoolean running = new AtomicBoolean(true);
        Thread thread = Threads.daemon("treadle-access-log", () -> {
            for (boolean more = true; more; ) {
                Thread.interrupted(); // A destination may have left one, with which this would never park.
                LockSupport.parkNanos(INTERVAL_NANOS);
                more = running.get();
                try {
                    flush();
                } catch (Throwable e) {
                    LOG.survive(FAILED, e);
                }
            }
        });
        thread.start();
        return () -> {
            running.set(false);
            LockSupport.unpark(thread);
            try {
                if (!thread.join(LAST_WRITE_PATIENCE)) {
                    LOG.log(Level.WARNING, "the access log's destination is stuck, and its last lines may be lost");
                }
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
            }
        };
    }

    private void flush() {
        synchronized (writing) {
            ByteBuilder batch;
            int lines;
            synchronized (this) {
                batch = pending;
                lines = pendingLines;
                pending = spare;
                pendingLines = 0;
            }
            try {
                if (lines > 0) {
                    destination.write(batch.array(), batch.length());
                }
            } catch (Throwable e) {
                dropped.add(lines);
                LOG.survive(FAILED, e);
            }
            spare = batch;
            spare.truncate(0);
            if (lines == 0) {
                spare = new ByteBuilder(0);
            }
            if (dropped.sum() > reported) {
                reported = dropped.sum();
                LOG.repeated(
                        Level.WARNING, "dropped", "the access log has dropped " + reported + " lines in all", null);
            }
        }
    }
}
