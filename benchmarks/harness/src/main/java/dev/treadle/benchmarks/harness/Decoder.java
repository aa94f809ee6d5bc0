package dev.treadle.benchmarks.harness;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Finds the messages in one connection's input. It keeps no bytes, so all connections can share one buffer. */
interface Decoder {
    int INCOMPLETE = -1;

    /** Consumes input up to the end of a message and returns its length. Throws if it holds anything but {@code x}. */
    int next(ByteBuffer in) throws IOException;
}
