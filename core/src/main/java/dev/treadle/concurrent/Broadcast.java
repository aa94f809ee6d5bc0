package dev.treadle.concurrent;

import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Passes each message to every subscriber, in one order, and waits for none of them. A subscriber that falls too far
 * behind is cut off. WebSockets and event streams are subscribers as they are.
 *
 * {@snippet :
 * Broadcast<Message> room = Broadcast.create();
 * // In each socket's handler:
 * try (var _ = room.subscribe(socket)) {
 *     for (Message message; (message = socket.receive()) != null; ) room.publish(message);
 * }
 * }
 *
 * <p>Messages form one chain, and a subscriber's queue is only its place in it. So a backlog costs its memory once,
 * however many share it. A subscriber has a virtual thread only while it has a backlog.
 */
public final class Broadcast<T> {
    private static final Log LOG = new Log("dev.treadle.concurrent");

    // One delivery is bounded, since what it holds no longer counts as backlog.
    private static final int MAX_BATCH = 1024;
    private static final int MAX_BATCH_BYTES = 256 * 1024;

    /** A yield, or a park that ends at once, leaves the threads in some of the scheduler's queues waiting. */
    private static final long TURN_NANOS = 50_000;

    /** Where messages go. */
    public interface Subscriber<T> {
        /** Takes the next messages, and may wait. Calls never overlap. An exception ends the subscription. */
        void sendAll(List<? extends T> messages) throws IOException;

        /** Says that it fell too far behind. A {@link #sendAll} may be waiting on another thread, and should fail. */
        void abort();
    }

    /** A message whose size counts towards {@code maxBacklogBytes}. Any other counts only as a message. */
    public interface Sized {
        /** In bytes. */
        int size();
    }

    /** A place in the chain. The totals are of all that was published before it. */
    private static final class Place<T> {
        final long count;
        final long bytes;

        // Set once, and visible to whoever has seen next.
        @Nullable
        T message;

        volatile @Nullable Place<T> next;

        Place(long count, long bytes) {
            this.count = count;
            this.bytes = bytes;
        }
    }

    private final int maxBacklog;
    private final long maxBacklogBytes;
    private final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();

    // Guarded by this.
    private Place<T> end = new Place<>(0, 0);

    private Broadcast(int maxBacklog, long maxBacklogBytes) {
        this.maxBacklog = Settings.atLeast("maxBacklog", maxBacklog, 1);
        this.maxBacklogBytes = Settings.between("maxBacklogBytes", maxBacklogBytes, 1, Long.MAX_VALUE);
    }

    /** A subscriber may be 65,536 messages or 16 MiB behind. */
    public static <T> Broadcast<T> create() {
        return create(65_536, 16 << 20);
    }

    /** A subscriber is cut off when a message finds this many, or this many bytes, still waiting for it. */
    public static <T> Broadcast<T> create(int maxBacklog, long maxBacklogBytes) {
        return new Broadcast<>(maxBacklog, maxBacklogBytes);
    }

    /** Delivers whatever is published from now on. Closing the registration drops what is not yet on its way. */
    public synchronized Registration subscribe(Subscriber<? super T> subscriber) {
        Subscription subscription = new Subscription(Objects.requireNonNull(subscriber), end);
        subscriptions.add(subscription);
        return subscription;
    }

    /** Safe from any thread. It waits for no subscriber, and runs no subscriber's code. */
    public void publish(T message) {
        int size = message instanceof Sized sized ? sized.size() : 0;
        Place<T> place = append(Objects.requireNonNull(message), size);
        for (Subscription subscription : subscriptions) {
            subscription.announce(place);
        }
        boolean batchDone =
                (place.count + 1) % MAX_BATCH == 0 || place.bytes % MAX_BATCH_BYTES + size >= MAX_BATCH_BYTES;
        if (batchDone && Thread.currentThread().isVirtual()) {
            // A burst that kept its carrier would cut off subscribers that never had the chance to run.
            LockSupport.parkNanos(TURN_NANOS);
        }
    }

    public int subscriberCount() {
        return subscriptions.size();
    }

    private synchronized Place<T> append(T message, int size) {
        Place<T> place = end;
        end = new Place<>(place.count + 1, place.bytes + size);
        place.message = message;
        place.next = end;
        return place;
    }

    private final class Subscription implements Registration, Runnable {
        private final Subscriber<? super T> subscriber;
        private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

        // Guarded by this. There is no place once it has ended, so that it keeps no message alive.
        private @Nullable Place<T> place;
        private boolean served;

        Subscription(Subscriber<? super T> subscriber, Place<T> place) {
            this.subscriber = subscriber;
            this.place = place;
        }

        synchronized void announce(Place<T> latest) {
            if (place == null || latest.count < place.count) {
                return;
            }
            long count = latest.count - place.count;
            long bytes = latest.bytes - place.bytes;
            if (count >= maxBacklog || bytes >= maxBacklogBytes) {
                close();
                start(() -> cutOff(count, bytes));
            } else if (!served) {
                start(this);
                served = true;
            }
        }

        private void start(Runnable work) {
            Thread thread = Threads.virtual("treadle-broadcast", work);
            Threads.swapLoader(thread, loader);
            thread.start();
        }

        private void cutOff(long count, long bytes) {
            subscriber.abort();
            String bound = count >= maxBacklog
                    ? maxBacklog + " messages (maxBacklog)"
                    : maxBacklogBytes + " bytes (maxBacklogBytes)";
            String backlog = count + " messages and " + bytes + " bytes";
            LOG.repeated(
                    Level.INFO,
                    "broadcast",
                    "cut off a subscriber whose backlog of " + backlog + " reached " + bound,
                    null);
        }

        @Override
        public void run() {
            try {
                for (List<T> batch; (batch = take()) != null; ) {
                    subscriber.sendAll(batch);
                }
            } catch (IOException _) {
                close(); // The subscriber has gone, which its owner learns from it.
            } catch (Throwable e) {
                close();
                LOG.fault("a broadcast's subscriber failed", e);
            }
        }

        /** Returns null, and counts this thread as gone, if nothing waits. */
        private synchronized @Nullable List<T> take() {
            Place<T> from = place;
            if (from == null || from.next == null) {
                served = false;
                return null;
            }
            List<T> batch = new ArrayList<>(1);
            Place<T> at = from;
            for (Place<T> next;
                    (next = at.next) != null && batch.size() < MAX_BATCH && at.bytes - from.bytes < MAX_BATCH_BYTES;
                    at = next) {
                batch.add(Objects.requireNonNull(at.message));
            }
            place = at;
            return batch;
        }

        @Override
        public synchronized void close() {
            place = null;
            subscriptions.remove(this);
        }
    }
}
