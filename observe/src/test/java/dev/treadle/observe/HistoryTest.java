package dev.treadle.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class HistoryTest {
    private final History history = new History();

    private Map<String, @Nullable Object> closeSecond() {
        history.tick(3, 4, Map.of("db", 5L));
        return history.seconds().getLast();
    }

    private static double number(Map<String, @Nullable Object> second, String name) {
        return ((Number) Objects.requireNonNull(second.get(name))).doubleValue();
    }

    @Test
    void aPercentileIsWithinSevenPercentAtEverySize() {
        for (long nanos = 100_000; nanos < Long.MAX_VALUE / 2; nanos += nanos / 9) {
            history.record(nanos, false);
            assertThat(number(closeSecond(), "p50")).isCloseTo(nanos / 1e6, withinPercentage(7));
        }
    }

    @Test
    void theTailShowsInP99AndNotInTheMedian() {
        for (int i = 0; i < 100; i++) {
            history.record(i < 98 ? 1_000_000 : 2_000_000_000, false);
        }
        var second = closeSecond();
        assertThat(number(second, "p50")).isCloseTo(1, withinPercentage(7));
        assertThat(number(second, "p99")).isCloseTo(2000, withinPercentage(7));
    }

    @Test
    void aSecondCountsOnlyItsOwnRequests() {
        for (int i = 0; i < 300; i++) {
            history.record(new long[] {-1, 0, Long.MAX_VALUE}[i % 3], true);
        }
        var busy = closeSecond();
        assertThat(number(busy, "errors")).isPositive().isEqualTo(number(busy, "rate"));
        assertThat(closeSecond())
                .containsEntry("rate", 0L)
                .containsEntry("errors", 0L)
                .containsEntry("p50", null)
                .containsEntry("inFlight", 3)
                .containsEntry("schedulerQueue", 4L)
                .containsEntry("waiting", Map.of("db", 5L));
    }

    @Test
    void onlyFiveMinutesAreKept() {
        for (int i = 0; i < 310; i++) {
            history.tick(i, 0, Map.of());
        }
        assertThat(history.seconds()).hasSize(300).first().matches(second -> number(second, "inFlight") == 10);
    }
}
