package dev.treadle.concurrent;

import dev.treadle.internal.base.Threads;
import java.lang.ScopedValue.CallableOp;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What follows work from one thread to another: the request, its cancellation and deadline, the context class loader,
 * and whatever the application has asked to have {@linkplain #carry(ScopedValue) carried}. {@link TaskScope} and
 * {@link Execution} pass it on by themselves. Immutable.
 *
 * {@snippet :
 * TaskContext.carry(TENANT);                                        // once, at start-up
 * TaskContext.carry(MDC::getCopyOfContextMap, MDC::setContextMap);
 * }
 */
public final class TaskContext {
    private static final Object UNBOUND = new Object();
    private static final Object[] NO_VALUES = {};

    // Replaced whole, under the class's monitor.
    private static volatile List<Slot> registered = List.of();

    private final @Nullable Task task = Task.current();
    private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();
    private final List<Slot> slots = registered;
    private final @Nullable Object[] values = slots.isEmpty() ? NO_VALUES : new Object[slots.size()];

    /** One value that is carried. */
    private interface Slot {
        @Nullable
        Object read();

        <T extends @Nullable Object, X extends Throwable> T with(
                @Nullable Object value, CallableOp<? extends T, X> work) throws X;
    }

    private TaskContext() {
        for (int i = 0; i < values.length; i++) {
            values[i] = slots.get(i).read();
        }
    }

    /** Carries a scoped value from now on, in the whole process, wherever it is bound. */
    @SuppressWarnings({"unchecked", "NullAway"}) // The value came from this key, which may be bound to null.
    public static <V> Registration carry(ScopedValue<V> key) {
        Objects.requireNonNull(key);
        return register(new Slot() {
            @Override
            public @Nullable Object read() {
                return key.isBound() ? key.get() : UNBOUND;
            }

            @Override
            public <T extends @Nullable Object, X extends Throwable> T with(
                    @Nullable Object value, CallableOp<? extends T, X> work) throws X {
                return UNBOUND.equals(value)
                        ? work.call()
                        : ScopedValue.where(key, (V) value).call(work);
            }
        });
    }

    /** Carries a thread-local. Both threads then share one object, so it should be immutable. */
    public static <V> Registration carry(ThreadLocal<V> local) {
        return TaskContext.<V>carry(local::get, value -> {
            if (value == null) {
                local.remove();
            } else {
                local.set(value);
            }
        });
    }

    /**
     * Carries state that a library keeps for each thread. {@code read} runs on the thread that hands work over, and
     * should copy what is mutable. {@code write} runs on the thread that takes it: before the work, and afterwards with
     * what that thread had. It gets null wherever {@code read} gave null.
     */
    @SuppressWarnings("unchecked") // The value came from read.
    public static <V> Registration carry(Supplier<? extends @Nullable V> read, Consumer<? super @Nullable V> write) {
        Objects.requireNonNull(read);
        Objects.requireNonNull(write);
        return register(new Slot() {
            @Override
            public @Nullable Object read() {
                return read.get();
            }

            @Override
            public <T extends @Nullable Object, X extends Throwable> T with(
                    @Nullable Object value, CallableOp<? extends T, X> work) throws X {
                V previous = read.get();
                write.accept((V) value);
                try {
                    return work.call();
                } finally {
                    write.accept(previous);
                }
            }
        });
    }

    /**
     * Carries state that a library enters and leaves in scopes, as tracing does. {@code read} runs on the thread that hands
     * work over, and {@code enter} on the thread that takes it, which closes the result after the work. Where {@code read}
     * gives null, nothing is entered.
     */
    @SuppressWarnings("unchecked") // The value came from read.
    public static <V> Registration carryInScope(
            Supplier<? extends @Nullable V> read, Function<? super V, Registration> enter) {
        Objects.requireNonNull(read);
        Objects.requireNonNull(enter);
        return register(new Slot() {
            @Override
            public @Nullable Object read() {
                return read.get();
            }

            @Override
            public <T extends @Nullable Object, X extends Throwable> T with(
                    @Nullable Object value, CallableOp<? extends T, X> work) throws X {
                try (Registration _ = value == null ? null : enter.apply((V) value)) {
                    return work.call();
                }
            }
        });
    }

    private static Registration register(Slot slot) {
        change(slots -> slots.add(slot));
        return () -> change(slots -> slots.remove(slot));
    }

    private static synchronized void change(Consumer<List<Slot>> edit) {
        List<Slot> slots = new ArrayList<>(registered);
        edit.accept(slots);
        registered = List.copyOf(slots);
    }

    /** The context of this thread, as it is now. */
    public static TaskContext capture() {
        return new TaskContext();
    }

    /**
     * An executor whose tasks each run in the context of the thread that submitted them. That includes its
     * cancellation, so work that must outlive a cancelled request belongs in {@link Cancellation#shield}.
     */
    public static ExecutorService carrying(ExecutorService executor) {
        return new CarryingExecutor(Objects.requireNonNull(executor));
    }

    /** Runs work in this context, on this thread. */
    public <T extends @Nullable Object, X extends Throwable> T call(CallableOp<? extends T, X> work) throws X {
        if (task == null) {
            return withValues(work);
        }
        // Under the request, not under the task that captured this: work that resubmits itself would grow a chain.
        Task carried = new Task.Branch(task.trunk(), task.cancellation());
        try {
            return carried.<T, X>runAsChild(() -> withValues(work));
        } finally {
            carried.detach();
        }
    }

    public Runnable wrap(Runnable work) {
        Objects.requireNonNull(work);
        return () -> this.<@Nullable Void, RuntimeException>call(() -> {
            work.run();
            return null;
        });
    }

    public <T extends @Nullable Object> Callable<T> wrap(Callable<T> work) {
        Objects.requireNonNull(work);
        return () -> call(work::call);
    }

    /** Runs work with all of this context but its task, which the caller has bound. */
    <T extends @Nullable Object, X extends Throwable> T withValues(CallableOp<? extends T, X> work) throws X {
        Thread thread = Thread.currentThread();
        ClassLoader previous = Threads.swapLoader(thread, loader);
        try {
            return withValues(0, work);
        } finally {
            Threads.swapLoader(thread, previous);
        }
    }

    private <T extends @Nullable Object, X extends Throwable> T withValues(int index, CallableOp<? extends T, X> work)
            throws X {
        return index == values.length
                ? work.call()
                : slots.get(index).<T, X>with(values[index], () -> withValues(index + 1, work));
    }
}
