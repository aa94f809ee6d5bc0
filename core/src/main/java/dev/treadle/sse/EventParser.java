package dev.treadle.sse;

import dev.treadle.internal.base.ByteBuilder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Finds the events in a stream's bytes, however they are split: WHATWG HTML §9.2.6.
 *
 * @hidden
 */
public final class EventParser {
    private final int maxBytes;
    private final Queue<Event> ready = new ArrayDeque<>();
    private ByteBuilder line = new ByteBuilder(128);
    private StringBuilder data = new StringBuilder();
    private String name = "";
    private String id;
    private String lastId;
    private @Nullable Duration retry;
    private boolean firstLine = true;
    private boolean afterCr;
    private boolean overflowed;

    /** An event is past the limit. */
    public static final class TooLarge extends IOException {
        private static final long serialVersionUID = 1L;

        TooLarge(int maxBytes) {
            super("an event exceeds " + maxBytes + " bytes");
        }
    }

    public EventParser(int maxBytes, String lastId) {
        this.maxBytes = maxBytes;
        this.id = lastId;
        this.lastId = lastId;
    }

    /** Begins another stream. What the last one left unfinished is dropped. */
    public void restart() {
        line.truncate(0);
        data.setLength(0);
        name = "";
        id = lastId;
        firstLine = true;
        afterCr = false;
    }

    public void feed(byte[] bytes, int count) {
        for (int start = 0; start < count && !overflowed; ) {
            int end = start;
            while (end < count && bytes[end] != '\n' && bytes[end] != '\r') {
                end++;
            }
            line.append(bytes, start, end - start);
            overflowed = (long) line.length() + data.length() > maxBytes;
            boolean endsCrlf = afterCr && end == start && bytes[end] == '\n';
            afterCr = end < count && bytes[end] == '\r';
            if (end < count && !endsCrlf && !overflowed) {
                endLine();
            }
            start = end + 1;
        }
    }

    /** The next whole event, or null if that needs more bytes. */
    public @Nullable Event next() throws TooLarge {
        if (overflowed && ready.isEmpty()) {
            throw new TooLarge(maxBytes);
        }
        return ready.poll();
    }

    private void endLine() {
        String text = new String(line.array(), 0, line.length(), StandardCharsets.UTF_8);
        line = line.length() > 8192 ? new ByteBuilder(128) : line;
        line.truncate(0);
        if (firstLine && text.startsWith("\uFEFF")) {
            text = text.substring(1);
        }
        firstLine = false;
        int colon = text.indexOf(':');
        if (text.isEmpty()) {
            dispatch();
        } else if (colon < 0) {
            field(text, "");
        } else {
            field(text.substring(0, colon), text.substring(text.startsWith(" ", colon + 1) ? colon + 2 : colon + 1));
        }
    }

    private void field(String field, String value) {
        switch (field) {
            case "data" -> data.append(value).append('\n');
            case "event" -> name = value.replace('\0', '\uFFFD');
            case "id" -> id = value.indexOf('\0') < 0 ? value : id;
            case "retry" -> retry = value.matches("\\d{1,12}") ? Duration.ofMillis(Long.parseLong(value)) : retry;
            default -> {} // A comment, or a field that is not known.
        }
    }

    private void dispatch() {
        lastId = id;
        if (!data.isEmpty()) {
            ready.add(new Event(
                    data.substring(0, data.length() - 1), id.isEmpty() ? null : id, name.isEmpty() ? null : name));
            data = new StringBuilder();
        }
        name = "";
    }

    /** The id as of the last whole event, or an empty string. */
    public String lastId() {
        return lastId;
    }

    /** The delay before a reconnect, if the server has set one. */
    public Optional<Duration> retry() {
        return Optional.ofNullable(retry);
    }
}
