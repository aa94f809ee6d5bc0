package dev.treadle.web;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.concurrent.CancelledException;
import dev.treadle.concurrent.Execution;
import dev.treadle.internal.base.Disk;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.ScopedValue.CallableOp;

/** Platform threads for one disk, so that when it is slow it holds no carrier, and no thread of another disk. */
final class DiskPool implements Disk {
    private static final int THREADS = 16;

    private final Execution pool;

    DiskPool(String name) {
        pool = Execution.pool(name, THREADS);
    }

    @Override
    public <T> T call(CallableOp<T, IOException> work) throws IOException {
        if (!Thread.currentThread().isVirtual()) {
            return work.call();
        }
        try {
            return pool.call(work);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for a disk");
        }
    }

    /** For the reads of a reply under way, whose client may only have half-closed. If it has gone, the next write fails. */
    Disk outlastingDisconnect() {
        return new Disk() {
            @Override
            public <T> T call(CallableOp<T, IOException> work) throws IOException {
                try {
                    return DiskPool.this.call(work);
                } catch (CancelledException e) {
                    if (e.reason() != Cancellation.Reason.DISCONNECT) {
                        throw e;
                    }
                    return Cancellation.<T, IOException>shield(() -> DiskPool.this.call(work));
                }
            }
        };
    }
}
