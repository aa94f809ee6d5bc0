package dev.treadle.server;

import static dev.treadle.server.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects Treadle's log in place of the console. An error that no test asked for fails the test. */
final class LogCapture extends java.util.logging.Handler {
    private final Logger logger = Logger.getLogger("dev.treadle");
    private final List<LogRecord> records = new CopyOnWriteArrayList<>();
    private final Set<LogRecord> expected = ConcurrentHashMap.newKeySet();
    private boolean usedParent;

    void attach() {
        usedParent = logger.getUseParentHandlers();
        logger.setUseParentHandlers(false);
        logger.addHandler(this);
    }

    List<String> lines() {
        return records.stream().map(LogRecord::getMessage).toList();
    }

    /** Waits for a line that holds every part, and returns it. */
    String awaitLine(String... parts) {
        Predicate<String> whole = line -> Arrays.stream(parts).allMatch(line::contains);
        eventually()
                .untilAsserted(
                        () -> assertThat(lines()).as(Arrays.toString(parts)).anyMatch(whole));
        return lines().stream().filter(whole).findFirst().orElseThrow();
    }

    /** Waits for one more error, and returns the exception whose trace it carries. */
    Throwable awaitError() {
        LogRecord error = eventually()
                .until(this::unexpected, errors -> !errors.isEmpty())
                .getFirst();
        expected.add(error);
        return error.getThrown();
    }

    void assertNoOtherError() {
        unexpected().stream().findFirst().ifPresent(error -> {
            throw new AssertionError("an error was logged: " + error.getMessage(), error.getThrown());
        });
    }

    private List<LogRecord> unexpected() {
        return records.stream()
                .filter(record -> record.getLevel().equals(Level.SEVERE) && !expected.contains(record))
                .toList();
    }

    @Override
    public void publish(LogRecord record) {
        records.add(record);
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
        logger.setUseParentHandlers(usedParent);
    }
}
