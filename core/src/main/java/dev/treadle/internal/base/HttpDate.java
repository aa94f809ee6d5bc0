package dev.treadle.internal.base;

import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/** The IMF-fixdate of RFC 9110 §5.6.7. {@code DateTimeFormatter} would load locale data before the first reply. */
public final class HttpDate {
    private static final String DAYS = "MonTueWedThuFriSatSun";
    private static final String MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec";

    private static volatile Stamp latest = new Stamp(Clock.epochSecond());

    private static final class Stamp {
        final long epochSecond;
        final byte[] text;

        Stamp(long epochSecond) {
            this.epochSecond = epochSecond;
            this.text = Ascii.bytes(format(epochSecond));
        }
    }

    private HttpDate() {}

    /** The English name of a month, from 1. */
    public static String month(int number) {
        return nameOf(MONTHS, number);
    }

    /** The date by the coarse clock. The array is shared and must not be changed. */
    public static byte[] now() {
        Stamp stamp = latest;
        long second = Clock.epochSecond();
        if (stamp.epochSecond != second) {
            stamp = new Stamp(second);
            latest = stamp;
        }
        return stamp.text;
    }

    public static String format(long epochSecond) {
        LocalDateTime time = LocalDateTime.ofEpochSecond(epochSecond, 0, ZoneOffset.UTC);
        return nameOf(DAYS, time.getDayOfWeek().getValue()) + ", " + twoDigits(time.getDayOfMonth()) + " "
                + nameOf(MONTHS, time.getMonthValue()) + " " + time.getYear() + " " + twoDigits(time.getHour()) + ":"
                + twoDigits(time.getMinute()) + ":" + twoDigits(time.getSecond()) + " GMT";
    }

    /** Takes the three forms that a recipient must. Returns seconds since the epoch, or empty for anything else. */
    public static OptionalLong parse(String text) {
        for (DateTimeFormatter form : Forms.ALL) {
            try {
                return OptionalLong.of(LocalDateTime.parse(text, form).toEpochSecond(ZoneOffset.UTC));
            } catch (DateTimeException _) {
                // It may be in the next.
            }
        }
        return OptionalLong.empty();
    }

    private static final class Forms {
        static final List<DateTimeFormatter> ALL = List.of(
                DateTimeFormatter.ofPattern("EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.US),
                new DateTimeFormatterBuilder()
                        .appendPattern("EEEE, dd-MMM-")
                        .appendValueReduced(ChronoField.YEAR, 2, 2, 1970)
                        .appendPattern(" HH:mm:ss 'GMT'")
                        .toFormatter(Locale.US),
                DateTimeFormatter.ofPattern("EEE MMM ppd HH:mm:ss yyyy", Locale.US));
    }

    private static String nameOf(String names, int number) {
        return names.substring(3 * number - 3, 3 * number);
    }

    private static String twoDigits(int number) {
        return (number < 10 ? "0" : "") + number;
    }
}
