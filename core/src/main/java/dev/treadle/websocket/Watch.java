package dev.treadle.websocket;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.Sweep;
import dev.treadle.internal.base.Threads;
import java.lang.System.Logger.Level;

/** What a socket does as time passes. The sweep only looks: whatever may wait gets a short-lived thread. */
final class Watch implements Sweep.Member {
    private final Sender sender;
    private final Receiver receiver;
    private final Cancellation cancellation;
    private final WebSocketOptions options;

    // Owned by the sweep.
    private long quietSince = Clock.exact();
    private boolean pinged;
    private long pongDeadline = Clock.NEVER;
    private long closeDeadline = Clock.NEVER;

    private volatile boolean pinging;
    private volatile boolean pumping;

    Watch(Sender sender, Receiver receiver, Cancellation cancellation, WebSocketOptions options) {
        this.sender = sender;
        this.receiver = receiver;
        this.cancellation = cancellation;
        this.options = options;
    }

    @Override
    public void visit(long now) {
        if (receiver.isOver()) {
            return;
        }
        if (!pumping && receiver.needsPump()) {
            pumping = true;
            start(() -> {
                receiver.pump();
                pumping = false;
            });
        } else if (sender.isClosed()) {
            closeDeadline = Math.min(closeDeadline, Clock.plus(now, options.closeTimeout));
        } else {
            checkLife(now);
        }
        if (now >= closeDeadline) {
            receiver.giveUp();
            start(() -> sender.end(CloseStatus.GOING_AWAY, ""));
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

    private void dropSilentPeer() {
        String problem = "no answer to a ping in " + Clock.describe(options.pongTimeout) + " (pongTimeout)";
        receiver.log(Level.DEBUG, CloseStatus.GOING_AWAY, problem);
        sender.end(CloseStatus.GOING_AWAY, problem);
        receiver.giveUp();
        cancellation.cancel(Cancellation.Reason.DISCONNECT);
    }

    private static void start(Runnable work) {
        Threads.virtual("treadle-websocket", work).start();
    }
}
