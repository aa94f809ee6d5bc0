package dev.treadle.web;

import dev.treadle.http.Body;
import dev.treadle.internal.base.Disk;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What a root has at a path. Finding and opening one can wait for the disk. */
interface Asset {
    /** Where assets come from. */
    interface Root {
        /** Takes a relative path with no empty, dot or hidden segment. Returns null for what is not there to serve. */
        @Nullable
        Asset find(String path) throws IOException;
    }

    /** Content up to this size is read at once, and leaves in one write with its head. */
    int SMALL_BYTES = 16 * 1024;

    boolean isFolder();

    long size();

    Validators validators() throws IOException;

    /** The body of a part of it, whose later reads run on {@code disk}. */
    Body open(ByteRange range, Disk disk) throws IOException;
}
