package dev.treadle.internal.base;

import static java.lang.System.Logger.Level.DEBUG;
import static java.lang.System.Logger.Level.WARNING;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LogTest {
    @RegisterExtension
    final CapturedLog captured = new CapturedLog("log-test");

    private final Log log = new Log("log-test");

    @Test
    void boundsEachKindOfLineOnItsOwn() {
        for (int i = 0; i < 1000; i++) {
            log.repeated(WARNING, "flood", "flood " + i, null);
        }
        log.repeated(WARNING, "rare", "rare", null);

        assertThat(captured.messages()).hasSize(21).startsWith("flood 0").endsWith("flood 19", "rare");
    }

    @Test
    void staysBoundedWhenEveryLineIsOfANewKind() {
        for (int i = 0; i < 5000; i++) {
            log.repeated(WARNING, "kind " + i, "line", null);
        }
        assertThat(captured.messages()).hasSize(256 + 20);
    }

    @Test
    void doesNotCountLinesBelowTheLevel() {
        for (int i = 0; i < 100; i++) {
            log.repeated(DEBUG, "kind", "quiet", null);
        }
        log.repeated(WARNING, "kind", "loud", null);
        assertThat(captured.messages()).containsExactly("loud");
    }

    @Test
    void boundsFaultsByThrowSiteNotByMessage() {
        for (int i = 0; i < 100; i++) {
            log.fault("failed " + i, new IllegalStateException("cause " + i));
        }
        Exception elsewhere = new IllegalStateException();
        log.fault("failed", elsewhere);
        Exception traceless = new IllegalStateException();
        traceless.setStackTrace(new StackTraceElement[0]);
        log.fault("failed", traceless);

        assertThat(captured.thrown()).hasSize(22).endsWith(elsewhere, traceless);
    }

    @Test
    void quotesTextSoThatItCannotForgeALineOrEndTheQuote() {
        assertThat(Log.quote("a {0} \"b\"~")).isEqualTo("'a {0} \"b\"~'");
        assertThat(Log.quote("\r\n\033\177'\\é€"))
                .isEqualTo("'\\u000d\\u000a\\u001b\\u007f\\u0027\\u005c\\u00e9\\u20ac'");
    }

    @Test
    void cutsQuotedTextAfterAHundredCharacters() {
        String hundred = "a".repeat(100);
        assertThat(Log.quote(hundred)).isEqualTo("'" + hundred + "'");
        assertThat(Log.quote(hundred + "b")).isEqualTo("'" + hundred + "'...");
    }
}
