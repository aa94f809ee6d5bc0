package dev.treadle.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValuesTest {
    @ParameterizedTest
    @CsvSource({
        "30s,PT30S",
        "250ms,PT0.25S",
        "1h30m,PT90M",
        "1h 30 min,PT90M",
        "1.5 Seconds,PT1.5S",
        "2d,P2D",
        "0,PT0S",
        "5us,PT0.000005S",
        "pt5m,PT5M"
    })
    void durationsAreReadAsPeopleWriteThem(String text, Duration expected) {
        assertThat(Values.duration(text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"30", "1h30", "-1s", "PT-1S", "1,5s", "s", "3 weeks", "P1M", "999999999999d", "5s # slow"})
    void aDoubtfulDurationIsRefused(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Values.duration(text))
                .withMessageContaining("such as 250ms");
    }

    @ParameterizedTest
    @CsvSource({
        "512,512",
        "512 bytes,512",
        "16MiB,16777216",
        "16Mi,16777216",
        "16m,16777216",
        "16 MB,16000000",
        "1.5KiB,1536",
        "1_000,1000",
        "4GiB,4294967296"
    })
    void sizesAreReadAsPeopleWriteThem(String text, long expected) {
        assertThat(Values.size(text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.5", "1,000", "-1", "MiB", "16Mbit", "1e6", "9999999999TiB"})
    void aDoubtfulSizeIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Values.size(text)).withMessageContaining("such as 512");
    }
}
