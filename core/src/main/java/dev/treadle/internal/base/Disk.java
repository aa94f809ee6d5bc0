package dev.treadle.internal.base;

import java.io.IOException;
import java.lang.ScopedValue.CallableOp;

/** Where the calls that may wait for a disk run. On a virtual thread, each would hold a carrier while it waits. */
public interface Disk {
    /** On the caller's own thread. */
    Disk HERE = new Disk() {
        @Override
        public <T> T call(CallableOp<T, IOException> work) throws IOException {
            return work.call();
        }
    };

    <T> T call(CallableOp<T, IOException> work) throws IOException;
}
