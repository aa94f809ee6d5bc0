package dev.treadle.million;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.million.WaitingRoom.Move;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class MillionTest {
    @Test
    void parksMoreRequestsThanTheDefaultLimitsAllowAndAnswersThemAll() throws Exception {
        Report report = Million.run(10_001);

        assertThat(report.parked()).isEqualTo(10_001);
        assertThat(report.answered()).isEqualTo(10_001);
        // So few requests run mostly before the compiler has made their frames small.
        assertThat(report.perRequest().heap()).isBetween(1_000L, 8_000L);
        assertThat(report.perThread().offHeap())
                .isGreaterThan(report.perRequest().heap());
    }

    @Test
    void printsATableAndTheMove() {
        Report report = new Report(
                1_000_000,
                999_999,
                new Memory(3_000, 0, 2),
                1_000,
                new Memory(600, 40_000, 1_048_576),
                Optional.of(new Move("worker-1", "worker-2")));

        assertThat(report).hasToString("""
                1,000,000 requests waited at once, and 999,999 were answered.

                Bytes for each       Count       Heap   Off heap   Reserved
                Waiting request  1,000,000      3,000          0          2
                Platform thread      1,000        600     40,000  1,048,576

                One request resumed on another carrier:
                  before  worker-1
                  after   worker-2
                """);
    }
}
