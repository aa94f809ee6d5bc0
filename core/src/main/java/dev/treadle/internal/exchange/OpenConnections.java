package dev.treadle.internal.exchange;

import dev.treadle.concurrent.Roots;
import dev.treadle.concurrent.Task;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.net.Connection;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The connections of one server, and how far its stop has come. One stays here until its last handler has ended. */
public final class OpenConnections implements Roots.Source {
    /** How long cancelled handlers get to answer and clean up. */
    public static final long UNWIND_NANOS = 1_000_000_000;

    /** A connection younger or more recently used than this is probably about to carry a request. */
    private static final long MIN_IDLE_TO_EVICT = 1_000_000_000;

    /** A connection as its server sees it. No method waits. */
    public interface Member {
        /** When it last finished a request, or {@link Clock#NEVER} while it has one. */
        long idleSince();

        /** Gives the exchanges that it is serving. */
        void forEachExchange(Consumer<Task> action);

        /** Closes it if it is idle. */
        void evict();

        /** Closes it if it is idle, and otherwise once its requests are answered. Long-lived ones are cancelled. */
        void stop();

        /** Cancels the request it is serving. */
        void cancel();

        /** Resets it. */
        void abort();
    }

    private final Set<Member> members = ConcurrentHashMap.newKeySet();
    private volatile boolean draining;
    private volatile @Nullable Thread stopper;

    public void add(Member member) {
        members.add(member);
    }

    /** Passes a connection to the member for its next protocol. */
    public void replace(Member previous, Member successor) {
        members.add(successor);
        members.remove(previous);
    }

    /** Closes a member's connection, and frees all that it holds. It can be called twice. */
    public void close(Member member, Connection connection) {
        try {
            connection.close();
        } finally {
            connection.inbox().settle();
            remove(member);
        }
    }

    public void remove(Member member) {
        members.remove(member);
        if (stopper != null && members.isEmpty()) {
            LockSupport.unpark(stopper);
        }
    }

    @Override
    public void forEachRoot(Consumer<Task> action) {
        members.forEach(member -> member.forEachExchange(action));
    }

    public int size() {
        return members.size();
    }

    /** Whether replies should end their connections, so that clients move to another instance. */
    public boolean isDraining() {
        return draining;
    }

    /** Whether idle connections should close. */
    public boolean isStopping() {
        return stopper != null;
    }

    public void drain() {
        draining = true;
    }

    /** Closes each connection once it is idle. The calling thread is unparked when none is left. */
    public void stop() {
        draining = true;
        stopper = Thread.currentThread();
        members.forEach(Member::stop);
    }

    public void cancel() {
        members.forEach(Member::cancel);
    }

    public void abort() {
        members.forEach(Member::abort);
    }

    /** Frees descriptors by closing the longest idle: enough to leave handlers some for their files and databases. */
    public void evictOldest() {
        record Idle(Member member, long since) {}
        long latest = Clock.exact() - MIN_IDLE_TO_EVICT;
        members.stream()
                .map(member -> new Idle(member, member.idleSince()))
                .filter(idle -> idle.since <= latest)
                .sorted(Comparator.comparingLong(Idle::since))
                .limit(Math.max(16, members.size() / 16))
                .forEach(idle -> idle.member.evict());
    }
}
