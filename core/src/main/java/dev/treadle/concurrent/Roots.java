package dev.treadle.concurrent;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/**
 * Finds the requests in flight in this process. A request registers nothing: servers know their own, and are asked.
 *
 * @hidden
 */
public final class Roots {
    private static final List<Source> SOURCES = new CopyOnWriteArrayList<>();

    /** Something that runs requests. */
    public interface Source {
        /** Takes no lock, since it has to work when no virtual thread can run. */
        void forEachRoot(Consumer<Task> action);
    }

    private Roots() {}

    public static Registration add(Source source) {
        SOURCES.add(source);
        return () -> SOURCES.remove(source);
    }

    static void forEach(Consumer<Task> action) {
        SOURCES.forEach(source -> source.forEachRoot(action));
    }
}
