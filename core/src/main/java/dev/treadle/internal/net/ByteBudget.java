package dev.treadle.internal.net;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.Clock;
import java.io.InterruptedIOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** A number of bytes that many connections share. It only counts, and takes no lock. */
public final class ByteBudget {
    private final long capacity;
    private final AtomicLong used = new AtomicLong();
    private final Queue<Thread> waiters = new ConcurrentLinkedQueue<>();

    public ByteBudget(long capacity) {
        this.capacity = capacity;
    }

    public long capacity() {
        return capacity;
    }

    public long used() {
        return used.get();
    }

    public boolean isSpent() {
        return used.get() >= capacity;
    }

    public boolean tryTake(long bytes) {
        for (long now; (now = used.get()) + bytes <= capacity; ) {
            if (used.compareAndSet(now, now + bytes)) {
                return true;
            }
        }
        return false;
    }

    /** Takes bytes, waiting for them until a deadline. Only the first in line is woken, and it wakes the next. */
    public boolean take(long bytes, long deadline, Cancellation signal) throws InterruptedIOException {
        if (tryTake(bytes)) {
            return true;
        }
        Thread thread = Thread.currentThread();
        waiters.add(thread);
        try {
            while (!tryTake(bytes)) {
                signal.throwIfCancelled();
                if (thread.isInterrupted()) {
                    throw new InterruptedIOException("interrupted while waiting for buffer space");
                }
                long left = deadline - Clock.exact();
                if (left <= 0) {
                    return false;
                }
                signal.park("buffer space (maxBufferedBytes)", left);
            }
            return true;
        } finally {
            waiters.remove(thread);
            LockSupport.unpark(waiters.peek());
        }
    }

    /** Counts bytes that are in memory already, even past the capacity. */
    public void charge(long bytes) {
        used.addAndGet(bytes);
    }

    public void give(long bytes) {
        if (bytes > 0) {
            used.addAndGet(-bytes);
            LockSupport.unpark(waiters.peek());
        }
    }
}
