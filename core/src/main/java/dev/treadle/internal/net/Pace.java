package dev.treadle.internal.net;

/** Makes one writer share its carrier. If its peer keeps up it never parks, and would keep the carrier for ever. */
public final class Pace {
    /** A system call costs about as much as copying this many bytes. */
    private static final int BYTES_PER_CALL = 16 * 1024;

    private int bytesThisTurn;

    /** Counts one write. The caller must hold no monitor that a loop takes. */
    public void wrote(int bytes) {
        bytesThisTurn += Math.clamp(bytes, BYTES_PER_CALL, Outbox.BYTES_PER_TURN);
        if (bytesThisTurn >= Outbox.BYTES_PER_TURN) {
            bytesThisTurn = 0;
            Engine.shareCarrier();
        }
    }
}
