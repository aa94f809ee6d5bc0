package dev.treadle.concurrent;

/** Something that stays in effect until it is closed. */
public interface Registration extends AutoCloseable {
    /** Ends it. A second call does nothing. */
    @Override
    void close();
}
