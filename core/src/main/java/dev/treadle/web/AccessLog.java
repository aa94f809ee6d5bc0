package dev.treadle.web;

import dev.treadle.concurrent.Registration;
import dev.treadle.http.Observer;
import dev.treadle.http.Request;
import dev.treadle.internal.base.Ascii;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A line for each exchange, written when it has ended. Give it to a server as an observer.
 *
 * <p>No request waits for it: lines go to a buffer that a platform thread writes out ten times a second, and once more at
 * the end of a stop. If the destination falls 16 MiB behind, lines are dropped and counted. Whatever a peer sent is escaped.
 */
public final class AccessLog implements Observer {
    /** The layout of a line. Times are when the request arrived, in UTC. */
    public enum Format {
        /** The Common Log Format, and then the request's id. */
        COMMON,
        /** That, with the referrer and the user agent before the id. */
        COMBINED,
        /** An object on each line, which also has the route, the host and the duration. */
        JSON
    }

    private final Format format;
    private final LogWriter writer;

    private AccessLog(Format format, LogWriter.Destination destination) {
        this.format = Objects.requireNonNull(format);
        this.writer = new LogWriter(destination);
    }

    /**
     * Appends to a file, which is opened for each batch, so rotating it needs no signal.
     *
     * @throws IOException if it cannot be written now
     */
    public static AccessLog toFile(Path file, Format format) throws IOException {
        LogWriter.Destination destination = (bytes, length) -> {
            try (OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                out.write(bytes, 0, length);
            }
        };
        destination.write(new byte[0], 0);
        return new AccessLog(format, destination);
    }

    /** Writes whole lines to a stream, such as {@code System.out}, which stays open. */
    public static AccessLog to(OutputStream out, Format format) {
        Objects.requireNonNull(out);
        return new AccessLog(format, (bytes, length) -> {
            out.write(bytes, 0, length);
            out.flush();
        });
    }

    /** Hands each line, with no line end, to a logger or the like, on the log's own thread. */
    public static AccessLog toLines(Consumer<String> lines, Format format) {
        Objects.requireNonNull(lines);
        return new AccessLog(
                format, (bytes, length) -> Ascii.text(bytes, 0, length).lines().forEach(lines));
    }

    /** How many lines have been dropped, because the destination was too slow or failed. */
    public long dropped() {
        return writer.dropped();
    }

    @Override
    public Registration start() {
        return writer.start();
    }

    @Override
    public Observation begin(Request request) {
        long arrived = System.currentTimeMillis();
        return outcome -> writer.add(new LogLine(request, arrived, outcome).in(format));
    }
}
