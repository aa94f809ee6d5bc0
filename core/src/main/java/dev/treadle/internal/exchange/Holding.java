package dev.treadle.internal.exchange;

import dev.treadle.http.Tunnel;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.net.ByteBudget;

/** The memory that an application's protocol says it holds, as a share of a budget. */
final class Holding {
    private final ByteBudget budget;

    // Guarded by this.
    private long held;
    private boolean ended;

    Holding(ByteBudget budget) {
        this.budget = budget;
    }

    /** See {@link Tunnel#hold}. */
    synchronized boolean set(long bytes) {
        long more = Settings.between("the memory held", bytes, 0, Long.MAX_VALUE / 2) - held;
        if (ended || (more > 0 && !budget.tryTake(more))) {
            return more <= 0;
        }
        budget.give(Math.max(0, -more));
        held = bytes;
        return true;
    }

    /** Gives it all back. Nothing can be held after this. */
    synchronized void end() {
        set(0);
        ended = true;
    }
}
