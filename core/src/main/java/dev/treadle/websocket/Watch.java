package dev.treadle.websocket;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Sweep;
import dev.treadle.internal.base.Threads;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** What a socket does as time passes. The sweep only looks: whatever may wait gets a short-lived thread. */
final class Watch implements Sweep.Member {
    private final Sender sender;
    private final Receiver receiver;
    private final Cancellation cancellation;
    private final WebSocketOptions options;
    private final @Nullable Runnable release;
    private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

    // Owned by the sweep.
    private long quietSince = Clock.exact();
    private boolean pinged;
    private long pongDeadline = Clock.NEVER;
    private long closeDeadline = Clock.NEVER;
    private long handlerDeadline = Clock.NEVER;
    private @Nullable Idle watched;
    private long usedAt;

    private volatile @Nullable Idle idle;
    private volatile boolean pinging;
    private volatile boolean pumping;

    // Guarded by this.
    private boolean ended;

    private record Idle(long nanos, Runnable action) {}

    /** {@code release} is for a client, whose socket has no handler to end it. */
    Watch(
            Sender sender,
            Receiver receiver,
            Cancellation cancellation,
            WebSocketOptions options,
            @Nullable Runnable release) {
        this.release = release;
        this.sender = sender;
        this.receiver = receiver;
        this.cancellation = cancellation;
        this.options = options;
    }

    void begin() {
        Sweep.add(this);
    }

    void onIdle(long nanos, Runnable action) {
        idle = new Idle(nanos, action);
    }

    /** Once this returns, the request is not cancelled from here, so its completion hooks are safe. */
    synchronized void end() {
        ended = true;
        Sweep.remove(this);
    }

    @Override
    public void visit(long now) {
        if (receiver.isOver() && release != null) {
            end();
            start(() -> {
                receiver.conclude();
                release.run();
            });
            return;
        }
        if (receiver.isOver()) {
            checkHandler(now);
            return;
        }
        boolean unread = !pumping && receiver.needsPump();
        if (unread) {
            pumping = true;
            start(() -> {
                receiver.pump();
                pumping = false;
            });
        }
        if (sender.isClosed() || receiver.hasEnded()) {
            closeDeadline = Math.min(closeDeadline, Clock.plus(now, options.closeTimeout));
        } else if (!unread) {
            checkLife(now);
            checkUse(now);
        }
        if (now >= closeDeadline) {
            receiver.giveUp();
            start(receiver::conclude);
        }
    }

    /** A handler that waits elsewhere needs the signal, and an HTTP/2 stream that ends in good order gives none. */
    private void checkHandler(long now) {
        handlerDeadline = Math.min(handlerDeadline, Clock.plus(now, options.closeTimeout));
        if (now >= handlerDeadline && !cancellation.isCancelled()) {
            start(this::cancel);
        }
    }

    private synchronized void cancel() {
        if (!ended) {
            cancellation.cancel(Cancellation.Reason.DISCONNECT, this::start);
        }
    }

    private void checkLife(long now) {
        if (receiver.takeSignOfLife()) {
            quietSince = now;
            pinged = false;
            pongDeadline = Clock.NEVER;
        } else if (pinging) {
            // The ping is behind a long send, which the write timeout watches. The peer's time starts after that.
            pongDeadline = Clock.NEVER;
        } else if (pinged) {
            pongDeadline = Math.min(pongDeadline, Clock.plus(now, options.pongTimeout));
            if (now >= pongDeadline) {
                pinging = true; // For good, so that this happens once.
                start(this::dropSilentPeer);
            }
        } else if (now - quietSince >= options.pingInterval) {
            pinged = true;
            pinging = true;
            start(() -> {
                sender.ping();
                pinging = false;
            });
        }
    }

    private void checkUse(long now) {
        Idle wanted = idle;
        if (wanted == null) {
            return;
        }
        if (sender.takeUse() || !wanted.equals(watched)) {
            watched = wanted;
            usedAt = now;
        } else if (now - usedAt >= wanted.nanos) {
            usedAt = now;
            start(wanted.action);
        }
    }

    private void dropSilentPeer() {
        String problem = "no answer to a ping in " + Clock.describe(options.pongTimeout) + " (pongTimeout)";
        receiver.log(Level.DEBUG, CloseStatus.GOING_AWAY, problem);
        sender.noteCause(new CloseStatus(CloseStatus.ABNORMAL, problem));
        sender.end(CloseStatus.GOING_AWAY, problem);
        receiver.giveUp();
        cancel();
    }

    private void start(Runnable work) {
        Thread thread = Threads.virtual("treadle-websocket", work);
        Threads.swapLoader(thread, loader); // For the application's onCancel hooks.
        thread.start();
    }
}
