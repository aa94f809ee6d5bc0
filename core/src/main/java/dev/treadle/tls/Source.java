package dev.treadle.tls;

import dev.treadle.internal.base.Log;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keys or trusted certificates, as last read without error from their files. Each source stands alone, so one broken
 * file does not keep another from being renewed. Used by one thread at a time.
 *
 * <p>A change is a change of content. Times and sizes miss a quick rewrite, and a watch misses a swapped link.
 */
final class Source<T> {
    private static final Log LOG = new Log("dev.treadle.tls");

    interface Parser<T> {
        List<T> parse(List<Content> files) throws IOException;
    }

    /** Where a source comes from. One that is already in memory has no paths. */
    record Origin<T>(List<Path> paths, Parser<T> parser) {}

    private final Origin<T> origin;
    private final boolean reloadable;
    private List<T> values;

    /** What {@link #values} came from. */
    private List<Content> loaded;

    /** What the last look read, good or bad. */
    private List<Content> seen;

    private @Nullable String unreadable;

    Source(Origin<T> origin) throws IOException {
        this.origin = origin;
        loaded = read();
        seen = loaded;
        values = origin.parser().parse(loaded);
        // A pipe gives its content once, and opening it again may block for ever.
        reloadable = origin.paths().stream().allMatch(Files::isRegularFile);
    }

    List<T> values() {
        return values;
    }

    /** Reads the files again, and returns whether the values changed. */
    boolean refresh() {
        if (!reloadable) {
            return false;
        }
        List<Content> files;
        try {
            files = read();
            unreadable = null;
        } catch (IOException e) {
            if (!e.toString().equals(unreadable)) {
                unreadable = e.toString();
                warn(e.getMessage());
            }
            return false;
        }
        if (same(files, seen)) {
            return false;
        }
        seen = files;
        if (same(files, loaded)) {
            return false;
        }
        try {
            values = origin.parser().parse(files);
        } catch (IOException e) {
            warn(e.getMessage());
            return false;
        } catch (RuntimeException e) {
            // The JDK's parsers throw these on some damage, and the connection that happened to look is not at fault.
            warn(names() + " cannot be parsed (" + e.getClass().getName() + ")");
            return false;
        }
        loaded = files;
        LOG.log(Level.INFO, "reloaded " + names());
        return true;
    }

    private List<Content> read() throws IOException {
        List<Content> files = new ArrayList<>();
        for (Path path : origin.paths()) {
            files.add(Content.read(path));
        }
        return files;
    }

    private String names() {
        return origin.paths().stream().map(Path::toString).collect(Collectors.joining(" and "));
    }

    private static boolean same(List<Content> these, List<Content> those) {
        return IntStream.range(0, these.size()).allMatch(i -> these.get(i).sameAs(those.get(i)));
    }

    private static void warn(@Nullable String problem) {
        LOG.log(Level.WARNING, "not reloaded, so the previous version stays in use: " + problem);
    }
}
