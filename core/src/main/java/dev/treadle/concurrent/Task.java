package dev.treadle.concurrent;

import dev.treadle.concurrent.Cancellation.Reason;
import dev.treadle.internal.base.Alarm;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Threads;
import java.lang.ScopedValue.CallableOp;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What one thread is doing, and for whom: the value of Treadle's one {@link ScopedValue}. A request is the root of a
 * tree of these, whose branches are the children of scopes and the steps that run on other threads.
 *
 * @hidden
 */
public class Task {
    private static final ScopedValue<Task> CURRENT = ScopedValue.newInstance();

    /** Takes the interrupts of a thread that asked for them outside any task, so that a shield can find them. */
    private static final ThreadLocal<@Nullable Task> LOOSE = new ThreadLocal<>();

    private final @Nullable Task parent;
    private final Cancellation cancellation;

    // A snapshot reads these two with no lock, since a lock's next owner may be a thread that has no carrier.
    private @Nullable Thread thread;
    private volatile @Nullable Set<Task> children;

    /** The outermost task on this one's thread, through which the thread's interrupts go. Set before the work begins. */
    private Task base = this;

    // Guarded by this.
    private boolean holdsInterrupts;
    private boolean interruptOwed;

    /** A part of another task's work, or work that belongs to no request. */
    static class Branch extends Task {
        Branch(@Nullable Task parent, Cancellation cancellation) {
            super(parent, cancellation);
        }
    }

    protected Task(@Nullable Task parent, Cancellation cancellation) {
        this.parent = parent;
        this.cancellation = cancellation;
    }

    public static @Nullable Task current() {
        return CURRENT.isBound() ? CURRENT.get() : null;
    }

    /** The nearest task of a kind that the current thread works for. */
    public static <T extends Task> @Nullable T enclosing(Class<T> kind) {
        Task task = current();
        while (task != null && !kind.isInstance(task)) {
            task = task.parent;
        }
        return kind.cast(task);
    }

    /** The current task, unless the JDK has passed another thread's on to this one. */
    private static @Nullable Task own() {
        Task task = current();
        return task != null && Thread.currentThread().equals(task.thread) ? task : null;
    }

    /** This thread's own task, or a stand-in. */
    static Task ofThisThread() {
        Task own = own();
        if (own != null) {
            return own;
        }
        Task task = current();
        Task standIn = new Branch(task, task == null ? new Cancellation() : task.cancellation);
        standIn.thread = Thread.currentThread();
        return standIn;
    }

    /** The task to {@link #interrupt} for this thread. */
    static Task interruptTarget() {
        Task task = own();
        if (task == null) {
            task = LOOSE.get();
        }
        if (task == null) {
            task = new Branch(null, new Cancellation());
            task.thread = Thread.currentThread();
            LOOSE.set(task);
        }
        return task;
    }

    /** The nearest task that is not a branch, which is the request if there is one. */
    final @Nullable Task trunk() {
        Task task = this;
        while (task instanceof Branch) {
            task = task.parent;
        }
        return task;
    }

    /** Whether this task runs on one of these threads, or is part of a task that does. */
    final boolean worksForAny(Set<Thread> threads) {
        for (Task task = this; task != null && !threads.isEmpty(); task = task.parent) {
            if (threads.contains(task.thread)) {
                return true;
            }
        }
        return false;
    }

    /** A signal that shows the deadline of the current one. It fires with it while {@link #followParent} lasts. */
    protected static Cancellation innerSignal() {
        Task task = current();
        return new Cancellation(task == null ? null : task.cancellation);
    }

    protected final Registration followParent() {
        return parent == null ? () -> {} : parent.cancellation.link(cancellation::fire);
    }

    public final Cancellation cancellation() {
        return cancellation;
    }

    /** Runs work as this task, on this thread. */
    protected final void runAsRoot(Runnable work) {
        thread = Thread.currentThread();
        ScopedValue.where(CURRENT, this).run(work);
    }

    /** Runs work as this task, on this thread, where a snapshot of its parent finds it. */
    protected final <T extends @Nullable Object, X extends Throwable> T runAsChild(CallableOp<? extends T, X> work)
            throws X {
        Task outer = own();
        base = outer == null ? this : outer.base;
        assign(Thread.currentThread());
        enlist();
        try {
            return bind(work);
        } finally {
            delist();
        }
    }

    final <T extends @Nullable Object, X extends Throwable> T bind(CallableOp<? extends T, X> work) throws X {
        return ScopedValue.where(CURRENT, this).call(work);
    }

    /** Makes this a part of another task on that one's thread, with no work of its own. */
    final void shareThreadOf(Task other) {
        thread = other.thread;
        base = other.base;
    }

    final void enlist() {
        if (parent != null) {
            parent.childSet().add(this);
        }
    }

    final void delist() {
        if (parent != null) {
            parent.childSet().remove(this);
        }
    }

    private Set<Task> childSet() {
        Set<Task> set = children;
        return set != null ? set : newChildSet();
    }

    private synchronized Set<Task> newChildSet() {
        Set<Task> set = children;
        if (set == null) {
            set = ConcurrentHashMap.newKeySet();
            children = set;
        }
        return set;
    }

    Collection<Task> children() {
        Set<Task> set = children;
        return set == null ? List.of() : set;
    }

    final @Nullable Thread thread() {
        return thread;
    }

    /** {@link #assign} for a task that no other thread knows of yet. */
    final void willRunOn(Thread worker) {
        thread = worker;
    }

    /** Names the thread, which gets any interrupt that came before it. */
    final synchronized void assign(Thread worker) {
        thread = worker;
        payInterrupt();
    }

    /** Lets the current thread go back to its pool: its interrupt, and any that comes later, stays with this task. */
    final synchronized void release() {
        thread = null;
        interruptOwed |= Thread.interrupted();
    }

    /** Sends no more interrupts through this task, whose thread goes on to other work. */
    final synchronized void detach() {
        thread = null;
    }

    /** Interrupts the thread, unless it is in shielded clean-up or has not been assigned: then that waits. */
    final void interrupt() {
        base.oweInterrupt();
    }

    private synchronized void oweInterrupt() {
        interruptOwed = true;
        payInterrupt();
    }

    private void payInterrupt() {
        if (interruptOwed && thread != null && !holdsInterrupts) {
            interruptOwed = false;
            thread.interrupt();
        }
    }

    /** Keeps Treadle's interrupts, and one that is pending, from the current thread. */
    static Registration holdInterrupts() {
        Registration inTask = ofThisThread().base.hold();
        Task loose = LOOSE.get();
        if (loose == null) {
            return inTask;
        }
        Registration outside = loose.hold();
        return () -> {
            outside.close();
            inTask.close();
        };
    }

    private synchronized Registration hold() {
        if (holdsInterrupts) {
            return () -> {};
        }
        holdsInterrupts = true;
        interruptOwed |= Thread.interrupted();
        return this::endHold;
    }

    private synchronized void endHold() {
        holdsInterrupts = false;
        payInterrupt();
    }

    final Task base() {
        return base;
    }

    /** Makes {@link Cancellation#timeLeft} count down to a time, at which {@code action} runs as an {@link Alarm}. */
    protected final Registration setDeadline(long time, Runnable action) {
        cancellation.showDeadline(time);
        Alarm alarm = Alarm.at(time, action);
        return () -> {
            alarm.cancel();
            cancellation.showDeadline(null);
        };
    }

    /** Fires the signal without waiting: hooks are the application's code, and get a thread of their own. */
    public final void cancel(Reason reason) {
        cancellation.cancel(reason, this::startHooks);
    }

    protected void startHooks(Runnable hooks) {
        Threads.startCancelling(hooks);
    }

    /** What a snapshot or the watchdog calls a root. */
    protected String description() {
        return "a task";
    }

    /** When a root began, on the scale of {@link Clock}. */
    protected long startedAt() {
        return Clock.coarse();
    }
}
