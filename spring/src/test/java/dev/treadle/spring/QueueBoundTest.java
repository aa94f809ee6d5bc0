package dev.treadle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class QueueBoundTest {
    private final QueueBound bound = new QueueBound(Duration.ofSeconds(30));
    private long now;

    private int afterBacklog(long millisApart) {
        int size = 0;
        for (int i = 0; i < 1000; i++) {
            now += millisApart * 1_000_000;
            size = bound.admitted(now, 50);
        }
        return size;
    }

    @Test
    void aQueueHoldsWhatCanBeServedInTime() {
        assertThat(afterBacklog(25)).isEqualTo(1200);
        assertThat(afterBacklog(1)).isEqualTo(8192);
        assertThat(afterBacklog(5000)).isEqualTo(200);
    }

    @Test
    void aQueueThatHasEmptiedStartsAfresh() {
        afterBacklog(5000);
        assertThat(bound.admitted(now, 0)).isEqualTo(8192);
        assertThat(bound.admitted(now + Duration.ofHours(1).toNanos(), 50)).isEqualTo(8192);
    }
}
