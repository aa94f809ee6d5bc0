package dev.treadle.internal.net;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.HeaderBlock;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Bytes that arrive from a peer, for one reader at a time: what a blocking stream is built on. */
public interface Intake {
    /**
     * Takes some of what has arrived. Returns 0 if there is nothing yet, and -1 at the end.
     *
     * @throws java.io.EOFException if the peer left before the end
     */
    int take(byte[] into, int offset, int count) throws IOException;

    /** How much {@link #take} is sure to have. */
    int available();

    /**
     * Parks until there is news, the deadline passes or the signal fires. Like any park, it can also return for no
     * reason. Whoever makes {@code givenUp} true calls {@link #wake}.
     */
    void await(String waitingFor, long deadline, Cancellation signal, BooleanSupplier givenUp);

    void wake();

    /** The fields that followed the content, or null before its end. */
    default @Nullable HeaderBlock trailers() {
        return null;
    }
}
