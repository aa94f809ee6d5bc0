package dev.treadle.internal.net;

import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * File descriptors that are held while accepting and freed when it fails. With none left at all, the process could not
 * even load the classes or start the log that it needs to recover. Used by one thread at a time.
 */
final class SpareDescriptors {
    private static final int COUNT = 8;

    private final List<ServerSocketChannel> held = new ArrayList<>();

    /** Takes all of them, or none. */
    void take() throws IOException {
        try {
            while (held.size() < COUNT) {
                held.add(ServerSocketChannel.open());
            }
        } catch (IOException e) {
            free();
            throw e;
        }
    }

    void free() {
        while (!held.isEmpty()) {
            try {
                held.removeLast().close();
            } catch (IOException e) {
                Engine.survive("closing a spare descriptor failed", e);
            }
        }
    }
}
