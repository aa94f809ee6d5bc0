package dev.treadle.http;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The cancellation signal and the completion hooks of one exchange.
 *
 * @hidden
 */
public class Lifecycle implements RequestContext {
    private static final Log LOG = new Log("dev.treadle.http");

    private final Cancellation cancellation = new Cancellation();

    // Guarded by this.
    private @Nullable List<Consumer<Completion>> hooks;
    private boolean complete;

    // Written once, before complete is set.
    private @Nullable Status status;
    private long bodyBytes;
    private @Nullable Throwable failure;

    protected Lifecycle() {}

    @Override
    public final Cancellation cancellation() {
        return cancellation;
    }

    @Override
    public final void onComplete(Consumer<Completion> hook) {
        Objects.requireNonNull(hook);
        synchronized (this) {
            if (!complete) {
                if (hooks == null) {
                    hooks = new ArrayList<>(4);
                }
                hooks.add(hook);
                return;
            }
        }
        run(hook);
    }

    protected final synchronized boolean isComplete() {
        return complete;
    }

    /** Runs the hooks, last first, as nested {@code finally} blocks would. Later calls do nothing. */
    protected final void complete(@Nullable Status sent, long sentBytes, @Nullable Throwable cause) {
        List<Consumer<Completion>> taken;
        synchronized (this) {
            if (complete) {
                return;
            }
            status = sent;
            bodyBytes = sentBytes;
            failure = cause;
            complete = true;
            taken = hooks;
            hooks = null;
        }
        if (taken != null) {
            taken.reversed().forEach(this::run);
        }
    }

    private void run(Consumer<Completion> hook) {
        try {
            hook.accept(new Completion(Optional.ofNullable(status), bodyBytes, Optional.ofNullable(failure)));
        } catch (Throwable e) {
            LOG.fault("an onComplete hook failed", e);
        }
    }
}
