package dev.treadle.concurrent;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The children of one scope, as a list that only the owner changes and any thread can read. A child that ends writes
 * nothing here, which would cost a cache miss on both carriers: the owner drops the dead when the list has doubled.
 */
final class Brood extends Task.Branch {
    private static final int MIN_SWEEP = 64;

    private volatile @Nullable ScopeChild<?> newest;

    // Owned by the owner.
    private int size;
    private int sweepAt = MIN_SWEEP;

    Brood(Task owner, Cancellation signal) {
        super(owner, signal);
        shareThreadOf(owner);
    }

    /** Adds a child whose thread is about to start. */
    void add(ScopeChild<?> child) {
        if (size++ == sweepAt) {
            sweep();
        }
        child.earlier = newest;
        newest = child;
    }

    /** A reader may be standing on a child that is dropped, so that one keeps its link. */
    private void sweep() {
        size = 1;
        for (ScopeChild<?> kept = newest; kept != null; kept = kept.earlier) {
            ScopeChild<?> next = kept.earlier;
            while (next != null && !next.isAlive()) {
                next = next.earlier;
            }
            kept.earlier = next;
            size++;
        }
        sweepAt = Math.max(MIN_SWEEP, 2 * size);
    }

    @Override
    List<Task> children() {
        List<Task> running = new ArrayList<>();
        for (ScopeChild<?> child = newest; child != null; child = child.earlier) {
            if (child.isAlive()) {
                running.add(child);
            }
        }
        return running.reversed();
    }

    /** Interrupts each, once, other than the caller. */
    void interruptAll() {
        for (ScopeChild<?> child = newest; child != null; child = child.earlier) {
            if (!Thread.currentThread().equals(child.thread())) {
                child.interruptOnce();
            }
        }
    }

    /** Waits for the threads, which have finished their work, to end. Returns whether the owner was interrupted. */
    boolean bury() {
        boolean interrupted = false;
        for (ScopeChild<?> child = newest; child != null; ) {
            Thread thread = child.thread();
            try {
                if (thread != null && thread.isAlive()) {
                    thread.join();
                }
                ScopeChild<?> next = child.earlier;
                child.earlier = null;
                child = next;
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        newest = null;
        return interrupted;
    }
}
