package dev.treadle.internal.net;

import dev.treadle.internal.base.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A selector on a virtual thread. A busy carrier goes from the loop to the handlers it started and back again with no
 * wake-up by the operating system, which is what makes a thread per request as cheap as a callback.
 */
@SuppressWarnings("ThreadPriorityCheck") // Yielding is how it shares its carrier.
final class Loop implements Consumer<SelectionKey> {
    static final int READ_BYTES = 256 * 1024;

    private static final String TURN_FAILED = "a selector loop failed, and goes on";

    /** How long the loop goes without really parking while handlers are waiting, and while none is. */
    private static final long PARK_INTERVAL_NANOS = 200_000;

    private static final long QUIET_PARK_INTERVAL_NANOS = 2_000_000;

    /** About what it costs to sleep and be woken, so that polling for this long at worst doubles that cost. */
    private static final long SPIN_NANOS = 30_000;

    private static final int MAX_SPIN_BACKOFF = 256;

    /** With larger batches, one wake-up is shared by enough requests to be cheaper than polling. */
    private static final int MAX_EVENTS_TO_SPIN = 4;

    private static final long OVERDUE_NANOS = 10_000_000;

    private final Selector selector;
    private final Set<SelectionKey> keys;
    private final Set<Selectable> keyless = ConcurrentHashMap.newKeySet();
    private final Thread thread;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Queue<Runnable> afterSelect = new ConcurrentLinkedQueue<>();
    private final AtomicInteger workers = new AtomicInteger();

    /** Held while the loop, or its {@link StandIn}, serves a channel or runs tasks. */
    private final AtomicBoolean duty = new AtomicBoolean();

    // Owned by the loop's thread, which lends the first three with the duty.
    private final ByteBuffer scratch = ByteBuffer.allocateDirect(READ_BYTES);
    private final List<Outbox> holding = new ArrayList<>();

    private TlsRecords.@Nullable Workspace tlsWorkspace;
    private int events;
    private int recentEvents;
    private int spinBackoff;
    private int spinsToSkip;

    /** When the loop last came back from a real park. Only the loop writes it. */
    private volatile long parkedAt = System.nanoTime();

    private volatile boolean running = true;
    private volatile boolean asleep;
    private volatile boolean woken;

    private Loop(String name, boolean platform) throws IOException {
        selector = Selector.open();
        keys = selector.keys();
        thread = platform ? Threads.daemon(name, this::run) : Threads.virtual(name, this::run);
    }

    static Loop start(String name, boolean platform) throws IOException {
        Loop loop = new Loop(name, platform);
        loop.thread.start();
        return loop;
    }

    /** Registers a channel with no interest and no attachment yet. */
    SelectionKey register(SelectableChannel channel) throws ClosedChannelException {
        return channel.register(selector, 0);
    }

    /** Includes something that has no channel in the sweep. */
    void sweepAlso(Selectable selectable) {
        keyless.add(selectable);
    }

    void sweepNoMore(Selectable selectable) {
        keyless.remove(selectable);
    }

    /** Runs a task on the loop. It must not wait. */
    void execute(Runnable task) {
        tasks.add(task);
        wake();
    }

    /** Runs a task once the loop has selected again, and so has finished closing channels. It has not the duty. */
    void afterSelect(Runnable task) {
        afterSelect.add(task);
        wake();
    }

    /** Makes the loop select again, which a change of interest or a closed channel needs in order to take effect. */
    void wake() {
        woken = true;
        if (asleep) {
            selector.wakeup();
        }
    }

    /** Asks an outbox after each turn whether it is done holding its replies. Called on the loop. */
    void hold(Outbox outbox) {
        holding.add(outbox);
    }

    /** Counts the open connections that have a thread at work on them. */
    void countWorkers(int change) {
        workers.addAndGet(change);
    }

    /** Whether the loop has not come back from a park for so long that its carrier may be stuck on one queue. */
    boolean isOverdue() {
        return System.nanoTime() - parkedAt > OVERDUE_NANOS;
    }

    boolean isRunning() {
        return running;
    }

    boolean isAwake() {
        return !asleep;
    }

    boolean hasWorkers() {
        return running && workers.get() > 0;
    }

    /** A value that changes whenever the loop has been woken and has run. */
    long pulse() {
        return parkedAt;
    }

    int size() {
        return keys.size();
    }

    void sweep(long now) {
        for (SelectionKey key : keys) {
            if (key.attachment() instanceof Selectable selectable) {
                sweep(selectable, now);
            }
        }
        for (Selectable selectable : keyless) {
            sweep(selectable, now);
        }
    }

    private static void sweep(Selectable selectable, long now) {
        try {
            selectable.sweep(now);
        } catch (Throwable e) {
            Engine.LOG.survive("a timeout failed", e);
        }
    }

    /** Waits only briefly, because handlers may be holding every carrier. */
    void stop() {
        running = false;
        wake();
        try {
            thread.join(Duration.ofSeconds(1));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try (selector) {
            while (running) {
                try {
                    turn();
                } catch (Throwable e) {
                    Engine.LOG.survive(TURN_FAILED, e);
                    LockSupport.parkNanos(10_000_000);
                }
            }
        } catch (IOException e) {
            Engine.LOG.survive("closing a selector failed", e);
        }
    }

    private void turn() throws IOException {
        woken = false;
        takeDuty();
        try {
            runTasks();
        } finally {
            duty.setRelease(false);
        }
        for (Runnable task; (task = afterSelect.poll()) != null; ) {
            poll();
            task.run();
        }
        // The handlers of the last batch have had their turn, so those that remain are waiting or on another carrier.
        boolean quiet = workers.get() == 0;
        if (poll() == 0 && holding.isEmpty() && !(quiet && recentEvents <= MAX_EVENTS_TO_SPIN && spin())) {
            sleep();
        }
        if (events > 0) {
            recentEvents = recentEvents / 2 + events;
            events = 0;
        }
        giveWay(quiet ? QUIET_PARK_INTERVAL_NANOS : PARK_INTERVAL_NANOS);
    }

    private void runTasks() {
        for (Runnable task; (task = tasks.poll()) != null; ) {
            task.run();
        }
        holding.removeIf(Outbox::flushIfSettled);
    }

    private void takeDuty() {
        while (!duty.compareAndSet(false, true)) {
            Thread.yield();
        }
    }

    /** Takes a turn on another thread. The loop may be asleep with the selector's lock, so this tries each channel. */
    void turnInstead() {
        if (!duty.compareAndSet(false, true)) {
            return;
        }
        try {
            runTasks();
            for (SelectionKey key : keys) {
                if (key.attachment() instanceof Selectable selectable && selectable.isOutbound()) {
                    serve(key, selectable, true);
                }
            }
        } finally {
            duty.setRelease(false);
        }
    }

    /**
     * Polls for a moment, and returns whether that found anything. Waking from {@link #sleep} takes two threads where a
     * platform thread's select takes one. After a miss it skips twice as many chances, so light traffic pays nothing.
     */
    private boolean spin() throws IOException {
        if (spinsToSkip > 0) {
            spinsToSkip--;
            return false;
        }
        for (long end = System.nanoTime() + SPIN_NANOS; System.nanoTime() - end < 0; ) {
            if (poll() > 0 || woken) {
                spinBackoff /= 2;
                return true;
            }
        }
        spinBackoff = Math.min(2 * spinBackoff + 1, MAX_SPIN_BACKOFF);
        spinsToSkip = spinBackoff;
        return false;
    }

    /** Handles what is ready now, and finishes closing channels. */
    private int poll() throws IOException {
        return selector.selectNow(this);
    }

    private void sleep() throws IOException {
        asleep = true;
        try {
            // The poll may have consumed a wakeup(), so the flag decides.
            if (!woken && running) {
                selector.select(this);
                parkedAt = System.nanoTime();
            }
        } finally {
            asleep = false;
        }
    }

    /**
     * Lets the handlers run. A carrier drains one queue before it looks at another, and a loop that yields keeps its
     * queue from ever draining. So it really parks now and then, or threads woken by timers and JDBC would starve.
     */
    private void giveWay(long parkInterval) {
        if (System.nanoTime() - parkedAt > parkInterval) {
            LockSupport.parkNanos(1);
            parkedAt = System.nanoTime();
        } else {
            Thread.yield();
        }
    }

    @Override
    public void accept(SelectionKey key) {
        events++;
        if (asleep) {
            asleep = false;
        }
        if (key.attachment() instanceof Selectable selectable) {
            takeDuty();
            try {
                serve(key, selectable, false);
            } finally {
                duty.setRelease(false);
            }
        }
    }

    private void serve(SelectionKey key, Selectable selectable, boolean blindly) {
        try {
            selectable.ready(blindly ? key.interestOps() : key.readyOps(), scratch);
        } catch (CancelledKeyException _) {
            // Another thread has closed the channel, and has told whoever needs to know.
        }
    }

    /** Lends the buffers for decrypting, which a loop with no TLS never makes. Called on the loop. */
    TlsRecords.Workspace tlsWorkspace() {
        if (tlsWorkspace == null) {
            tlsWorkspace = new TlsRecords.Workspace();
        }
        return tlsWorkspace;
    }

    /** Lends the read buffer to a task. Called on the loop. */
    ByteBuffer scratch() {
        return scratch;
    }
}
