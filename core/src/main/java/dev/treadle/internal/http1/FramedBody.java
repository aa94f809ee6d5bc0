package dev.treadle.internal.http1;

import dev.treadle.concurrent.Cancellation;
import dev.treadle.internal.base.ByteCursor;
import dev.treadle.internal.base.Clock;
import dev.treadle.internal.base.HeaderBlock;
import dev.treadle.internal.codec.http1.BadMessageException;
import dev.treadle.internal.codec.http1.BodyDecoder;
import dev.treadle.internal.codec.http1.HeadLimits;
import dev.treadle.internal.net.Inbox;
import dev.treadle.internal.net.Intake;
import java.io.EOFException;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The content of one message, found in a connection's input by its length or its chunks. */
final class FramedBody implements Intake {
    private final Inbox inbox;
    private final BodyDecoder decoder;

    /** The message's headers point into this array. Any later one holds nothing that was parsed before it. */
    private final byte[] headArray;

    /** How an attempt to skip the rest ended. */
    enum Skip {
        DONE,
        BROKEN,
        TOO_LARGE,
        TOO_SLOW
    }

    FramedBody(Inbox inbox, long length, HeadLimits limits) {
        this.inbox = inbox;
        this.decoder = new BodyDecoder(length, limits);
        this.headArray = inbox.cursor().array();
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // It matters which array this is, not what it holds.
    public int take(byte[] into, int offset, int count) throws IOException {
        ByteCursor in = inbox.cursor();
        int ready;
        while ((ready = decoder.next(in)) == 0) {
            if (in.remaining() == 0 && in.array() != headArray && in.array().length > 0) {
                inbox.recycle();
            }
            if (!inbox.poll()) {
                if (inbox.isExhausted()) {
                    throw new EOFException("the connection ended in the middle of a body");
                }
                return 0;
            }
        }
        if (ready == BodyDecoder.END) {
            return -1;
        }
        int taken = Math.min(ready, count);
        System.arraycopy(in.array(), in.position(), into, offset, taken);
        decoder.consume(in, taken);
        return taken;
    }

    @Override
    public int available() {
        return (int) Math.min(decoder.remaining(), inbox.cursor().remaining());
    }

    @Override
    public void await(String waitingFor, long deadline, Cancellation signal, BooleanSupplier givenUp) {
        inbox.await(waitingFor, deadline, signal, givenUp);
    }

    @Override
    public void wake() {
        inbox.wake();
    }

    @Override
    public @Nullable HeaderBlock trailers() {
        return decoder.trailers();
    }

    /** How many bytes are certain to follow. Off the reader's thread, it is only a forecast. */
    long remaining() {
        return decoder.remaining();
    }

    /** Skips what is unread, to get to the next message. */
    Skip skipRest(long maxBytes, long timeout) {
        ByteCursor in = inbox.cursor();
        long deadline = Clock.plus(Clock.coarse() + Clock.TICK_NANOS, timeout);
        try {
            long skipped = 0;
            for (int ready; (ready = decoder.next(in)) != BodyDecoder.END; ) {
                if (ready > 0) {
                    decoder.consume(in, ready);
                    skipped += ready;
                }
                if (skipped > maxBytes) {
                    return Skip.TOO_LARGE;
                }
                in.trim();
                if (ready == 0 && !inbox.fill(deadline)) {
                    return inbox.isExhausted() ? Skip.BROKEN : Skip.TOO_SLOW;
                }
            }
            return Skip.DONE;
        } catch (BadMessageException _) {
            return Skip.BROKEN;
        }
    }
}
