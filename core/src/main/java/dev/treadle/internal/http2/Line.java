package dev.treadle.internal.http2;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.locks.LockSupport;

/**
 * The streams that wait for what a connection shares: room in its outbox, and its window. Only the first that can go on
 * is woken, and it wakes the next as it leaves. The outbox's monitor guards it.
 */
final class Line {
    private final SequencedSet<Stream> all = new LinkedHashSet<>();

    /** Those of them that have a head or an end to send, which a shut window must not hold up. */
    private final SequencedSet<Stream> windowless = new LinkedHashSet<>();

    int size() {
        return all.size();
    }

    boolean contains(Stream stream) {
        return all.contains(stream);
    }

    boolean hasTurn(Stream stream) {
        return all.isEmpty() || all.getFirst().equals(stream);
    }

    /** A stream that is in line already keeps its place. */
    void join(Stream stream, boolean needsWindow) {
        all.add(stream);
        if (!needsWindow) {
            windowless.add(stream);
        }
    }

    void leave(Stream stream) {
        all.remove(stream);
        windowless.remove(stream);
    }

    void wakeFirst(boolean windowIsOpen) {
        SequencedSet<Stream> able = windowIsOpen ? all : windowless;
        if (!able.isEmpty()) {
            LockSupport.unpark(able.getFirst().writer);
        }
    }
}
