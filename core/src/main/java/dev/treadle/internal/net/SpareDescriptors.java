package dev.treadle.internal.net;

import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * File descriptors that are held while accepting and freed when it fails. With none left at all, the process could not
 * even load the classes or start the log that it needs to recover.
 */
final class SpareDescriptors {
    private static final int COUNT = 8;

    private final List<ServerSocketChannel> held = new ArrayList<>();
    private boolean closed;

    /** Takes all of them, or none. */
    synchronized void take() throws IOException {
        try {
            while (!closed && held.size() < COUNT) {
                held.add(ServerSocketChannel.open());
            }
        } catch (IOException e) {
            free();
            throw e;
        }
    }

    synchronized void close() {
        closed = true;
        free();
    }

    synchronized void free() {
        while (!held.isEmpty()) {
            try {
                held.removeLast().close();
            } catch (IOException e) {
                Engine.LOG.survive("closing a spare descriptor failed", e);
            }
        }
    }
}
