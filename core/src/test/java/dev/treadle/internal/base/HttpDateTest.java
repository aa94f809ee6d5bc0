package dev.treadle.internal.base;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import org.junit.jupiter.api.Test;

class HttpDateTest {
    private static final DateTimeFormatter IMF_FIXDATE = DateTimeFormatter.ofPattern(
                    "EEE, dd MMM uuuu HH:mm:ss 'GMT'", Locale.US)
            .withZone(ZoneOffset.UTC);

    @Provide
    Arbitrary<Long> seconds() {
        return Arbitraries.longs()
                .between(0, Instant.parse("9999-12-31T23:59:59Z").getEpochSecond())
                .withDistribution(RandomDistribution.uniform());
    }

    @Property(seed = "567")
    void agreesWithTheJdk(@ForAll("seconds") long second) {
        assertThat(HttpDate.format(second)).isEqualTo(IMF_FIXDATE.format(Instant.ofEpochSecond(second)));
    }

    @Test
    void writesTheExampleOfTheRfc() {
        assertThat(HttpDate.format(784_111_777)).isEqualTo("Sun, 06 Nov 1994 08:49:37 GMT");
    }

    @Test
    void givesTheTimeOfTheLastTick() {
        long before = Instant.now().getEpochSecond();
        Clock.tick();
        byte[] date = HttpDate.now();
        assertThat(IMF_FIXDATE
                        .parse(Ascii.text(date, 0, date.length), Instant::from)
                        .getEpochSecond())
                .isBetween(before, Instant.now().getEpochSecond());
    }
}
