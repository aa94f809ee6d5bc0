package dev.treadle.sse;

import dev.treadle.concurrent.Broadcast;
import dev.treadle.internal.base.Log;
import dev.treadle.internal.base.Settings;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One event of a stream. Immutable, and encoded once however many streams it is sent to. */
public final class Event implements Broadcast.Sized {
    private final String data;
    private final @Nullable String id;
    private final @Nullable String name;

    // Made on first use. Threads that race to do so get equal results.
    private volatile byte @Nullable [] encoded;

    Event(String data, @Nullable String id, @Nullable String name) {
        this.data = data;
        this.id = id;
        this.name = name;
    }

    /** Any text is safe as data. The client reads each CR, LF or CRLF in it as one LF. */
    public static Event of(String data) {
        return new Event(Objects.requireNonNull(data), null, null);
    }

    /**
     * Sets what a client that reconnects sends back as {@code Last-Event-ID}. An empty id makes it forget the last.
     *
     * @throws IllegalArgumentException if it has a line break or a NUL, which the format cannot carry
     */
    public Event withId(String newId) {
        return new Event(data, checkLine("id", newId), name);
    }

    /**
     * Sets the type that a browser's listeners select by, which is otherwise {@code message}.
     *
     * @throws IllegalArgumentException if it has a line break or a NUL
     */
    public Event withName(String newName) {
        return new Event(data, id, checkLine("name", newName));
    }

    public String data() {
        return data;
    }

    public Optional<String> id() {
        return Optional.ofNullable(id);
    }

    public Optional<String> name() {
        return Optional.ofNullable(name);
    }

    /** Its length on the wire. */
    @Override
    public int size() {
        return encoded().length;
    }

    private static String checkLine(String field, String value) {
        if (value.indexOf('\n') >= 0 || value.indexOf('\r') >= 0 || value.indexOf('\0') >= 0) {
            throw new IllegalArgumentException(
                    "event " + field + " " + Log.quote(value) + " has a line break or a NUL");
        }
        return value;
    }

    byte[] encoded() {
        byte[] bytes = encoded;
        if (bytes == null) {
            bytes = block((id == null ? "" : field("id", id))
                    + (name == null ? "" : field("event", name))
                    + field("data", data));
            encoded = bytes;
        }
        return bytes;
    }

    static byte[] encodeComment(String text) {
        return block(field("", text));
    }

    static byte[] encodeRetry(Duration delay) {
        return block(field("retry", Long.toString(Settings.notNegative("retry", delay) / 1_000_000)));
    }

    /** Every line gets the field's name. A client drops one space after the colon, so the value keeps its own. */
    private static String field(String field, String value) {
        String lines =
                value.indexOf('\r') < 0 ? value : value.replace("\r\n", "\n").replace('\r', '\n');
        return field + ": " + (lines.indexOf('\n') < 0 ? lines : lines.replace("\n", "\n" + field + ": ")) + "\n";
    }

    private static byte[] block(String fields) {
        return (fields + "\n").getBytes(StandardCharsets.UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Event that
                && data.equals(that.data)
                && Objects.equals(id, that.id)
                && Objects.equals(name, that.name);
    }

    @Override
    public int hashCode() {
        return Objects.hash(data, id, name);
    }

    /** As it is on the wire. */
    @Override
    public String toString() {
        return new String(encoded(), StandardCharsets.UTF_8);
    }
}
