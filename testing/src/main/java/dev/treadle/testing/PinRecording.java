package dev.treadle.testing;

import dev.treadle.concurrent.Pin;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.StackTrace;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's one flight recording of pins. An event stream would wait for a flush that comes once a second. Stopping a
 * copy of the recording ends its chunk at once, so a test reads just that chunk. JFR deletes its own files at exit.
 */
final class PinRecording {
    private static final String SPAN = "dev.treadle.testing.Span";

    private static @Nullable PinRecording shared;

    private final Recording recording = new Recording();

    // Guarded by this. Spans overlap when a test launches other tests.
    private int openSpans;
    private long lastSpan;

    private PinRecording() {
        recording.setName("treadle-pins");
        recording.enable(Pin.EVENT).withThreshold(Duration.ZERO).withStackTrace();
        recording.enable(SpanEvent.class);
        recording.start();
    }

    static synchronized PinRecording shared() {
        if (shared == null) {
            shared = new PinRecording();
        }
        return shared;
    }

    synchronized Span begin() {
        openSpans++;
        recording.setMaxSize(0); // No bound: another recording can end a chunk in mid-span.
        return new Span(++lastSpan);
    }

    private synchronized void release() {
        if (--openSpans == 0) {
            recording.setMaxSize(1); // Drops all but the newest chunk, so the cost does not grow with the suite.
        }
    }

    /** Puts the start of a span on the clock that times the pins, from which the wall clock can drift. */
    @Name(SPAN)
    @StackTrace(false)
    static final class SpanEvent extends Event {
        long id;
    }

    /** A stretch of the recording. */
    final class Span {
        private final Instant opened = Instant.now();
        private final SpanEvent marker = new SpanEvent();

        private Span(long id) {
            marker.id = id;
            marker.begin();
        }

        /** The pins that both began and ended in this span. */
        List<Pin> finish() throws IOException {
            marker.commit();
            Path file = Files.createTempFile("treadle-pins", ".jfr");
            try {
                // Recording.dump would include the chunk before this span, and wait for the disk.
                try (Recording copy = recording.copy(true);
                        InputStream chunks = copy.getStream(opened, null);
                        OutputStream out = Files.newOutputStream(file)) {
                    Objects.requireNonNull(chunks, "the flight recording treadle-pins was stopped")
                            .transferTo(out);
                }
                return pins(RecordingFile.readAllEvents(file));
            } finally {
                release();
                Files.delete(file);
            }
        }

        private List<Pin> pins(List<RecordedEvent> events) {
            Instant start = events.stream()
                    .filter(event -> is(SPAN, event) && event.getLong("id") == marker.id)
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException("the flight recording treadle-pins lost events"))
                    .getStartTime();
            return events.stream()
                    .filter(event ->
                            is(Pin.EVENT, event) && !event.getStartTime().isBefore(start))
                    .map(Pin::of)
                    .toList();
        }
    }

    private static boolean is(String type, RecordedEvent event) {
        return event.getEventType().getName().equals(type);
    }
}
