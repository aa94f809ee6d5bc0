package dev.treadle.internal.base;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** One virtual thread that visits every open stream in turn, so that none needs a timer. It ends with the last. */
public final class Sweep {
    private static final Log LOG = new Log("dev.treadle.http");
    private static final String FAILED = "a stream's timeout failed";
    private static final long LONGEST_REST_NANOS = 1_000_000_000;

    /** Resting this many times as long as a round took keeps 100,000 idle streams to about 1% of a core. */
    private static final int REST_FACTOR = 100;

    private static final Set<Member> MEMBERS = ConcurrentHashMap.newKeySet();

    // Guarded by the class.
    private static boolean running;

    /** Something that is visited between one and ten times a second. */
    @FunctionalInterface
    public interface Member {
        /** Must not wait, or run the application's code. {@code now} is on the scale of {@link Clock}. */
        void visit(long now);
    }

    private Sweep() {}

    public static synchronized void add(Member member) {
        MEMBERS.add(member);
        if (!running) {
            Threads.virtual("treadle-sweep", Sweep::run).start();
            running = true;
        }
    }

    public static void remove(Member member) {
        MEMBERS.remove(member);
    }

    private static synchronized boolean isNeeded() {
        running = !MEMBERS.isEmpty();
        return running;
    }

    private static void run() {
        long took = 0;
        do {
            LockSupport.parkNanos(Math.clamp(took * REST_FACTOR, Clock.TICK_NANOS, LONGEST_REST_NANOS));
            long now = Clock.exact();
            try {
                for (Member member : MEMBERS) {
                    visit(member, now);
                }
            } catch (Throwable e) {
                LOG.survive(FAILED, e);
            }
            took = Clock.exact() - now;
        } while (isNeeded());
    }

    private static void visit(Member member, long now) {
        try {
            member.visit(now);
        } catch (Throwable e) {
            LOG.survive(FAILED, e);
        }
    }
}
